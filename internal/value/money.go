package value

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Money is how a server spells amounts, such as "-$1,234.50" or "1.234,50 €".
// They are text in that spelling, and numbers beside a column of numbers.
type Money struct {
	// Comma is set if that comes before the fraction.
	Comma bool
	// Symbols has the characters that may stand around the digits.
	Symbols string
}

const moneyKey = "keydiff.money"

// Mark returns f as a field of such amounts.
func (m Money) Mark(f arrow.Field) arrow.Field {
	if m.Comma {
		return Mark(f, moneyKey, ","+m.Symbols)
	}
	return Mark(f, moneyKey, "."+m.Symbols)
}

// MoneyOf returns the spelling with which a field has been marked, if any.
func MoneyOf(f arrow.Field) (Money, bool) {
	mark, _ := f.Metadata.GetValue(moneyKey)
	if mark == "" {
		return Money{}, false
	}
	return Money{Comma: mark[0] == ',', Symbols: mark[1:]}, true
}

// Normalizer reads an amount as a Decimal.
func (m Money) Normalizer() Normalizer {
	t := Type{Decimal, "1,234.5"}
	if m.Comma {
		t.Layout = "1.234,5"
	}
	read, around := t.Normalizer(), m.Symbols+"+-() "
	var number []byte
	return func(dst, text []byte) ([]byte, error) {
		digits := bytes.Trim(text, around)
		number = number[:0]
		if bytes.ContainsAny(text, "-(") && !bytes.ContainsAny(digits, "-(") {
			number = append(number, '-')
		}
		number = append(number, digits...)
		out, err := read(dst, number)
		if err != nil {
			return dst, fmt.Errorf("%.60q is neither a number nor an amount of %s", text, strings.Trim(m.Symbols, "-() "))
		}
		return out, nil
	}
}
