package value

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
)

var errInexact = errors.New("a number cannot give it back")

// Decorated reports whether text starts with a plus sign or a leading zero, which no
// number keeps.
func Decorated(text []byte) bool {
	text = bytes.TrimLeft(text, " ")
	if len(text) > 0 && text[0] == '+' {
		return true
	}
	text = bytes.TrimPrefix(text, []byte{'-'})
	return len(text) > 1 && text[0] == '0' && isDigit(text[1])
}

// ExactlyFor is For, except that it refuses text which a number of this type cannot
// give back: decorated text, and digits that a float would lose.
func (t Type) ExactlyFor(f arrow.Field) Normalizer {
	read := t.For(f)
	if _, isMoney := MoneyOf(f); read == nil || isMoney || !t.Kind.Numeric() || kindOfType(f.Type) != Text {
		return read
	}
	var digits numbers
	untyped := KindOf(f) == Text
	return func(dst, text []byte) ([]byte, error) {
		if untyped && Decorated(text) {
			return dst, errInexact
		}
		out, err := read(dst, text)
		if err == nil && t.Kind == Float && !digits.keeps(out[len(dst):], bytes.TrimSpace(text)) {
			return dst, errInexact
		}
		return out, err
	}
}

// keeps reports whether text is its float written with some number of digits.
func (r *numbers) keeps(form, text []byte) bool {
	const safeDigits = 15
	if len(text) <= safeDigits || !r.n.parse(text) || len(r.n.digits) <= safeDigits {
		return true
	}
	r.scratch = r.n.appendShort(r.scratch[:0])
	v, _ := strconv.ParseFloat(string(text), 64) // it has been read as one
	return bytes.Equal(r.scratch, form) || r.spells(v) || r.spells(float64(float32(v)))
}
