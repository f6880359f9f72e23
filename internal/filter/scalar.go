package filter

import (
	"bytes"
	"fmt"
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
// a missing number as the empty string, and padded ones as spaces.
func (s *scalar) null(c class) bool { return s.text == nil || c != asText && blank(s.text) }

func blank(text []byte) bool {
	return len(text) == 0 || text[0] == ' ' && len(bytes.TrimSpace(text)) == 0
}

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
	s.parsed = c
	if err != nil {
		s.parsed = asText
	}
	return err == nil
}

func (s *scalar) isQuantity() bool { return s.read(asNumber) || s.read(asInstant) }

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
