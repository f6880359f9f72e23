package main

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/keydiff/keydiff/location"
)

// expandEnvironment replaces each ${NAME} in a job file's text with the
// environment's value, and $${NAME} with ${NAME}.
//
// An exec: command is left to its shell, which has the same environment. A
// value then cannot become code, or reach the process list or the hash list.
func expandEnvironment(text string) (string, error) {
	if a, _ := location.Parse(text); a.IsCommand() {
		return text, nil
	}
	var out strings.Builder
	done := 0
	for _, at := range regexp.MustCompile(`\$?\$\{(\w+)\}`).FindAllStringSubmatchIndex(text, -1) {
		start, end, name := at[0], at[1], text[at[2]:at[3]]
		value, set := os.LookupEnv(name)
		switch {
		case text[start+1] == '$':
			value = text[start+1 : end]
		case !set:
			return "", fmt.Errorf("the environment variable %s is not set", name)
		case isCredential(text[:start], text[end:]):
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		out.WriteString(text[done:start] + value)
		done = end
	}
	return out.String() + text[done:], nil
}

// isCredential reports whether the place between before and after is a URL's
// user, password or parameter value, where a secret must be percent-encoded.
func isCredential(before, after string) bool {
	return regexp.MustCompile(`^[\w+]+://[^/@]*$`).MatchString(before) && regexp.MustCompile(`^[^/]*@`).MatchString(after) ||
		regexp.MustCompile(`^[\w+]+://[^#]*[?&]\w+=[^&#]*$`).MatchString(before)
}
