package xlsxscan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

// Table is the part of a sheet from FirstRow down, and above EndRow unless that is 0.
type Table struct {
	Name             string
	Sheet            Sheet
	Schema           *arrow.Schema
	FirstRow, EndRow int64
	// Header, if not nil, must not come again.
	Header row.Row
	// Prefetch reads r on another goroutine until ctx ends.
	Prefetch func(ctx context.Context, r io.Reader) io.Reader
}

type source struct {
	book  *Book
	table Table
}

// Source returns a table's rows.
func (b *Book) Source(t Table) feed.Source { return &source{b, t} }

func (s *source) Name() string { return s.table.Name }

func (s *source) Schema() *arrow.Schema { return s.table.Schema }

func (s *source) Scan(ctx context.Context, _ bool) (feed.Scan, error) {
	xml, err := s.book.Open(s.table.Sheet)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	return &scan{Table: &s.table, rows: s.book.Rows(s.table.Prefetch(ctx, xml)), stop: stop}, nil
}

type scan struct {
	*Table
	rows  *Rows
	stop  func()
	ended bool
}

func (s *scan) Worker() feed.Worker { return &worker{scan: s} }

func (s *scan) Finish(err error) error {
	s.stop()
	return err
}

func (s *scan) place(number int64) string { return fmt.Sprintf("%s row %d", s.Name, number) }

type worker struct {
	*scan
	block   feed.Block
	numbers []int64
}

func (w *worker) Claim(context.Context) error {
	const blockSize = 128 << 10
	if w.ended {
		return io.EOF
	}
	w.block.Reset()
	w.numbers = w.numbers[:0]
	for len(w.block.Data) < blockSize && !w.ended {
		err := w.addRow()
		w.ended = err != nil
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errXML
		}
		if w.ended && err != io.EOF { //nolint:errorlint // a wrapped EOF is a fault
			return &fault.InputError{Place: w.place(w.rows.Number), Err: err}
		}
	}
	return nil
}

func (w *worker) addRow() error {
	want := w.Schema.NumFields()
	data, width, err := w.rows.Next(w.block.Data)
	switch {
	case w.EndRow > 0 && w.rows.Number >= w.EndRow && errors.Is(err, errFormula):
		return nil
	case err != nil, width == 0, w.EndRow > 0 && w.rows.Number >= w.EndRow, w.rows.Number < w.FirstRow:
		return err
	case width > want:
		return text.Nameless(width)
	}
	for ; width < want; width++ {
		data = row.AppendNull(data)
	}
	if want > 1 && bytes.Equal(data[len(w.block.Data):], w.Header) {
		return text.ErrSecondHeader
	}
	w.block.Data, w.numbers = data, append(w.numbers, w.rows.Number)
	w.block.EndRow()
	return nil
}

func (w *worker) Read(_ context.Context, emit func(*feed.Block) error) error {
	w.block.Place = func(i int) string { return w.place(w.numbers[i]) }
	return emit(&w.block)
}

// LastRow returns the number of the last row of a sheet that has a cell.
func (b *Book) LastRow(s Sheet) (last int64, err error) {
	xml, err := b.Open(s)
	if err != nil {
		return 0, err
	}
	defer xml.Close()
	var cells row.Row
	for rows := b.Rows(xml); ; {
		cells, _, err = rows.Next(cells[:0])
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a fault
			return last, nil
		case err != nil && !errors.Is(err, errFormula):
			return 0, err
		case err != nil || len(cells) > 0:
			last = rows.Number
		}
	}
}
