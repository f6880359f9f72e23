package writing

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
)

// ErrRounded ends the sentence that starts with a value.
var ErrRounded = errors.New("would be rounded")

var errPadding = errors.New("would lose its trailing spaces")

// fitter returns the check for what a server would cut or round without a word,
// or nil. The check gets a value's text form, and the source's text for it.
func fitter(c database.Column, isKey bool) func(form, text []byte) error {
	switch kind := c.Kind(); {
	case kind == value.Float:
		bits := 64
		if database.Is(c.Field, arrow.FLOAT32) {
			bits = 32
		}
		return func(form, text []byte) error {
			if !fitsFloat(form, text, bits, isKey) || c.Scaled && (!fitsScale(form, c.Scale) || bytes.Contains(form, []byte("e-"))) {
				return ErrRounded
			}
			return nil
		}
	case c.Scaled:
		return func(form, _ []byte) error {
			if !fitsScale(form, c.Scale) {
				return ErrRounded
			}
			return nil
		}
	case kind == value.Text && (c.Length > 0 || c.Padded):
		return func(form, _ []byte) error { return fitsText(form, &c, isKey) }
	}
	return nil
}

func fitsText(form []byte, c *database.Column, isKey bool) error {
	if c.Length > 0 && len(form) > c.Length && utf8.RuneCount(form) > c.Length {
		return fmt.Errorf("is longer than %d characters", c.Length)
	}
	// Text that fills the column is how a dump of such a column looks.
	if c.Padded && bytes.HasSuffix(form, []byte{' '}) && (isKey || utf8.RuneCount(form) != c.Length) {
		return errPadding
	}
	return nil
}

// fitsScale reports whether a number, or the seconds of a time, need no more
// than so many places. A negative scale asks for zeros before the point.
func fitsScale(form []byte, scale int) bool {
	whole, places, _ := bytes.Cut(form, []byte{'.'})
	for i := 0; i < len(places) && '0' <= places[i] && places[i] <= '9'; i++ {
		if i >= scale && places[i] != '0' {
			return false
		}
	}
	kept := len(bytes.TrimRight(whole, "0"))
	return scale >= 0 || kept == 0 || len(whole)-kept >= -scale
}

// fitsFloat reports whether the nearest float agrees with every digit of text.
// So 0.1 and 0.10000000000000001 fit 64 bits, and 9007199254740993 does not. A
// key must have the shortest digits, or two keys could become one.
func fitsFloat(form, text []byte, bits int, isKey bool) bool {
	if bits == 64 && len(text) <= 15 {
		return true
	}
	v, err := strconv.ParseFloat(string(form), bits)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return err == nil
	}
	var a, b [40]byte
	digits := significant(append(a[:0], text...))
	if bytes.Equal(digits, significant(strconv.AppendFloat(b[:0], v, 'e', -1, bits))) {
		return true
	}
	return (bits == 64 || !isKey) && bytes.Equal(digits, significant(strconv.AppendFloat(b[:0], v, 'e', len(digits)-1, 64)))
}

// significant reduces a number, in place, to its digits without outer zeros.
func significant(number []byte) []byte {
	digits := number[:0]
	for _, c := range number {
		if c|0x20 == 'e' {
			break
		}
		if '0' <= c && c <= '9' {
			digits = append(digits, c)
		}
	}
	return bytes.Trim(digits, "0")
}
