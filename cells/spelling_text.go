package cells

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"
	"golang.org/x/text/unicode/norm"
)

// explainText returns the one spelling, other than a type, that makes two
// different cells equal, or none.
func (s *speller) explainText(a, b []byte) int {
	if a == nil {
		a, b = b, a
	}
	trimmedA, trimmedB := bytes.TrimSpace(a), bytes.TrimSpace(b)
	switch {
	case b == nil && len(a) == 0:
		return emptyOrNull
	case b == nil && len(trimmedA) == 0:
		return blankOrNull
	case b == nil:
		if i := s.nullText(a); i != none {
			return firstNullText + i
		}
	case bytes.Equal(trimmedA, trimmedB):
		return spaces
	case bytes.EqualFold(a, b):
		return letterCase
	case bytes.EqualFold(trimmedA, trimmedB):
		return spacesAndCase
	case otherMark(a, b) || otherMark(b, a):
		return decimalMark
	case otherEndings(a, b) || otherEndings(b, a):
		return lineEndings
	case (!ascii.Valid(a) || !ascii.Valid(b)) && bytes.Equal(norm.NFC.Bytes(a), norm.NFC.Bytes(b)):
		return composition
	}
	return none
}

// otherMark reports whether a and b are one number, with a decimal comma in a
// and a point, if any, in b.
func otherMark(a, b []byte) bool {
	whole, places, ok := bytes.Cut(a, []byte{','})
	if !ok || len(bytes.Trim(whole, "-0123456789"))+len(bytes.Trim(places, "0123456789")) > 0 {
		return false
	}
	theirWhole, theirPlaces, _ := bytes.Cut(b, []byte{'.'})
	return bytes.Equal(whole, theirWhole) && bytes.Equal(bytes.TrimRight(places, "0"), bytes.TrimRight(theirPlaces, "0"))
}

// otherEndings reports whether b is a with LF for each CRLF.
func otherEndings(a, b []byte) bool {
	return len(a) > len(b) && bytes.IndexByte(a, '\r') >= 0 && bytes.Equal(bytes.ReplaceAll(a, []byte("\r\n"), []byte("\n")), b)
}

func (s *speller) nullText(cell []byte) int {
	return slices.IndexFunc(s.nullTexts, func(text string) bool { return text == string(cell) })
}

// appendLoose appends a cell without its surrounding spaces and letter case, and
// with its characters decomposed.
func appendLoose(dst, cell []byte) []byte {
	cell = bytes.TrimSpace(cell)
	for i, b := range cell {
		if b >= utf8.RuneSelf {
			return norm.NFD.Append(dst, bytes.ToLower(bytes.ToUpper(cell[i:]))...)
		}
		if b-'A' <= 'Z'-'A' {
			b += 'a' - 'A'
		}
		dst = append(dst, b)
	}
	return dst
}
