// Package flagtext writes the flags that messages advise, so that they can be pasted.
package flagtext

import (
	"slices"
	"strings"
	"unicode"
)

// Shell joins words as they would be typed in a POSIX shell.
func Shell(words ...string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-=:/.,", r)
	}
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, special) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// List joins names as the value of a flag that takes several.
func List(names ...string) string {
	items := slices.Clone(names)
	for i, name := range names {
		if strings.ContainsAny(name, ",\"\n") {
			items[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	return strings.Join(items, ",")
}
