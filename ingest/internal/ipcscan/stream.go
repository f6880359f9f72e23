package ipcscan

import (
	"bufio"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// stream reads the stream format.
type stream struct {
	in      *bufio.Reader
	mem     limited
	batches *ipc.Reader

	message *ipc.Message
	failed  error // of Message, which Arrow's reader would reword
}

func openStream(r io.Reader, mem limited) (_ *stream, err error) {
	s := &stream{in: bufio.NewReader(r), mem: mem}
	head, _ := s.in.Peek(len("FEA1")) // an error comes again with the next read
	if string(head) == "FEA1" {
		return nil, errors.New("it is Feather version 1, which is not supported; write it as version 2")
	}
	s.batches, err = ipc.NewReaderFromMessageReader(s, ipc.WithAllocator(mem))
	return s, s.explain(err)
}

// Message, Retain and Release implement ipc.MessageReader. The library's own
// takes a stream that is cut between two messages for a whole one.
func (s *stream) Message() (*ipc.Message, error) {
	s.Release()
	meta, size, err := readMetadata(s.in)
	s.failed = err
	if meta == nil {
		return nil, io.EOF
	}
	body := memory.NewBufferWithAllocator(s.mem.Allocate(int(size)), s.mem)
	defer body.Release()
	s.failed = readFull(s.in, body.Bytes())
	if s.failed != nil {
		return nil, io.EOF
	}
	s.message = ipc.NewMessage(memory.NewBufferBytes(meta), body)
	return s.message, nil
}

func (s *stream) Retain() {}

func (s *stream) Release() {
	if s.message != nil {
		s.message.Release()
		s.message = nil
	}
}

func (s *stream) explain(err error) error {
	if s.failed != nil || err == nil {
		return s.failed
	}
	return damaged(err)
}

func (s *stream) Schema() *arrow.Schema { return s.batches.Schema() }

func (s *stream) next() (arrow.RecordBatch, error) {
	if s.batches.Next() {
		return s.batches.RecordBatch(), nil
	}
	if err := s.explain(s.batches.Err()); err != nil {
		return nil, err
	}
	_, err := s.in.ReadByte()
	if err == nil {
		return nil, errors.New("more data follows its end marker; give each stream as a file of its own")
	} else if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return nil, err
}
