package exec

import (
	"bufio"
	"io"
	"os"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/tempfile"
	"github.com/keydiff/keydiff/row"
)

// stage is a private file of JSON Lines that becomes a command's input.
type stage struct {
	file *os.File
	w    *bufio.Writer
}

func newStage(dir string) (*stage, error) {
	f, err := tempfile.Create(dir)
	if err != nil {
		return nil, err
	}
	return &stage{file: f, w: bufio.NewWriterSize(f, 128<<10)}, nil
}

func (s *stage) add(encoder *row.JSONEncoder, batch *engine.Batch) error {
	var head, line []byte
	changes, left := batch.Changes, 0
	for _, r := range batch.Rows() {
		if left == 0 { // a deleted key has one line, though it has no rows
			head = appendHead(head[:0], &changes[0])
			changes, left = changes[1:], max(1, len(changes[0].Rows))
		}
		left--
		line = append(encoder.AppendMembers(append(line[:0], head...), r), '}', '\n')
		if _, err := s.w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

// appendHead appends the start of each line of a key.
func appendHead(dst []byte, c *engine.Change) []byte {
	dst = append(append(dst, `{"`+engine.OpColumn+`":"`...), c.Op.String()...)
	dst = append(dst, `","`+DigestField+`":`...)
	if c.Op == engine.Deleted {
		return append(dst, "null"...)
	}
	dst, _ = c.Digest.AppendText(append(dst, '"'))
	return append(dst, '"')
}

func (s *stage) rewind() (*os.File, error) {
	if err := s.w.Flush(); err != nil {
		return nil, err
	}
	_, err := s.file.Seek(0, io.SeekStart)
	return s.file, err
}

func (s *stage) close() error { return s.file.Close() }
