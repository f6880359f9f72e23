package value

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unsafe"
)

// maxExponent bounds how far an exponent may move a decimal's point, and so how
// much longer than its text a form can be.
const maxExponent = 1000

// number is a decimal number of any precision: 0.digits times ten to the point.
type number struct {
	negative bool
	digits   []byte // without zeros at either end, so none for zero
	point    int
}

// parse reads a sign, digits with or without a point, and an exponent.
func (n *number) parse(text []byte) bool {
	c := cursor(text)
	n.negative = c.sign()
	whole := c.digits()
	var places []byte
	if c.take('.') {
		places = c.digits()
	}
	exponent := 0
	if c.take('e') || c.take('E') {
		negative := c.sign()
		e, ok := c.number(1, 9)
		if !ok {
			return false
		}
		if exponent = int(e); negative {
			exponent = -exponent
		}
	}
	all := append(append(n.digits[:0], whole...), places...)
	kept := bytes.TrimLeft(all, "0")
	n.point = len(kept) - len(places) + exponent
	n.digits = append(all[:0], bytes.TrimRight(kept, "0")...)
	if len(n.digits) == 0 {
		n.point = 0
	}
	return len(c) == 0 && len(all) > 0
}

// appendPlain appends n without an exponent.
func (n *number) appendPlain(dst []byte) []byte {
	if len(n.digits) == 0 {
		return append(dst, '0')
	}
	if n.negative {
		dst = append(dst, '-')
	}
	return AppendScaled(dst, n.digits, len(n.digits)-n.point)
}

// appendShort appends n exactly, in the notation of a Float.
func (n *number) appendShort(dst []byte) []byte {
	if len(n.digits) == 0 && n.negative {
		return append(dst, "-0"...)
	}
	if -6 < n.point && n.point <= max(21, len(n.digits)) {
		return n.appendPlain(dst)
	}
	if n.negative {
		dst = append(dst, '-')
	}
	dst = append(AppendScaled(dst, n.digits, len(n.digits)-1), 'e')
	if n.point > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(n.point-1), 10)
}

// trimPlain returns the Decimal form of text if that takes no more than
// dropping zeros after the point, and otherwise nil.
func trimPlain(text []byte) (form []byte, whole bool) {
	c := cursor(text)
	negative := c.take('-')
	digits := c.digits()
	if len(digits) == 0 || digits[0] == '0' && (negative || len(digits) > 1) {
		return nil, false
	}
	point := len(text) - len(c)
	if c.take('.') {
		c.digits()
	}
	if len(c) > 0 {
		return nil, false
	}
	end := len(text)
	for end > point && text[end-1] <= '0' {
		end--
	}
	return text[:end], end == point
}

// numbers reads the spellings of one numeric type.
type numbers struct {
	kind   Kind
	narrow bool // for float32Type
	marks
	n       number
	scratch []byte
}

func numberReader(t Type) (Normalizer, error) {
	narrow := t == float32Type
	if narrow {
		t.Layout = ""
	}
	m, err := parseMarks(t.Layout)
	return (&numbers{kind: t.Kind, narrow: narrow, marks: m}).read, err
}

func (r *numbers) read(dst, text []byte) ([]byte, error) {
	if r.point == '.' {
		// A float keeps up to 15 digits as they are, or 6 in 32 bits, unless it
		// needs an exponent.
		form, whole := trimPlain(text)
		if form != nil && (r.kind == Decimal || r.kind == Int && whole ||
			r.kind == Float && (len(form) <= 6 || !r.narrow && len(form) <= 15 && (form[0] != '0' || len(form) <= 8))) {
			return append(dst, form...), nil
		}
	}
	if r.point != '.' || !r.n.parse(text) {
		if word := nonFinite(text); word != "" && r.kind != Int {
			return append(dst, word...), nil
		}
		var err error
		if r.scratch, err = r.strip(r.scratch[:0], text, r.kind); err != nil {
			return nil, err
		}
		if text = r.scratch; !r.n.parse(text) {
			return nil, errSpelling
		}
	}
	switch n := &r.n; {
	case r.kind == Float:
		return r.appendFloat(dst, text)
	case max(n.point, -n.point) > maxExponent+len(text):
		return nil, fmt.Errorf("its exponent is beyond %d", maxExponent)
	case r.kind == Int && n.point < len(n.digits):
		return nil, errors.New("it has a fraction; give the column --type COLUMN=decimal")
	}
	return r.n.appendPlain(dst), nil
}

func (r *numbers) appendFloat(dst, text []byte) ([]byte, error) {
	n := &r.n
	v, err := strconv.ParseFloat(unsafe.String(&text[0], len(text)), 64)
	if err != nil || v == 0 && len(n.digits) > 0 {
		return nil, errors.New("it is out of range; give the column --type COLUMN=decimal")
	}
	if math.Abs(v) >= 1<<53 && n.point >= len(n.digits) && !bytes.ContainsAny(text, "eE") {
		// A whole number that no float holds keeps its digits, so that two long
		// identifiers never become one.
		spelt := func(places int) bool {
			r.scratch = strconv.AppendFloat(r.scratch[:0], math.Abs(v), 'f', places, 64)
			return len(r.scratch) == n.point && bytes.Equal(bytes.TrimRight(r.scratch, "0"), n.digits)
		}
		if !spelt(-1) && !spelt(0) {
			return n.appendPlain(dst), nil
		}
	}
	if narrowed := float64(float32(v)); r.narrow && (narrowed == v || r.spells(narrowed)) {
		return AppendFloat(dst, narrowed, 32), nil
	}
	return AppendFloat(dst, v, 64), nil
}

// spells reports whether the number just parsed is v, rounded to as many digits.
func (r *numbers) spells(v float64) bool {
	digits := r.n.digits
	if len(digits) == 0 {
		return false
	}
	var room [32]byte
	rounded, _, _ := bytes.Cut(strconv.AppendFloat(room[:0], math.Abs(v), 'e', len(digits)-1, 64), []byte{'e'})
	return rounded[0] == digits[0] && bytes.Equal(rounded[min(2, len(rounded)):], digits[1:])
}

func nonFinite(text []byte) string {
	c := cursor(text)
	negative := c.sign()
	switch {
	case is(c, "nan"):
		return "NaN"
	case !is(c, "inf") && !is(c, "infinity"):
		return ""
	case negative:
		return "-Infinity"
	}
	return "Infinity"
}
