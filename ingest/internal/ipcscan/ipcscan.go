// Package ipcscan reads Arrow IPC files and streams.
package ipcscan

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	_ "github.com/apache/arrow-go/v18/arrow/extensions" // so that a UUID is one, whatever else the program links
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/feed"
)

const (
	// magic starts the file format, and without its padding ends it.
	magic = "ARROW1\x00\x00"
	// maxBatchSize bounds one record batch, which is read whole.
	maxBatchSize = 16 << 30
)

var errCutOff = errors.New("it ends without Arrow's end marker; it may be cut off")

// Open reads the schema of a file or a stream.
func Open(name string, r io.Reader) (feed.Source, error) {
	s := &stream{in: bufio.NewReader(r)}
	fault := func(err error) error { return &feed.InputError{Place: name, Err: err} }
	if err := s.open(); err != nil {
		return nil, fault(err)
	}
	return columnar.Stream(name, s.batches.Schema(), func() (arrow.RecordBatch, error) {
		if s.batches.Next() {
			return s.batches.RecordBatch(), nil
		}
		if err := s.finish(); err != nil {
			return nil, fault(err)
		}
		return nil, io.EOF
	})
}

type stream struct {
	in      *bufio.Reader
	isFile  bool
	batches *ipc.Reader
	// failed is the error of a read. Arrow's reader takes any EOF for the marker.
	failed error
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.in.Read(p)
	if s.failed = err; err == io.EOF {
		s.failed = errCutOff
	}
	if n == len(p) {
		s.failed = nil
	}
	return n, s.failed
}

func (s *stream) open() (err error) {
	head, _ := s.in.Peek(len(magic)) // an error comes again with the next read
	if bytes.HasPrefix(head, []byte("FEA1")) {
		return errors.New("it is Feather version 1, which is not supported; write it as version 2")
	}
	if s.isFile = string(head) == magic; s.isFile {
		for string(head) == magic || string(head) == "\x00\x00\x00\x00\x00\x00\x00\x00" {
			_, _ = s.in.Discard(len(head))
			head, _ = s.in.Peek(len(magic))
		}
	}
	s.batches, err = ipc.NewReader(s, ipc.WithBodySizeLimit(maxBatchSize))
	return s.explain(err)
}

func (s *stream) explain(err error) error {
	if s.failed != nil || err == nil {
		return s.failed
	}
	return fmt.Errorf("it is damaged, or is not Arrow: %s", err.Error())
}

// finish checks what follows the last batch: a file's footer, or nothing.
func (s *stream) finish() error {
	if err := s.explain(s.batches.Err()); err != nil {
		return err
	}
	rest, err := io.ReadAll(io.LimitReader(s.in, 64<<20))
	switch {
	case err != nil:
		return err
	case s.isFile && !bytes.HasSuffix(rest, []byte("ARROW1")):
		return errCutOff
	case !s.isFile && len(rest) > 0:
		return errors.New("more data follows its end marker; give each stream as a file of its own")
	}
	return nil
}
