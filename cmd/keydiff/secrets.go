package main

import "regexp"

// maskPasswords hides the passwords of URLs in text. Database errors hold none,
// but a URL with a misspelt scheme or in the wrong place is quoted back as a
// path or a flag's value.
func maskPasswords(text string) string {
	text = regexp.MustCompile(`(\w\w:/{1,2}[^\s:/]*:)[^\n]*@`).ReplaceAllString(text, "${1}***@")
	return regexp.MustCompile(`(?i)([?&;](?:\w*password|pwd)=)[^&;#\s]*`).ReplaceAllString(text, "${1}***")
}
