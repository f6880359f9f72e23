package jsontext

import (
	"errors"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	errEscape    = errors.New("a backslash starts no valid escape")
	errSurrogate = errors.New(`a \u escape is half of a surrogate pair, which is not text`)
)

// Unescape reads the escape whose backslash starts src, and returns its length.
// Unlike encoding/json, it refuses half of a surrogate pair, which would otherwise
// make different texts equal.
func Unescape(src []byte) (rune, int, error) {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	for i := range len(letters) {
		if len(src) > 1 && src[1] == letters[i] {
			return rune(meanings[i]), 2, nil
		}
	}
	c, ok := codeUnit(src)
	switch {
	case !ok:
		return 0, 0, errEscape
	case !utf16.IsSurrogate(c):
		return c, 6, nil
	}
	low, _ := codeUnit(src[6:])
	c = utf16.DecodeRune(c, low)
	if c == utf8.RuneError {
		return 0, 0, errSurrogate
	}
	return c, 12, nil
}

func codeUnit(src []byte) (rune, bool) {
	if len(src) < 6 || string(src[:2]) != `\u` {
		return 0, false
	}
	c, err := strconv.ParseUint(string(src[2:6]), 16, 16)
	return rune(c), err == nil
}
