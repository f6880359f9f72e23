// Package columnar turns Arrow arrays into encoded rows, and back.
//
// Encoding has two steps. Each column formats a few hundred values in a loop of
// its own type, giving Cells; text is not copied, and a dictionary is formatted
// once. An Interleaver then interleaves the columns' cells into rows.
package columnar

import (
	"errors"
	"fmt"
	"slices"

	"github.com/segmentio/asm/utf8"

	"github.com/keydiff/keydiff/row"
)

// Span locates a cell's text: its start in the high half, and in the low half
// its size, which is 0 for NULL and all ones for the empty string.
type Span uint64

const emptySize = 1<<32 - 1

// SpanOf returns the span of a cell that is not NULL.
func SpanOf(start, size int) Span {
	return Span(start)<<32 | Span(uint32(size|(size-1)>>63))
}

func (s Span) start() int { return int(s >> 32) }
func (s Span) size() int  { return max(int(int32(s)), 0) }
func (s Span) null() bool { return uint32(s) == 0 }

// Cells is a run of one column's cells.
type Cells struct {
	// Data may be the column's own memory, and is only read.
	Data  []byte
	Spans []Span

	own  []byte
	wide []uint64
}

// Cell returns the text of cell i, or nil for NULL.
func (c *Cells) Cell(i int) []byte {
	s := c.Spans[i]
	switch {
	case s.null():
		return nil
	case s.size() == 0:
		return []byte{}
	}
	return c.Data[s.start() : s.start()+s.size()]
}

// Resize makes n spans, of any value, and returns them.
func (c *Cells) Resize(n int) []Span {
	c.Spans = slices.Grow(c.Spans[:0], n)[:n]
	return c.Spans
}

// enough is the size at which Build stops short, so that a run of large cells
// takes little more memory than one.
const enough = 256 << 10

// Build fills c with the first one or more of n cells. write appends the text
// of cell i, or reports that it is NULL.
func (c *Cells) Build(n int, write func(dst []byte, i int) (out []byte, null bool, err error)) error {
	data, spans := c.own[:0], c.Resize(n)[:0]
	for i := 0; i < n && len(data) < enough; i++ {
		out, null, err := write(data, i)
		if err == nil && len(out)-len(data) > row.MaxSize {
			err = ErrTooLarge
		}
		if err != nil {
			return &CellError{i, err}
		}
		spans = append(spans, 0)
		if !null {
			spans[i], data = SpanOf(len(data), len(out)-len(data)), out
		}
	}
	c.own, c.Data, c.Spans = data, data[:cap(data)], spans
	return nil
}

// CellError is a fault in one of a run of cells.
type CellError struct {
	Index int
	Err   error
}

func (e *CellError) Error() string { return e.Err.Error() }
func (e *CellError) Unwrap() error { return e.Err }

// ErrTooLarge reports a row past the limit.
var ErrTooLarge = fmt.Errorf("the row is larger than %d MiB", row.MaxSize>>20)

var errNotUTF8 = errors.New("its text is not UTF-8; write the column as binary, or convert it")

// CheckText verifies that the cells, which lie in Data[from:to], are UTF-8.
func (c *Cells) CheckText(from, to int) error {
	text := c.Data[from:to]
	// Scanning the gaps too pays only if they are small.
	if len(text) <= 256*len(c.Spans) {
		if found := utf8.Validate(text); found.IsASCII() || found.IsUTF8() && c.cutWhole() {
			return nil
		}
	}
	return c.checkEach()
}

func (c *Cells) checkEach() error {
	for i, s := range c.Spans {
		if s.size() > 0 && !row.Valid(c.Cell(i)) {
			return &CellError{i, errNotUTF8}
		}
	}
	return nil
}

// continues has its top bit set if b is not the first byte of a character.
func continues(b byte) byte { return b &^ (b << 1) }

// cutWhole reports whether it is sure that no cell starts or ends inside a
// character.
func (c *Cells) cutWhole() bool {
	var inside byte
	for _, s := range c.Spans {
		if end := s.start() + s.size(); end < len(c.Data) {
			inside |= continues(c.Data[s.start()]) | continues(c.Data[end])
		} else if s.size() > 0 && !row.Valid(c.Data[s.start():end]) {
			return false
		}
	}
	return inside < 0x80
}

// Recover, when deferred, turns the panic that a malformed array or page causes
// into an error. Checking every offset beforehand would cost a second pass.
func Recover(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("the data is damaged (%v)", p)
	}
}
