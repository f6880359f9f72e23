package jsonscan

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"unicode/utf8"

	"github.com/keydiff/keydiff/internal/jsontext"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// Kinds is a set of the kinds of JSON value.
type Kinds uint8

// The kinds. A NonFinite is NaN or Infinity, as Python writes them.
const (
	Null Kinds = 1 << iota
	String
	Number
	NonFinite
	Bool
	Nested
)

// Kind returns the kind of a column with these values, which is text if they are mixed.
func (k Kinds) Kind() value.Kind {
	switch k &^ Null {
	case Number, NonFinite, Number | NonFinite:
		return value.Decimal
	case Bool:
		return value.Bool
	case Nested:
		return value.JSON
	}
	return value.Text
}

var errValue = errors.New("the value is not valid JSON")

// value appends the cell for the value at src[i], and returns the value's end.
func (s *scanner) value(r row.Row, src []byte, i int) (_ row.Row, end int, kind Kinds, err error) {
	if i == len(src) {
		return r, i, 0, errUnclosed
	}
	switch c := src[i]; {
	case c == '"':
		before := len(r)
		r, end, err = appendString(r, src, i+1)
		if len(r) == before {
			r = append(r, row.Empty)
		}
		return r, end, String, err
	case c == 'n' && i+4 <= len(src) && string(src[i:i+4]) == "null":
		return r, i + 4, Null, nil
	case c == '{' || c == '[':
		end = nestedEnd(src, i)
		if s.nested != nil && end < len(src) {
			r, err = s.nested(r, src[i:end])
		}
		return r, end, Nested, err
	case c == ' ' || c == '\t' || c == '\r' || c == '\n':
		return s.value(r, src, skipSpace(src, i))
	}
	end, kind = numberEnd(src, i), Number
	if end == i {
		end, kind = wordEnd(src, i)
		if end == i {
			return r, i, 0, errValue
		}
	}
	return append(r, src[i:end]...), end, kind, nil
}

// numberEnd returns the end of the number at src[start], or start.
func numberEnd(src []byte, start int) int {
	i := start
	if src[i] == '-' {
		i++
	}
	end := digitsEnd(src, i)
	if end == i || src[i] == '0' && end > i+1 {
		return start
	}
	if end < len(src) && src[end] == '.' {
		i, end = end+1, digitsEnd(src, end+1)
		if end == i {
			return start
		}
	}
	if end < len(src) && src[end]|0x20 == 'e' {
		i = end + 1
		if i < len(src) && (src[i] == '+' || src[i] == '-') {
			i++
		}
		end = digitsEnd(src, i)
		if end == i {
			return start
		}
	}
	return end
}

func digitsEnd(src []byte, i int) int {
	for i < len(src) && src[i]-'0' < 10 {
		i++
	}
	return i
}

func wordEnd(src []byte, i int) (int, Kinds) {
	for n, word := range [...]string{"true", "false", "NaN", "Infinity", "-Infinity"} {
		if end := i + len(word); end <= len(src) && string(src[i:end]) == word {
			if n < 2 {
				return end, Bool
			}
			return end, NonFinite
		}
	}
	return i, 0
}

// nestedEnd matches brackets, and returns the length of src if they do not close.
func nestedEnd(src []byte, i int) int {
	for depth, quoted := 0, false; i < len(src); i++ {
		switch c := src[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(src)
}

// appendString appends the text of the string that starts at src[i], after its
// quote, and returns the string's end.
func appendString(dst, src []byte, i int) ([]byte, int, error) {
	for {
		for ; i+8 <= len(src); i += 8 {
			dst = binary.LittleEndian.AppendUint64(dst, word(src[i:]))
			if stops := stringStops(word(src[i:])); stops != 0 {
				taken := bits.TrailingZeros64(stops) / 8
				dst, i = dst[:len(dst)-8+taken], i+taken
				break
			}
		}
		switch {
		case i >= len(src):
			return dst, len(src), errUnclosed
		case src[i] == '"':
			return dst, i + 1, nil
		case src[i] != '\\':
			dst, i = append(dst, src[i]), i+1
		default:
			c, n, err := jsontext.Unescape(src[i:])
			if err != nil {
				return dst, i, err
			}
			dst, i = utf8.AppendRune(dst, c), i+n
		}
	}
}
