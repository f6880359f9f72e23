package xlsxscan

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

const maxColumns = 16384 // Excel's own limit

var errFormula = errors.New("a formula was never computed, and has no stored result; open the workbook in a spreadsheet program and save it again")

// Rows reads one sheet, in order.
type Rows struct {
	// Number is that of the last row read, as a spreadsheet shows it.
	Number int64

	book       *Book
	tags       *tags
	cell, form []byte
	float      value.Normalizer
}

// Open returns the sheet's XML.
func (b *Book) Open(s Sheet) (io.ReadCloser, error) { return b.open(s.part) }

// Rows returns a reader of the XML of one of the book's sheets.
func (b *Book) Rows(xml io.Reader) *Rows {
	return &Rows{book: b, tags: newTags(xml), float: value.Type{Kind: value.Float}.Normalizer()}
}

// Next appends the next row to dst, up to its last cell that is not NULL, and
// returns the number of cells. After the last row it returns io.EOF.
func (r *Rows) Next(dst row.Row) (_ row.Row, width int, err error) {
	t, start := r.tags, len(dst)
	for {
		if err := t.next(); err != nil {
			return dst, 0, err
		}
		if t.opens("row") {
			break
		}
		if t.ends("sheetData") {
			if _, err := io.Copy(io.Discard, t.r); err != nil { // the checksum is checked at the end
				return dst, 0, err
			}
			return dst, 0, io.EOF
		}
	}
	r.Number++
	for name, v := t.attribute(); len(name) > 0; name, v = t.attribute() {
		if string(name) == "r" {
			r.Number = int64(number(v))
		}
	}
	for column := 0; !t.ends("row"); {
		if err := t.next(); err != nil {
			return dst, 0, err
		}
		if !t.opens("c") {
			continue
		}
		var cell []byte
		cell, column, err = r.readCell(column + 1)
		if err != nil {
			return dst, 0, err
		}
		switch {
		case cell == nil:
			continue
		case column <= width || column > maxColumns || !row.Valid(cell):
			return dst, 0, errXML
		case len(dst)-start+len(cell) > row.MaxSize:
			return dst, 0, text.ErrTooLong
		}
		for width++; width < column; width++ {
			dst = row.AppendNull(dst)
		}
		dst = row.Append(dst, cell)
	}
	return dst, width, nil
}

// readCell reads the cell that the current tag opens, which is nil for NULL, and
// its column, which is the given one unless the tag names another.
func (r *Rows) readCell(column int) (_ []byte, _ int, err error) {
	t, kind, look := r.tags, "n", style{}
	for name, v := t.attribute(); len(name) > 0; name, v = t.attribute() {
		switch string(name) {
		case "r":
			for column = 0; len(v) > 0 && v[0] >= 'A' && column <= maxColumns; v = v[1:] {
				column = 26*column + int(v[0]&31)
			}
		case "s":
			if i := number(v); i < len(r.book.styles) {
				look = r.book.styles[i]
			}
		case "t":
			kind = "str"
			for _, known := range [...]string{"s", "n", "b", "d"} {
				if string(v) == known {
					kind = known
				}
			}
		}
	}
	r.cell = append(r.cell[:0], 0)[:0] // never nil
	var filled, formula, inline bool
	for !t.ends("c") && err == nil {
		err = t.next()
		switch {
		case t.opens("f"):
			formula = true
		case t.opens("is"):
			r.cell, err = t.richText(r.cell[:0], "is")
			filled, inline, kind = true, true, "str"
		case t.ends("v") && !inline:
			if t.closing {
				r.cell = unescape(r.cell, t.before)
			}
			filled = len(r.cell) > 0 || kind == "str"
		}
	}
	switch {
	case err != nil:
	case filled && (!formula || !r.book.uncomputed || string(r.cell) != "0"): // which such writers store
		cell, err := r.text(kind, look)
		return cell, column, err
	case formula:
		err = fmt.Errorf("column %d: %w", column, errFormula)
	}
	return nil, column, err
}

// text turns the stored value of a cell into its text.
func (r *Rows) text(kind string, look style) (_ []byte, err error) {
	switch kind {
	case "s":
		i := number(r.cell)
		if i+1 >= len(r.book.ends) {
			return nil, errXML
		}
		r.cell = append(r.cell[:0], r.book.strings[r.book.ends[i]:r.book.ends[i+1]]...)
	case "b":
		r.cell = strconv.AppendBool(r.cell[:0], string(r.cell) == "1" || string(r.cell) == "true")
	case "d":
		r.form = look.appendISO(r.form[:0], r.cell)
		return r.form, nil
	case "n":
		dated := look != style{}
		if dated {
			r.form, dated = r.book.appendDays(r.form[:0], r.cell, look)
		}
		if !dated {
			r.form, err = r.float(r.form[:0], r.cell)
		}
		return r.form, err
	}
	return r.cell, nil
}

// number reads an index. Anything else is larger than any index.
func number(digits []byte) int {
	n, err := strconv.ParseUint(string(digits), 10, 30)
	if err != nil {
		return 1 << 30
	}
	return int(n)
}
