package table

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

// fitter returns the check for what reading back would not show, or nil: digits
// and spaces that comparing by value overlooks. It also knows the length of text,
// which spares the server a try for each key. The check gets a value's text form
// and the source's text for it, and its error ends a sentence about that text.
func fitter(c database.Column) func(form, text []byte) error {
	switch kind := c.Kind(); {
	case kind == value.Float:
		bits := floatBits(c)
		return func(form, text []byte) error {
			if fitsFloat(form, text, bits) {
				return nil
			}
			nearest, _ := strconv.ParseFloat(string(form), bits)
			return fmt.Errorf("would be rounded to %q", value.AppendFloat(nil, nearest, bits))
		}
	case kind == value.Text && (c.Length > 0 || c.Padded):
		return func(_, text []byte) error { return fitsText(text, &c) }
	}
	return nil
}

func floatBits(c database.Column) int {
	if database.Is(c.Field, arrow.FLOAT32) {
		return 32
	}
	return 64
}

func fitsText(text []byte, c *database.Column) error {
	if c.Length > 0 && len(text) > c.Length && utf8.RuneCount(text) > c.Length {
		return fmt.Errorf("is longer than %d characters", c.Length)
	}
	// Text that fills the column is how a dump of such a column looks.
	if c.Padded && bytes.HasSuffix(text, []byte{' '}) && utf8.RuneCount(text) != c.Length {
		return errors.New("would lose its trailing spaces")
	}
	return nil
}

// fitsFloat reports whether the nearest float agrees with every digit of text.
// So 0.1 and 0.10000000000000001 fit 64 bits, and 9007199254740993 does not.
func fitsFloat(form, text []byte, bits int) bool {
	if bits == 64 && len(text) <= 15 {
		return true
	}
	v, err := strconv.ParseFloat(string(form), bits)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return err == nil
	}
	var a, b [40]byte
	digits := significant(append(a[:0], text...))
	return bytes.Equal(digits, significant(strconv.AppendFloat(b[:0], v, 'e', -1, bits))) ||
		bytes.Equal(digits, significant(strconv.AppendFloat(b[:0], v, 'e', len(digits)-1, 64)))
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
