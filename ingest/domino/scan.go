package domino

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

const blockSize = 128 << 10

func (t *table) Schema() *arrow.Schema { return t.schema }

func (t *table) Name() string { return t.name }

func (t *table) Scan(context.Context, bool) (feed.Scan, error) {
	return &scan{chosen: t.chosen, buffer: bufio.NewReader(io.NewSectionReader(t.file, 0, math.MaxInt64))}, nil
}

// scan reads the file back, in the chosen columns.
type scan struct {
	chosen []*column
	buffer *bufio.Reader
	saved  row.Row
	cells  [][]byte
}

func (s *scan) Worker() feed.Worker { return &worker{scan: s} }

func (s *scan) Finish(err error) error { return err }

func (s *scan) next(b *feed.Block) error {
	size, err := binary.ReadUvarint(s.buffer)
	if err != nil {
		return err
	}
	s.saved = slices.Grow(s.saved[:0], int(size))[:size]
	if _, err := io.ReadFull(s.buffer, s.saved); err != nil {
		return err
	}
	s.cells = s.saved.Cells(s.cells[:0])
	for _, c := range s.chosen {
		var cell []byte
		if c.slot >= 0 && c.slot < len(s.cells) {
			cell = s.cells[c.slot]
		}
		b.Data = row.AppendCell(b.Data, cell)
	}
	b.EndRow()
	return nil
}

type worker struct {
	*scan
	block feed.Block
}

func (w *worker) Claim(context.Context) error {
	for w.block.Reset(); len(w.block.Data) < blockSize; {
		if err := w.next(&w.block); errors.Is(err, io.EOF) && w.block.Len() > 0 {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) Read(_ context.Context, emit func(*feed.Block) error) error { return emit(&w.block) }
