package sorter

import (
	"bytes"
	"context"
	"math/bits"

	"github.com/keydiff/keydiff/internal/prefetch"
	"github.com/keydiff/keydiff/internal/spill"
)

// A reader's buffer for a spilled run is between these sizes.
const minBuffer, maxBuffer = 16 << 10, 128 << 10

// Settle merges spilled runs until one reader can buffer them all. It is called
// once every writer has been flushed, and before Read.
func (s *Sorter) Settle(ctx context.Context) error {
	for most := max(s.runSize/minBuffer, 2); len(s.spilled) > most; {
		n := min(most, len(s.spilled)-most+1)
		r, log := s.merge(nil, s.spilled[:n]), s.space.NewFileLog()
		for r.Next() {
			if err := log.Append(r.heap[0].record); err != nil {
				return err
			}
		}
		if r.err != nil {
			return r.err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		s.spilled = append(s.spilled[n:], spill.Extent{Log: log, Size: log.Size()})
	}
	return nil
}

// Reader yields records in order of key.
type Reader struct {
	// heap has the runs that are not exhausted, that with the least key first.
	heap    []head
	started bool
	err     error
}

// head is a run with the prefix of its current key.
type head struct {
	prefix uint64
	*cursor
}

// cursor is a position in a run, which is a writer's refs or an extent.
type cursor struct {
	key, record []byte

	writer *Writer
	refs   []ref

	unread   spill.Extent
	buffer   []byte
	buffered []byte
}

// Read starts a pass over the records. There may be any number.
func (s *Sorter) Read() *Reader { return s.merge(s.held, s.spilled) }

func (s *Sorter) merge(held []*Writer, spilled []spill.Extent) *Reader {
	r := &Reader{}
	for _, w := range held {
		r.heap = append(r.heap, head{cursor: &cursor{writer: w, refs: w.refs}})
	}
	for _, run := range spilled {
		size := min(max(s.runSize/len(spilled), minBuffer), maxBuffer)
		r.heap = append(r.heap, head{cursor: &cursor{unread: run, buffer: make([]byte, size)}})
	}
	return r
}

// Next moves to the next record, and reports whether there is one.
func (r *Reader) Next() bool {
	switch {
	case r.err != nil || len(r.heap) == 0:
		return false
	case !r.started:
		r.started = true
		for i := len(r.heap) - 1; i >= 0 && r.err == nil; i-- {
			_, r.err = r.heap[i].advance() // no run is empty
			r.sink(i)
		}
		return r.err == nil
	}
	var more bool
	more, r.err = r.heap[0].advance()
	if !more {
		last := len(r.heap) - 1
		r.heap[0], r.heap = r.heap[last], r.heap[:last]
	}
	r.sink(0)
	return r.err == nil && len(r.heap) > 0
}

// Record returns the current record, which is valid until Next.
func (r *Reader) Record() (key, value []byte) {
	c := r.heap[0]
	return c.key, c.record[headerSize+len(c.key):]
}

// Err returns the error that ended the pass, if any.
func (r *Reader) Err() error { return r.err }

func (r *Reader) sink(i int) {
	h := r.heap
	if i >= len(h) {
		return
	}
	sinking := h[i]
	for child := 2*i + 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) {
			child += h[child+1].below(h[child])
		}
		if h[child].below(sinking) == 0 {
			break
		}
		h[i] = h[child]
	}
	h[i] = sinking
}

// below returns 1 if h's key is less than other's, and else 0. Which it is cannot
// be predicted, so it is a number and not a branch.
func (h head) below(other head) int {
	if h.prefix == other.prefix {
		return max(bytes.Compare(other.key, h.key), 0)
	}
	_, borrow := bits.Sub64(h.prefix, other.prefix, 0)
	return int(borrow)
}

func (h *head) advance() (more bool, err error) {
	switch {
	case len(h.refs) > 0:
		h.writer.prefetch(h.refs)
		h.record, h.refs = h.writer.record(h.refs[0]), h.refs[1:]
	case len(h.buffered) == 0 && h.unread.Size == 0:
		return false, nil
	default:
		if err := h.fill(headerSize); err != nil {
			return false, err
		}
		size := recordSize(h.buffered)
		if err := h.fill(size); err != nil {
			return false, err
		}
		h.record, h.buffered = h.buffered[:size], h.buffered[size:]
		prefetch.Bytes(h.buffered[:min(size, len(h.buffered))])
	}
	h.key = keyOf(h.record)
	h.prefix = prefixOf(h.key)
	return true, nil
}

// fill buffers at least n bytes.
func (c *cursor) fill(n int) error {
	if len(c.buffered) >= n {
		return nil
	}
	buffer := c.buffer
	if n > len(buffer) {
		buffer = make([]byte, n)
	}
	kept := copy(buffer, c.buffered)
	size := min(int64(len(buffer)-kept), c.unread.Size)
	c.buffered = buffer[:kept+int(size)]
	_, err := c.unread.Log.ReadAt(c.buffered[kept:], c.unread.At)
	c.unread.At, c.unread.Size = c.unread.At+size, c.unread.Size-size
	return err
}
