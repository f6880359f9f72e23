// Package screen writes users' text to a terminal, a pipe or a log, so that it
// stays text and fits.
package screen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Escape spells out control characters, invisible formatting characters and
// bytes that are not UTF-8 as Go would in a string.
func Escape(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case unicode.IsPrint(r):
			b.WriteString(text[:size])
		default:
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
		text = text[size:]
	}
	return b.String()
}

// EscapeMessage is Escape for a message whose further lines are indented.
func EscapeMessage(text string) string {
	const indent = "\n  "
	lines := strings.Split(text, indent)
	for i, line := range lines {
		lines[i] = Escape(line)
	}
	return strings.Join(lines, indent)
}

// Width returns the number of terminal columns that escaped text takes.
func Width(text string) int { return uniseg.StringWidth(text) }

// Clip cuts escaped text to at most width columns, and marks the cut.
func Clip(text string, width int) string {
	used, keep := 0, 0
	for rest, state := text, -1; rest != ""; {
		var w int
		_, rest, w, state = uniseg.FirstGraphemeClusterInString(rest, state)
		used += w
		if used > width {
			if width <= 0 {
				return ""
			}
			return text[:keep] + "…"
		}
		if used < width {
			keep = len(text) - len(rest)
		}
	}
	return text
}

// Pad clips escaped text, or adds spaces to it, so that it takes width columns.
func Pad(text string, width int) string {
	text = Clip(text, width)
	return text + strings.Repeat(" ", max(0, width-Width(text)))
}
