package columnar

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/value"
)

// pieceCells is about how many cells a worker claims at a time.
const pieceCells = 1 << 18

// Feed returns a reader as a feed.Source: itself if it is one, and otherwise a
// source that reads it once and shares each batch out among the workers.
func Feed(r array.RecordReader) (feed.Source, error) {
	if src, ok := r.(feed.Source); ok {
		return src, nil
	}
	return Stream(feed.NameOf(r), r.Schema(), func() (arrow.RecordBatch, error) {
		if r.Next() {
			return r.RecordBatch(), nil
		}
		if err := r.Err(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	})
}

// Stream returns a source of the batches that next returns until io.EOF. A
// batch need be valid only until the next call.
func Stream(name string, schema *arrow.Schema, next func() (arrow.RecordBatch, error)) (feed.Source, error) {
	s := &stream{name: name, schema: schema, next: next}
	return s, s.check()
}

// table is what every source of batches has.
type table struct {
	name   string
	schema *arrow.Schema
	dictionaries
}

func (t *table) Name() string          { return t.name }
func (t *table) Schema() *arrow.Schema { return t.schema }

func (t *table) fault(err error) error { return &fault.InputError{Place: t.name, Err: err} }

func (t *table) check() error {
	for _, f := range t.schema.Fields() {
		if err := CheckType(f.Type); err != nil {
			return t.fault(fmt.Errorf("column %q: %w", f.Name, err))
		}
	}
	return nil
}

// fillers returns a Filler for each column of one of the table's batches.
func (t *table) fillers(batch arrow.RecordBatch) (columns []Filler, err error) {
	defer Recover(&err)
	if int(batch.NumCols()) != t.schema.NumFields() {
		return nil, fmt.Errorf("a batch has %d columns, but the schema has %d", batch.NumCols(), t.schema.NumFields())
	}
	for i, column := range batch.Columns() {
		want, got := t.schema.Field(i), batch.Schema().Field(i)
		if batch.Schema() != t.schema && (got.Name != want.Name || !arrow.TypeEqual(value.Plain(column.DataType()), value.Plain(want.Type))) {
			return nil, fmt.Errorf("a batch has column %q of type %s where the schema has %q of type %s", got.Name, column.DataType(), want.Name, want.Type)
		}
		columns = append(columns, t.format(column.Data()))
	}
	return columns, nil
}

type stream struct {
	table
	next func() (arrow.RecordBatch, error)
	used bool
}

func (s *stream) Scan(context.Context, bool) (feed.Scan, error) {
	if s.used {
		return nil, s.fault(errors.New("it can be read only once"))
	}
	s.used = true
	return &scan{table: &s.table, next: s.next}, nil
}

// scan slices batches into pieces.
type scan struct {
	*table
	next   func() (arrow.RecordBatch, error)
	origin feed.Origin

	batch       arrow.RecordBatch
	first, done int64 // the rows before batch, and those of it that are claimed
	ended       bool
	workers     []*worker
}

func (s *scan) Worker() feed.Worker {
	w := &worker{scan: s, Name: s.name, Schema: s.schema}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workers = append(s.workers, w)
	return w
}

func (s *scan) Finish(err error) error {
	for _, w := range s.workers {
		w.release()
	}
	return err
}

type worker struct {
	scan *scan
	Interleaver
	group    Group
	held     arrow.RecordBatch
	from, to int
}

func (w *worker) release() {
	if w.held != nil {
		w.held.Release()
		w.held = nil
	}
}

func (w *worker) Claim(ctx context.Context) error {
	s := w.scan
	for s.batch == nil || s.done == s.batch.NumRows() {
		if s.ended {
			return io.EOF
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		batch, err := s.next()
		s.batch, s.first, s.done = batch, s.first+s.done, 0
		if err != nil {
			s.batch, s.ended = nil, true
			return err
		}
		if s.origin == nil {
			s.age()
		}
	}
	w.release()
	w.held = s.batch
	w.held.Retain()
	w.from = int(s.done)
	s.done = min(s.done+pieceCells/max(s.batch.NumCols(), 1)+1, s.batch.NumRows())
	w.to, w.group = int(s.done), Group{First: s.first, Origin: s.origin}
	return nil
}

func (w *worker) Read(_ context.Context, emit func(*feed.Block) error) (err error) {
	w.group.Columns, err = w.scan.fillers(w.held)
	if err != nil {
		return w.scan.fault(err)
	}
	return w.Emit(w.group, w.from, w.to, emit)
}
