package ingest

import (
	"bytes"
	"fmt"
	"io"

	"github.com/keydiff/keydiff/internal/feed"
)

// skipLines leaves out those that the options name, at both ends.
func (s settings) skipLines(in *input) error {
	s.use(optionSkip | optionSkipFooter)
	if s.SkipFooter > 0 {
		if err := in.keep(s.TempDir); err != nil {
			return err
		}
		end, err := in.startOfLastLines(s.SkipFooter)
		if err != nil {
			return err
		}
		in.window(in.offset, end)
	}
	for in.line < int64(s.Skip) {
		head, all, err := in.peek(2)
		if err == nil && len(head) < 2 || !all && !bytes.ContainsAny(head[:len(head)-1], "\r\n") {
			head, all, err = in.peek(headSize)
		}
		switch end := bytes.IndexAny(head, "\r\n"); {
		case err != nil:
			return err
		case end < 0 && all:
			return fmt.Errorf("it has no more than the %d lines that --skip leaves out", s.Skip)
		case end < 0, end == len(head)-1 && !all: // the line, or its CRLF, goes on
			in.skip(len(head) - 1)
		default:
			if bytes.HasPrefix(head[end:], []byte("\r\n")) {
				end++
			}
			in.skip(end + 1)
			in.line++
		}
	}
	return nil
}

// tail returns up to the last n bytes of an input that is in a file.
func (in *input) tail(n int64) ([]byte, error) {
	text := make([]byte, min(n, in.end-in.offset))
	_, err := in.file.ReadAt(text, in.end-int64(len(text)))
	return text, err
}

// startOfLastLines returns where the last n lines of a file start. Blank lines at its very
// end do not count.
func (in *input) startOfLastLines(n int) (int64, error) {
	const most = 64 << 20
	for size := int64(headSize); size <= most; size *= 4 {
		text, err := in.tail(size)
		if err != nil {
			return 0, err
		}
		rest, left := bytes.TrimRight(text, " \t\r\n\x1a"), n
		for end := bytes.LastIndexAny(rest, "\r\n"); end > 0; end = bytes.LastIndexAny(rest, "\r\n") {
			left--
			if left == 0 {
				return in.end - int64(len(text)-end-1), nil
			}
			if rest[end] == '\n' && rest[end-1] == '\r' {
				end--
			}
			rest = rest[:end]
		}
		if int64(len(text)) < size {
			return 0, fmt.Errorf("it has no more than the %d lines that --skip-footer leaves out", n)
		}
	}
	return 0, fmt.Errorf("the lines that --skip-footer leaves out pass the limit of %d MiB", most>>20)
}

// watchEnd notes whether the last line has a line break, as soon as that is known.
func (s settings) watchEnd(in *input) error {
	ended := func(last []byte) {
		s.note(func(t *feed.Traits) {
			t.Lines = true
			if len(last) > 0 && !bytes.ContainsAny(last[len(last)-1:], "\r\n") && (t.Unterminated == "" || in.name < t.Unterminated) {
				t.Unterminated = in.name
			}
		})
	}
	switch {
	case in.file != nil:
		last, err := in.tail(1)
		ended(last)
		return err
	case in.ended:
		ended(in.head)
	default:
		in.r = &endWatcher{Reader: in.r, last: [1]byte(in.head[len(in.head)-1:]), ended: ended}
	}
	return nil
}

// endWatcher passes ended the last byte that it reads.
type endWatcher struct {
	io.Reader
	last  [1]byte
	ended func(last []byte)
}

func (w *endWatcher) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n > 0 {
		w.last[0] = p[n-1]
	}
	if err == io.EOF {
		w.ended(w.last[:])
	}
	return n, err
}
