// Package dumppath takes apart the path of a dump: a file, a folder or a glob, and
// perhaps a fragment that picks something from each file.
package dumppath

import (
	"os"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// IsGlob reports whether a path has wildcards.
func IsGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

// Glob returns what a pattern matches, in which ** spans any number of folders. A folder
// that cannot be read is an error, and braces are plain characters.
func Glob(pattern string) ([]string, error) {
	return doublestar.FilepathGlob(withPlainBraces(pattern), doublestar.WithFailOnIOErrors())
}

// Match reports whether Glob would return a path, if there were such a file.
func Match(pattern, path string) bool {
	matched, _ := doublestar.PathMatch(withPlainBraces(pattern), path) // Glob reports a bad pattern
	return matched
}

func withPlainBraces(pattern string) string {
	if os.PathSeparator == '\\' { // where nothing escapes a character
		return strings.NewReplacer("{", "?", "}", "?").Replace(pattern)
	}
	return strings.NewReplacer("{", `\{`, "}", `\}`).Replace(pattern)
}

// Split returns the longest start of a path that names any file, and the fragment that
// follows it after a #. So a file whose own name has the # wins.
func Split(path string) (files, fragment string) {
	if !strings.Contains(path, "#") {
		return path, ""
	}
	files, fragment, _ = Cut(path, func(start string) bool {
		_, err := os.Stat(start)
		if err != nil && IsGlob(start) {
			matches, _ := Glob(start)
			return len(matches) > 0
		}
		return err == nil
	})
	return files, fragment
}

// Cut is Split for any test of a start. If none passes, it returns all of the text.
func Cut(text string, exists func(start string) bool) (start, fragment string, found bool) {
	for end := len(text); end > 0; end = strings.LastIndexByte(text[:end], '#') {
		if exists(text[:end]) {
			return text[:end], text[min(end+1, len(text)):], true
		}
	}
	return text, "", false
}
