package sparkstep

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/ingest"
)

// Serve does one step. in is a line of JSON and then the step's Arrow streams, and
// out gets an Arrow stream or nothing. A refusal names the module's arguments.
func Serve(ctx context.Context, name string, in io.Reader, out io.Writer) error {
	s := &streams{in: bufio.NewReader(in), out: out}
	defer s.release()
	line, err := s.in.ReadBytes('\n')
	if err != nil {
		return fmt.Errorf("reading the job: %w", err)
	}
	j, err := decodeJob(line)
	if err == nil {
		err = j.do(ctx, name, func() (engine.Source, error) { return s.next(ctx, j) }, s.emit)
	}
	if refusal, ok := errors.AsType[*fault.GuardError](err); ok {
		return &fault.GuardError{Reason: refusal.Reason, Remedy: argumentNames().Replace(refusal.Remedy)}
	}
	if err != nil || s.writer == nil {
		return err
	}
	return s.writer.Close()
}

// argumentNames replaces each flag that is one of the module's arguments.
func argumentNames() *strings.Replacer {
	var pairs []string
	for field := range reflect.TypeFor[options]().Fields() {
		name := field.Tag.Get("json")
		pairs = append(pairs, "--"+strings.ReplaceAll(name, "_", "-"), name)
	}
	return strings.NewReplacer(pairs...)
}

// streams gives a step its inputs and takes its output.
type streams struct {
	in     *bufio.Reader
	input  engine.Source
	out    io.Writer
	writer *ipc.Writer
}

func (s *streams) next(ctx context.Context, j job) (input engine.Source, err error) {
	for s.input != nil && s.input.Next() {
		s.input.RecordBatch() // a step may want only a stream's schema
	}
	s.release()
	if _, end := s.in.Peek(1); errors.Is(end, io.EOF) && j.File != "" {
		input, err = j.open(ctx, j.File)
	} else {
		input, err = ipc.NewReader(s.in)
	}
	if err != nil {
		return nil, err
	}
	s.input = input
	return input, nil
}

func (s *streams) release() {
	if s.input != nil {
		s.input.Release()
		s.input = nil
	}
}

func (s *streams) emit(batch arrow.RecordBatch) error {
	if s.writer == nil {
		s.writer = ipc.NewWriter(s.out, ipc.WithSchema(batch.Schema()))
	}
	return s.writer.Write(batch)
}

func (j job) open(ctx context.Context, file string) (engine.Source, error) {
	r := j.Reading
	return ingest.Open(ctx, file, ingest.Options{Key: r.Key, Format: r.Format, Delimiter: r.Delimiter, Encoding: r.Encoding, NoHeader: r.NoHeader,
		Quote: r.Quote, Escape: r.Escape, Skip: r.Skip, SkipFooter: r.SkipFooter, TempDir: j.Options.TempDir})
}
