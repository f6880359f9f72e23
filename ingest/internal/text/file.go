package text

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/feed"
)

// File reads the rows of f from start to end. The caller closes f once
// no more rows will be fetched.
func File(in Input, f *os.File, start, end int64) (feed.Source, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if in.Unchanged == nil {
		in.Unchanged = func() error { return Unchanged(f, info) }
	}
	return &file{in: in, f: f, start: start, end: end}, nil
}

type file struct {
	in         Input
	f          *os.File
	start, end int64
	fetchers   sync.Pool
}

func (f *file) Name() string { return f.in.Name }

func (f *file) Schema() *arrow.Schema { return f.in.Schema }

func (f *file) Size() int64 { return f.end - f.start }

func (f *file) Scan(_ context.Context, exact bool) (feed.Scan, error) {
	if exact || f.Size() <= int64(f.in.blockSize()) {
		in := f.in
		in.BlockSize = int(min(int64(in.blockSize()), max(f.Size(), 0)+1))
		return &stream{in: in, r: io.NewSectionReader(f.f, f.start, f.Size()), origin: f, offset: f.start}, nil
	}
	return &segments{file: f, next: f.start}, nil
}

// Unchanged returns fault.ErrSourceChanged if f is no longer as it was before.
func Unchanged(f *os.File, before os.FileInfo) error {
	now, err := f.Stat()
	if err == nil && (now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime())) {
		return fault.ErrSourceChanged
	}
	return err
}

func (f *file) changed() error {
	return &fault.InputError{Place: f.in.Name, Err: fault.ErrSourceChanged}
}

// appendAt appends n bytes from offset at to buf.
func (f *file) appendAt(buf []byte, at int64, n int) ([]byte, error) {
	buf = slices.Grow(buf, n)[:len(buf)+n]
	_, err := f.f.ReadAt(buf[len(buf)-n:], at)
	if errors.Is(err, io.EOF) {
		err = f.changed()
	}
	return buf, err
}

type fetcher struct {
	parser Parser
	text   []byte
}

func (f *file) Fetch(spans []feed.Span, b *feed.Block) error {
	t, ok := f.fetchers.Get().(*fetcher)
	if !ok {
		t = &fetcher{parser: f.in.NewParser()}
	}
	defer f.fetchers.Put(t)
	var err error
	t.text, err = feed.ReadSpans(t.text[:0], f.f, spans)
	if err == nil {
		_, err = parse(t.parser, b, t.text, true)
	}
	if _, syntax := errors.AsType[*SyntaxError](err); syntax || errors.Is(err, io.EOF) {
		return f.changed()
	}
	return err
}
