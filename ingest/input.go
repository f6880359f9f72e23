package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/tempfile"
)

// headSize is how much is read first, to find the format and the header.
const headSize = 64 << 10

const stdinName = "standard input"

// input is the bytes of one file or pipe, seen through any decompression and
// decoding.
type input struct {
	name string
	// The bytes are head and then r.
	head  []byte
	r     io.Reader
	ended bool
	// file, unless nil, holds the same bytes from offset to end.
	file        *os.File
	offset, end int64
	// once is set if the rows come from a member that can be read only once.
	once bool
	// line is how many lines come before the bytes.
	line int64
	// size is that of the file underneath, of which taken bytes have been read.
	size  int64
	taken atomic.Int64
	// unchanged, unless nil, checks that file against what it was when opened.
	unchanged func() error
	closers   []func()
}

func pipeInput(ctx context.Context, name string, r io.Reader) *input {
	in := &input{name: name}
	if f, ok := r.(*os.File); ok {
		widenPipe(f)
	}
	in.r = in.readAhead(ctx, r, nil)
	return in
}

// fileInput takes over f.
func fileInput(ctx context.Context, f *os.File) (*input, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	var in *input
	if info.Mode().IsRegular() {
		in = &input{name: f.Name(), file: f, size: info.Size(), end: info.Size()}
		in.r = counter{f, &in.taken}
		in.unchanged = func() error { return text.Unchanged(f, info) }
	} else {
		in = pipeInput(ctx, f.Name(), f)
	}
	in.onClose(func() { f.Close() })
	return in, nil
}

func (in *input) onClose(f func()) { in.closers = append(in.closers, f) }

func (in *input) close() {
	for _, f := range slices.Backward(in.closers) {
		f()
	}
	in.closers = nil
}

// counter counts the bytes that are read.
type counter struct {
	r     io.Reader
	count *atomic.Int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.count.Add(int64(n))
	return n, err
}

// peek returns the next n bytes or more, or all that there are.
func (in *input) peek(n int) (head []byte, all bool, err error) {
	if want := n - len(in.head); want > 0 && !in.ended {
		buf := bytes.NewBuffer(slices.Grow(in.head, want+bytes.MinRead))
		got, err := buf.ReadFrom(io.LimitReader(in.r, int64(want)))
		if err != nil {
			return nil, false, err
		}
		in.head, in.ended = buf.Bytes(), got < int64(want)
	}
	return in.head, in.ended, nil
}

// skip drops n bytes that peek has returned.
func (in *input) skip(n int) {
	in.head = in.head[n:]
	in.offset += int64(n)
}

// rest returns the bytes not skipped. It uses the input up.
func (in *input) rest() io.Reader {
	if in.ended {
		return bytes.NewReader(in.head)
	}
	return io.MultiReader(bytes.NewReader(in.head), in.r)
}

// replace makes r, which reads from rest, the input's bytes.
func (in *input) replace(r io.Reader) {
	in.head, in.r, in.ended, in.file, in.offset = nil, r, false, nil, 0
}

// rows reads the bytes not skipped as rows.
func (in *input) rows(t text.Input) (feed.Source, error) {
	t.Name, t.Unchanged = in.name, in.unchanged
	t.Line += in.line
	if in.file != nil {
		return text.File(t, in.file, in.offset, in.end)
	}
	if in.size > 0 {
		t.Size, t.Position = in.size, in.taken.Load
	}
	return text.Stream(t, in.rest()), nil
}

// window makes a range of the file the input's bytes.
func (in *input) window(from, to int64) {
	in.head, in.ended, in.offset, in.end = nil, false, from, to
	in.r = counter{io.NewSectionReader(in.file, from, to-from), &in.taken}
}

// keep makes sure that file is set, by copying the bytes to dir if need be.
func (in *input) keep(dir string) error {
	if in.file != nil {
		return nil
	}
	return in.keepWhole(dir)
}

// readThrough is keep that also passes the bytes to read, which must take them all or fail.
func (in *input) readThrough(dir string, read func(io.Reader) error) error {
	if in.file != nil {
		return read(io.NewSectionReader(in.file, in.offset, in.end-in.offset))
	}
	return in.copyTo(dir, func(w io.Writer, r io.Reader) error { return read(io.TeeReader(r, w)) })
}

// isWhole reports whether the bytes are all that a file holds.
func (in *input) isWhole() bool { return in.file != nil && in.offset == 0 && in.end == in.size }

// keepWhole is keep for a format that needs a file of its own.
func (in *input) keepWhole(dir string) error {
	if in.isWhole() {
		return nil
	}
	return in.copyTo(dir, func(w io.Writer, r io.Reader) error {
		_, err := io.Copy(w, r)
		return err
	})
}

// copyTo makes the input a private file in dir, which fill writes from the bytes.
func (in *input) copyTo(dir string, fill func(io.Writer, io.Reader) error) error {
	f, err := tempfile.Create(dir)
	if err != nil {
		return err
	}
	in.onClose(func() { f.Close() })
	w := bufio.NewWriterSize(struct{ io.Writer }{f}, chunkSize)
	err = cmp.Or(fill(w, in.rest()), w.Flush())
	if in.unchanged != nil {
		err, in.unchanged = cmp.Or(in.unchanged(), err), nil
	}
	if err != nil {
		return err
	}
	in.file = f
	in.size, err = f.Seek(0, io.SeekCurrent)
	in.window(0, in.size)
	return err
}

// place names a line of the bytes, counting from 1.
func (in *input) place(line int64) string { return fmt.Sprintf("%s line %d", in.name, in.line+line) }
