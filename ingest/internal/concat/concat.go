// Package concat reads sources with the same columns one after another.
package concat

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/feed"
)

// Part is a Source that all workers share or, if that is nil, a stream that one
// worker opens, reads and closes. So several streams are read at once.
type Part struct {
	Source feed.Source
	Open   func(context.Context) (src feed.Source, closeIt func(), err error)
	Size   int64
}

// New returns the rows of parts. check, if not nil, has the last word on each scan.
func New(name string, schema *arrow.Schema, parts []Part, check func() error) feed.Source {
	return &source{name, schema, parts, check}
}

type source struct {
	name   string
	schema *arrow.Schema
	parts  []Part
	check  func() error
}

func (s *source) Name() string { return s.name }

func (s *source) Schema() *arrow.Schema { return s.schema }

func (s *source) Size() (size int64) {
	for _, p := range s.parts {
		size += p.Size
	}
	return size
}

func (s *source) Scan(_ context.Context, exact bool) (feed.Scan, error) {
	return &scan{source: s, exact: exact, scans: make([]feed.Scan, len(s.parts))}, nil
}

type scan struct {
	*source
	exact bool
	scans []feed.Scan
	next  int // the first part that may have unclaimed pieces
}

// partError is an error on its way to the Finish of its part.
type partError struct {
	part int
	error
}

func (e *partError) Unwrap() error { return e.error }

func (s *scan) Worker() feed.Worker { return &worker{scan: s, part: -1} }

func (s *scan) Finish(err error) error {
	failed := &partError{part: -1, error: err}
	if e, ok := errors.AsType[*partError](err); ok {
		failed = e
	}
	var verdict error
	for i, part := range s.scans {
		var own error
		if i == failed.part {
			own = failed.error
		}
		if part != nil {
			own = part.Finish(cmp.Or(own, stopped(err)))
		}
		if !errors.Is(own, errStopped) {
			verdict = cmp.Or(verdict, own)
		}
	}
	if s.check != nil {
		verdict = cmp.Or(s.check(), verdict)
	}
	return cmp.Or(verdict, failed.error)
}

// errStopped tells a part that it may not have been read to its end.
var errStopped = errors.New("the scan was stopped")

func stopped(err error) error {
	if err != nil {
		return errStopped
	}
	return nil
}

type worker struct {
	*scan
	part  int
	inner feed.Worker // nil if the piece is a whole stream
}

func (w *worker) Claim(ctx context.Context) (err error) {
	for ; w.next < len(w.parts); w.next++ {
		src := w.parts[w.next].Source
		if src == nil {
			w.part, w.inner = w.next, nil
			w.next++
			return nil
		}
		if w.scans[w.next] == nil {
			w.scans[w.next], err = src.Scan(ctx, w.exact)
			if err != nil {
				return err
			}
		}
		if w.part != w.next {
			w.part, w.inner = w.next, w.scans[w.next].Worker()
		}
		if err := w.inner.Claim(ctx); err != io.EOF { //nolint:errorlint // a wrapped EOF is a fault
			return w.blame(err)
		}
	}
	return io.EOF
}

func (w *worker) Read(ctx context.Context, emit func(*feed.Block) error) error {
	if w.inner != nil {
		return w.blame(w.inner.Read(ctx, emit))
	}
	src, closeIt, err := w.parts[w.part].Open(ctx)
	if err != nil {
		return w.blame(err)
	}
	defer closeIt()
	return w.blame(feed.Walk(ctx, src, emit))
}

func (w *worker) blame(err error) error {
	if err == nil {
		return nil
	}
	return &partError{w.part, err}
}
