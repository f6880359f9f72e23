// Package row has what a target needs to read and build keydiff's rows: [Row], the
// functions that append cells to one, a column's [Kind], and [JSONEncoder].
//
// A row is its cells in order, each followed by the byte [End]. A cell is UTF-8
// text, in the form of its column's kind. NULL has no bytes, and the empty string
// is the single byte [Empty]. Neither reserved byte occurs in UTF-8, so the encoding
// needs no escape, provided that whoever builds a row has checked its text with
// [Valid]. Stored digests depend on these bytes: they never change.
package row

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"

	"github.com/segmentio/asm/utf8"

	"github.com/keydiff/keydiff/internal/simd"
)

const (
	// End follows every cell. It is also what a vector compare yields, so a
	// scanner writes it over a delimiter with one OR.
	End = 0xFF
	// Empty is the whole of a cell that holds the empty string.
	Empty = 0xFE

	// MaxSize is the most bytes that one row may take, in a dump or encoded.
	MaxSize = 64 << 20
	// MaxColumns is the most columns that a source may have.
	MaxColumns = 1 << 16
)

// Row is one encoded row. The zero value has no cells, and rows are joined with
// the built-in append.
type Row []byte

// Valid reports whether text may go into a cell.
func Valid(text []byte) bool { return utf8.Valid(text) }

// Append adds a cell that holds text, which must be Valid.
func Append[T string | []byte](r Row, text T) Row {
	if len(text) == 0 {
		return append(r, Empty, End)
	}
	return append(append(r, text...), End)
}

// AppendNull adds a NULL cell.
func AppendNull(r Row) Row { return append(r, End) }

// AppendCell adds a cell as Cells returns it: nil is NULL.
func AppendCell(r Row, cell []byte) Row {
	if cell == nil {
		return AppendNull(r)
	}
	return Append(r, cell)
}

// Of builds a row of cells that are not NULL.
func Of(cells ...string) Row {
	var r Row
	for _, c := range cells {
		r = Append(r, c)
	}
	return r
}

// Text decodes one cell's bytes, without their End: nil for NULL, and an empty
// slice that is not nil for the empty string.
func Text(encoded []byte) []byte {
	switch {
	case len(encoded) == 0:
		return nil
	case encoded[0] == Empty:
		return encoded[:0:0]
	}
	return encoded[:len(encoded):len(encoded)]
}

// Cut returns the first cell of a row that has one, as Text does, and the
// cells after it.
func (r Row) Cut() (cell []byte, rest Row) {
	i := bytes.IndexByte(r, End)
	return Text(r[:i]), r[i+1:]
}

// Cells appends the row's cells to dst. NULL is nil, and the empty string is
// empty but not nil. The cells share the row's memory.
func (r Row) Cells(dst [][]byte) [][]byte {
	start := 0
	for at := 0; at+8 <= len(r); at += 8 {
		for ends := simd.Matches(binary.LittleEndian.Uint64(r[at:]), End); ends != 0; ends &= ends - 1 {
			end := at + bits.TrailingZeros64(ends)/8
			dst, start = append(dst, Text(r[start:end])), end+1
		}
	}
	for r = r[start:]; len(r) > 0; {
		var cell []byte
		cell, r = r.Cut()
		dst = append(dst, cell)
	}
	return dst
}

// Width returns the number of cells.
func (r Row) Width() int { return bytes.Count(r, []byte{End}) }

// String joins the cells with commas for a message. It quotes any cell that
// could be misread or could drive a terminal.
func (r Row) String() string {
	var out []byte
	for i, cell := range r.Cells(nil) {
		if i > 0 {
			out = append(out, ',')
		}
		quoted := strconv.Quote(string(cell))
		switch {
		case cell == nil:
			out = append(out, "NULL"...)
		case len(cell) == 0, len(quoted) != len(cell)+2, string(cell) == "NULL", bytes.ContainsAny(cell, ", "):
			out = append(out, quoted...)
		default:
			out = append(out, cell...)
		}
	}
	return string(out)
}
