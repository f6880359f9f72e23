package filter

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"unsafe"

	"github.com/keydiff/keydiff/internal/value"
)

// class is how two values are compared.
type class uint8

const (
	asText class = iota
	asNumber
	asInstant
	asClock
	asUUID
	asPeriod
	asBool
)

func (c class) String() string {
	return [...]string{"text", "a number", "a date or time in ISO form", "a time of day", "a UUID", "a period", "true or false"}[c]
}

func classOf(k value.Kind) class {
	switch k {
	case value.Int, value.Decimal, value.Float:
		return asNumber
	case value.Date, value.Timestamp, value.TimestampTZ:
		return asInstant
	case value.Time:
		return asClock
	case value.UUID:
		return asUUID
	case value.Duration, value.Interval:
		return asPeriod
	case value.Bool:
		return asBool
	}
	return asText
}

// scalar is a value as text, with the class that it has of itself.
type scalar struct {
	text  []byte // nil is NULL
	class class
	name  string // of the column, for messages

	// read has parsed text as this class, into number or form.
	parsed      class
	number      float64
	form        []byte
	normalizers [asBool + 1]value.Normalizer
}

func (s *scalar) set(text []byte) { s.text, s.parsed = text, asText }

// null reports whether s has no value as c. Dumps that quote every cell write
// a missing number as the empty string.
func (s *scalar) null(c class) bool { return s.text == nil || len(s.text) == 0 && c != asText }

// read parses s as c, and reports whether it is one.
func (s *scalar) read(c class) bool {
	if c == s.parsed || c == asText {
		return true
	}
	var err error
	if c == asNumber {
		s.number, err = parseNumber(s.text)
	} else {
		if s.normalizers[c] == nil {
			kind := [...]value.Kind{asInstant: value.Timestamp, asClock: value.Time, asUUID: value.UUID, asPeriod: value.Interval, asBool: value.Bool}[c]
			s.normalizers[c] = value.Type{Kind: kind}.Normalizer()
		}
		s.form, err = s.normalizers[c](s.form[:0], s.text)
	}
	if s.parsed = c; err != nil {
		s.parsed = asText
	}
	return err == nil
}

func parseNumber(text []byte) (float64, error) {
	n := 0
	for i, b := range text {
		if b-'0' > 9 || i == 15 {
			text = bytes.TrimSpace(text)
			return strconv.ParseFloat(unsafe.String(unsafe.SliceData(text), len(text)), 64)
		}
		n = n*10 + int(b-'0')
	}
	if len(text) == 0 {
		return 0, strconv.ErrSyntax
	}
	return float64(n), nil
}

func (s *scalar) String() string {
	const widest = 80
	text := "NULL"
	if s.text != nil {
		text = strconv.Quote(string(s.text[:min(widest, len(s.text))]))
	}
	if s.name == "" {
		return text
	}
	return fmt.Sprintf("%s in the column %q", text, s.name)
}

func (s *scalar) isNot(c class) error {
	if s.name == "" {
		return fmt.Errorf("%v is not %v", s, c)
	}
	return fmt.Errorf("%v is not %v; --type reads other spellings, and --null names text that stands for no value", s, c)
}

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
		} else if a.name != "" && b.name != "" && len(a.text) > 0 && len(b.text) > 0 {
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
