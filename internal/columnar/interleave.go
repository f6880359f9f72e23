package columnar

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

const (
	blockSize = 128 << 10
	// stride is how many bytes the kernel copies at once, whatever a cell's size.
	stride = 32
)

// Filler replaces c with the cells of the first one or more of rows, which
// ascend.
type Filler func(c *Cells, rows []int) error

// lane is what remains of a column's Cells. The kernel knows its layout.
type lane struct {
	data  []byte
	spans []Span
}

// Interleaver interleaves columns into rows. It keeps its buffers from one call to
// the next, and is for one goroutine.
type Interleaver struct {
	// Name and Schema are for errors.
	Name   string
	Schema *arrow.Schema

	cells []Cells
	lanes []lane
	rows  []int
	block feed.Block
}

// Group is some neighbouring rows of a table, by column.
type Group struct {
	Columns []Filler
	// First is the number, in the whole source, of the columns' row 0.
	First int64
	// Origin, if set, counts in those numbers.
	Origin feed.Origin
}

// step is how many cells a column formats at once: enough to hide the cost of
// the call, and few enough for all columns to stay in cache.
func step(columns int) int { return min(max(12000/max(columns, 1), 56), 1000) &^ 7 }

// Emit passes rows from to to of a group to emit, a block at a time.
func (w *Interleaver) Emit(g Group, from, to int, emit func(*feed.Block) error) error {
	b, size := &w.block, step(len(g.Columns))
	b.Origin = g.Origin
	b.Place = func(i int) string { return w.place(b.Base + int64(i)) }
	w.start(len(g.Columns))
	var rows []int
	for from < to {
		b.Data, b.Offsets, b.Base = b.Data[:0], append(b.Offsets[:0], 0), g.First+int64(from)
		for from < to && len(b.Data) < blockSize {
			if len(rows) == 0 {
				w.rows = Count(w.rows, from, min(size, to-from))
				rows = w.rows
			}
			n, err := w.advance(b, g, rows)
			if err != nil {
				return err
			}
			rows, from = rows[n:], from+n
		}
		for g.Origin != nil && len(b.Marks) < len(b.Offsets) {
			b.Marks = append(b.Marks[:0], make([]int32, 2*len(b.Offsets))...)
			for i := range b.Marks {
				b.Marks[i] = int32(i)
			}
		}
		marks := b.Marks
		b.Marks, b.Progress = marks[:min(len(marks), len(b.Offsets))], int64(b.Len())
		err := emit(b)
		b.Marks = marks
		if err != nil {
			return err
		}
	}
	return nil
}

// Gather appends the given rows of a group to b.
func (w *Interleaver) Gather(b *feed.Block, g Group, rows []int) error {
	w.start(len(g.Columns))
	for part := range slices.Chunk(rows, step(len(g.Columns))) {
		for len(part) > 0 {
			n, err := w.advance(b, g, part)
			if err != nil {
				return err
			}
			part = part[n:]
		}
	}
	return nil
}

// Count returns n numbers that count up from first, in dst's memory.
func Count(dst []int, first, n int) []int {
	dst = slices.Grow(dst[:0], n)[:n]
	for i := range dst {
		dst[i] = first + i
	}
	return dst
}

func (w *Interleaver) start(columns int) {
	if len(w.cells) != columns {
		w.cells, w.lanes = make([]Cells, columns), make([]lane, columns)
	}
	clear(w.lanes)
}

func (w *Interleaver) place(n int64) string { return fmt.Sprintf("%s row %d", w.Name, n+1) }

// advance appends the first one or more of rows to b, and returns how many.
func (w *Interleaver) advance(b *feed.Block, g Group, rows []int) (int, error) {
	n := len(rows)
	for i := range w.lanes {
		l, c := &w.lanes[i], &w.cells[i]
		if len(l.spans) == 0 {
			if err := fill(g.Columns[i], c, rows); err != nil {
				place := w.Name
				if cell := (*CellError)(nil); errors.As(err, &cell) {
					place = w.place(g.First + int64(rows[min(cell.Index, len(rows)-1)]))
				}
				return 0, &fault.InputError{Place: place, Err: fmt.Errorf("column %q: %w", w.Schema.Field(i).Name, err)}
			}
			*l = lane{c.Data, c.Spans}
		}
		n = min(n, len(l.spans))
	}
	// The kernel needs room for a row of short cells beyond where it stops.
	reserve := (len(w.lanes) + 1) * (stride + 1)
	b.Data = slices.Grow(b.Data, reserve+max(blockSize-len(b.Data), 0)+blockSize/4)
	b.Offsets = slices.Grow(b.Offsets, n)
	n = interleave(b, w.lanes, n, min(cap(b.Data)-reserve, len(b.Data)+2*blockSize))
	if n == 0 {
		n = 1
		if !interleaveRow(b, w.lanes) {
			return 0, &fault.InputError{Place: w.place(g.First + int64(rows[0])), Err: ErrTooLarge}
		}
	}
	for i := range w.lanes {
		w.lanes[i].spans = w.lanes[i].spans[n:]
	}
	return n, nil
}

func fill(f Filler, c *Cells, rows []int) (err error) {
	defer Recover(&err)
	return f(c, rows)
}

// interleaveRow appends the first row of lanes, unless it is past the limit.
func interleaveRow(b *feed.Block, lanes []lane) bool {
	start := len(b.Data)
	for _, l := range lanes {
		if len(b.Data)-start+l.spans[0].size() >= row.MaxSize {
			return false
		}
		b.Data = row.AppendCell(b.Data, (&Cells{Data: l.data, Spans: l.spans}).Cell(0))
	}
	b.EndRow()
	return true
}
