package text

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

// ErrCutOff is what io.ErrUnexpectedEOF means to a user.
var ErrCutOff = errors.New("the data ends early; the file is cut off")

// Stream reads rows from r, once. Workers take turns to read a block and find
// its last whole row, so nothing is guessed and every fault has its line.
func Stream(in Input, r io.Reader) feed.Source { return &stream{in: in, r: r} }

type stream struct {
	in     Input
	r      io.Reader
	origin *file // nil unless r is a file's rows from offset on
	offset int64

	kept  []byte // the start of an unfinished row
	lines lineCount
	ended bool

	position int64 // the last of Input.Position
}

func (s *stream) Name() string { return s.in.Name }

// Size is 0 if it is not known.
func (s *stream) Size() int64 { return s.in.Size }

func (s *stream) Schema() *arrow.Schema { return s.in.Schema }

func (s *stream) Scan(context.Context, bool) (feed.Scan, error) {
	if s.ended {
		return nil, &fault.InputError{Place: s.in.Name, Err: errors.New("it has been read already, and can be read only once")}
	}
	return s, nil
}

func (s *stream) Worker() feed.Worker { return &streamWorker{stream: s} }

func (s *stream) Finish(err error) error {
	s.ended = true
	return s.in.verdict(err)
}

type streamWorker struct {
	*stream
	parser Parser
	block  feed.Block
	// text holds the claimed rows, which start on the line after before.
	text   []byte
	before lineCount
	parsed bool
}

func (w *streamWorker) Claim(context.Context) error {
	if w.ended {
		return io.EOF
	}
	if w.parser == nil {
		w.parser = w.in.NewParser()
		w.block.Place = w.placeOfRow
	}
	w.text, w.before = append(w.text[:0], w.kept...), w.lines
	n := 0
	for n == 0 && !w.ended {
		err := w.fill(w.in.readSize(len(w.text)))
		if err == nil {
			n, err = w.cut()
		}
		if err != nil {
			w.ended = true
			return err
		}
	}
	w.kept = append(w.kept[:0], w.text[n:]...)
	w.text = w.text[:n]
	w.lines = w.lines.after(w.text)
	w.block.Base, w.block.Progress = w.offset, int64(n)
	w.offset += int64(n)
	if w.in.Position != nil {
		now := w.in.Position()
		w.block.Progress, w.position = now-w.position, now
	}
	return nil
}

// fill reads until text has size bytes or the input ends.
func (w *streamWorker) fill(size int) error {
	w.text = slices.Grow(w.text, size-len(w.text))
	for len(w.text) < size && !w.ended {
		n, err := w.r.Read(w.text[len(w.text):size])
		w.text = w.text[:len(w.text)+n]
		switch {
		case err == io.EOF:
			w.ended = true
		case errors.Is(err, io.ErrUnexpectedEOF):
			return &fault.InputError{Place: w.in.place(w.before.after(w.text)), Err: ErrCutOff}
		case err != nil:
			return &fault.InputError{Place: w.in.Name, Err: err}
		}
	}
	return nil
}

// cut returns the length of text's whole rows, parsing them only if it must.
func (w *streamWorker) cut() (int, error) {
	if c, ok := w.parser.(Cutter); ok && !w.ended && len(w.text) <= row.MaxSize {
		w.parsed = false
		return max(c.Cut(w.text), 0), nil
	}
	w.parsed = true
	return w.parse(w.ended)
}

func (w *streamWorker) parse(last bool) (int, error) {
	n, err := parse(w.parser, &w.block, w.text, last)
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		err = &fault.InputError{Place: w.in.place(w.before.after(w.text[:syntax.Offset])), Err: syntax.Err}
	}
	return n, err
}

func (w *streamWorker) Read(_ context.Context, emit func(*feed.Block) error) error {
	if !w.parsed {
		if _, err := w.parse(true); err != nil {
			return err
		}
	}
	if w.origin != nil {
		w.block.Origin = w.origin
	}
	return emit(&w.block)
}

func (w *streamWorker) placeOfRow(i int) string {
	rest := bytes.TrimLeft(w.text[w.block.Marks[i]:], "\r\n")
	return w.in.place(w.before.after(w.text[:len(w.text)-len(rest)]))
}
