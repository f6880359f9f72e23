package table

import (
	"bytes"
	"strconv"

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

// appendValues appends a row's values in some columns, spelt alike if they are
// equal, and reports whether any is NULL.
func (w *writer) appendValues(dst []byte, r row.Row, columns []int) (_ []byte, null bool) {
	w.cells = r.Cells(w.cells[:0])
	for _, at := range columns {
		if s := &w.slots[at]; w.cells[at] == nil {
			dst, null = row.AppendNull(dst), true
		} else {
			dst = row.Append(dst, s.spelling(&s.a, w.cells[at], s.classed))
		}
	}
	return dst, null
}
