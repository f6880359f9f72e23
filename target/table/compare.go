package table

import (
	"bytes"
	"strconv"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// canonicalOf returns what gives each value of a typed column one spelling.
func canonicalOf(c database.Column) value.Normalizer {
	if c.Kind() != value.Float {
		return readerOf(c, c.Field)
	}
	bits := floatBits(c)
	return func(dst, text []byte) ([]byte, error) {
		n, err := strconv.ParseFloat(string(text), bits)
		if n == 0 && c.UnsignedZero {
			n = 0
		}
		return value.AppendFloat(dst, n, bits), err
	}
}

// spelling returns that in which a cell, sent or read, is compared. It may
// use room. With classed, that includes the cell's class.
func (v *converter) spelling(room *[]byte, cell []byte, classed bool) []byte {
	if v.column.Classed {
		class, form := database.CutClass(cell)
		switch {
		case class == database.Usual:
		case classed:
			return cell
		case v.kind == value.Binary:
			*room = value.AppendBinary((*room)[:0], form)
			return *room
		default:
			cell = form
		}
	}
	if v.canonical == nil {
		return cell
	}
	form, err := v.canonical((*room)[:0], cell)
	if err != nil {
		return cell
	}
	*room = form
	return form
}

// equal reports whether two cells, each sent or read, hold one value.
func (v *converter) equal(a, b []byte, classed bool) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	if bytes.Equal(a, b) {
		return true
	}
	b = v.spelling(&v.b, b, classed)
	return bytes.Equal(a, b) || bytes.Equal(v.spelling(&v.a, a, classed), b)
}

// differ reports whether two rows have other bytes in any of some columns.
func (w *writer) differ(a, b row.Row, columns []int) bool {
	w.cells, w.others = a.Cells(w.cells[:0]), b.Cells(w.others[:0])
	for _, at := range columns {
		if !bytes.Equal(w.cells[at], w.others[at]) || (w.cells[at] == nil) != (w.others[at] == nil) {
			return true
		}
	}
	return false
}

// appendValues appends a row's values as a pairing sees them, and reports whether
// any is NULL.
func (w *writer) appendValues(dst []byte, r row.Row, p pairing) (_ []byte, null bool) {
	w.cells = r.Cells(w.cells[:0])
	for _, at := range p.columns {
		s, cell := &w.slots[at], w.cells[at]
		if cell != nil {
			cell = s.spelling(&s.a, cell, s.classed)
		}
		if cell != nil && p.ruled && s.kind == value.Text {
			cell = s.ruled(cell)
		}
		dst, null = row.AppendCell(dst, cell), null || cell == nil
	}
	return dst, null
}

// underRules returns what spells the texts of a column alike if the list calls them
// equal. One that is not verified is taken to have lost its case and its spaces.
func underRules(rules engine.Rules, listed value.Type, verified bool) func([]byte) []byte {
	read := listed.Normalizer()
	return func(text []byte) []byte {
		if rules.Trim || !verified {
			text = append([]byte{}, bytes.TrimSpace(text)...)
		}
		if len(text) == 0 && rules.EmptyIsNull {
			return nil
		}
		if read != nil {
			if form, err := read(nil, text); err == nil {
				text = form
			}
		}
		if rules.IgnoreCase || !verified {
			return bytes.ToLower(text)
		}
		return text
	}
}
