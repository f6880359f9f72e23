package tablescan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// blockSize keeps a block in a core's cache.
const blockSize = 128 << 10

// scan lets workers take turns at the connection. Each copies a block of cells
// out, and checks and respells them while the next has its turn.
type scan struct {
	*relation
	count int64
	rows  database.Rows // nil at the end
}

func (s *scan) Worker() feed.Worker { return &worker{scan: s} }

// Finish ends the snapshot at once: a long one holds back the server's
// housekeeping, and in SQLite it would block the writes that follow.
func (s *scan) Finish(err error) error {
	s.close()
	return err
}

// end closes a scan that has read all its rows, and makes sure that they were all.
func (s *scan) end(ctx context.Context) error {
	defer s.close()
	pinner, ok := s.conn.(database.Pinner)
	if !ok {
		return nil
	}
	replaced, err := pinner.Replaced(ctx)
	if replaced {
		return fault.ErrSourceChanged
	}
	return err
}

type worker struct {
	*scan
	respell []func(dst, text []byte) []byte
	first   int64 // the number of rows before the claimed ones
	cells   [][]byte
	text    []byte
	sizes   []int32 // of each cell in text, or -1 for NULL
	block   feed.Block
}

func (w *worker) Claim(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w.first, w.text, w.sizes = w.count, w.text[:0], w.sizes[:0]
	for w.rows != nil && len(w.text)+len(w.sizes) < blockSize {
		cells, err := w.rows.Next()
		if errors.Is(err, io.EOF) {
			if err := w.end(ctx); err != nil {
				return w.fault(err)
			}
			break
		}
		if err == nil && len(cells) != len(w.columns) {
			err = fault.ErrSourceChanged
		}
		if err != nil {
			w.close()
			return w.fault(err)
		}
		if w.classes {
			w.cells = append(append(w.cells[:0], cells...), w.rows.(database.ClassedRows).Classes())
			cells = w.cells
		}
		w.count++
		text, sizes := w.text, w.sizes
		for _, cell := range cells {
			size := int32(len(cell))
			if cell == nil {
				size = -1
			}
			text, sizes = append(text, cell...), append(sizes, size)
		}
		if len(text)-len(w.text) > row.MaxSize {
			w.close()
			return &fault.InputError{Place: w.place(int(w.count - 1 - w.first)), Err: fmt.Errorf("the row is longer than the limit of %d MiB", row.MaxSize>>20)}
		}
		w.text, w.sizes = text, sizes
	}
	if len(w.sizes) == 0 {
		return io.EOF
	}
	return nil
}

func (w *worker) Read(_ context.Context, emit func(*feed.Block) error) error {
	if w.respell == nil {
		w.block.Place = w.place
		for _, c := range w.columns {
			w.respell = append(w.respell, respeller(c))
		}
		if w.classes {
			w.respell = append(w.respell, nil)
		}
	}
	b := &w.block
	b.Reset()
	valid := row.Valid(w.text) && !splitsRune(w.text, w.sizes)
	text, sizes := w.text, w.sizes
	for ; len(sizes) > 0; sizes = sizes[len(w.respell):] {
		data := b.Data
		for i, respell := range w.respell {
			if sizes[i] < 0 {
				data = row.AppendNull(data)
				continue
			}
			cell := text[:sizes[i]]
			text = text[len(cell):]
			if !valid && !row.Valid(cell) {
				return &fault.InputError{Place: w.place(b.Len()), Err: fmt.Errorf("column %q is not UTF-8; convert it, or cast it to a binary type, in a --query", w.columns[i].Name)}
			}
			if respell == nil {
				data = row.Append(data, cell)
				continue
			}
			start := len(data)
			if data = respell(data, cell); len(data) == start {
				data = append(data, row.Empty)
			}
			data = append(data, row.End)
		}
		b.Data = data
		b.EndRow()
	}
	return emit(b)
}

// splitsRune reports whether a cell starts inside a character. If none does and
// the cells are valid UTF-8 together, each is valid alone.
func splitsRune(text []byte, sizes []int32) bool {
	at := 0
	for _, size := range sizes {
		if size > 0 {
			if !utf8.RuneStart(text[at]) {
				return true
			}
			at += int(size)
		}
	}
	return false
}

func (w *worker) place(i int) string { return fmt.Sprintf("%s row %d", w.name, w.first+int64(i)+1) }

// respeller returns what appends a column's cell in the form that its field
// promises, or nil if cells come that way. A cell that is not of the column's
// type, as SQLite allows, stays as it is.
func respeller(c database.Column) func(dst, text []byte) []byte {
	kind := c.Kind()
	switch {
	case c.Padded:
		return func(dst, text []byte) []byte { return append(dst, value.Unpad(text)...) }
	case !value.Canonical(c.Field), kind == value.Text, kind == value.Int, kind == value.Decimal, kind == value.Binary:
		return nil
	}
	normalize := value.Type{Kind: kind}.Normalizer()
	return func(dst, text []byte) []byte {
		if out, err := normalize(dst, text); err == nil {
			return out
		}
		return append(dst, text...)
	}
}
