package filter

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
)

// outcome is the set of relations that hold between two values.
type outcome uint8

const (
	less outcome = 1 << iota
	equal
	greater
	// unordered is NULL or NaN against a value, and bothNull is as it says.
	unordered
	bothNull
)

// comparison is the outcomes under which an operator is true.
func comparison(operator string) (holds outcome, ok bool) {
	holds, ok = map[string]outcome{
		"==": equal | bothNull, "!=": less | greater | unordered,
		"<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
	}[operator]
	return holds, ok
}

func (o outcome) orders() bool { return o&(unordered|bothNull) == 0 }

// compare reports whether one of the outcomes holds between a and b. Text is
// read as the other side's class. Two texts are equal only if their bytes are,
// and are put in order as numbers or times if both are such.
func compare(a, b *scalar, holds outcome) (bool, error) {
	c := max(a.class, b.class)
	if nullA, nullB := a.null(c), b.null(c); nullA && nullB {
		return holds&bothNull != 0, nil
	} else if nullA || nullB {
		return holds&unordered != 0, nil
	}
	switch {
	case c == asText && holds.orders():
		if b.read(asNumber) && a.read(asNumber) {
			c = asNumber
		} else if b.read(asInstant) && a.read(asInstant) {
			c = asInstant
		} else if blank(a.text) && b.isQuantity() || blank(b.text) && a.isQuantity() {
			return false, nil
		} else if a.name != "" && b.name != "" && !blank(a.text) && !blank(b.text) {
			return false, fmt.Errorf("cannot tell how to order %v and %v; give their --type, or put one in string() to order them as text", a, b)
		}
	case !a.read(c):
		return false, a.isNot(c)
	case !b.read(c):
		return false, b.isNot(c)
	}
	var sign int
	switch {
	case c == asText:
		sign = bytes.Compare(a.text, b.text)
	case c != asNumber:
		sign = bytes.Compare(a.form, b.form) // The forms of times sort as bytes.
	case math.IsNaN(a.number) || math.IsNaN(b.number):
		return holds&unordered != 0, nil
	default:
		sign = compareNumbers(a, b)
	}
	return holds&(less<<(sign+1)) != 0, nil
}

// compareNumbers is exact. Rounding keeps order, and numbers of up to 15 digits
// stay distinct, so only long ones that round alike need more than a float.
func compareNumbers(a, b *scalar) int {
	if sign := cmp.Compare(a.number, b.number); sign != 0 || len(a.text) <= 15 && len(b.text) <= 15 {
		return sign
	}
	x, okX := new(big.Rat).SetString(string(bytes.TrimSpace(a.text)))
	y, okY := new(big.Rat).SetString(string(bytes.TrimSpace(b.text)))
	if !okX || !okY {
		return 0
	}
	return x.Cmp(y)
}

// truth reads s as a condition. NULL is false.
func truth(s *scalar) (bool, error) {
	if s.null(asBool) {
		return false, nil
	}
	if !s.read(asBool) {
		return false, s.isNot(asBool)
	}
	return s.form[0] == 't', nil
}
