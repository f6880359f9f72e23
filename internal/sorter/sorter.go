// Package sorter sorts records that many workers write, in bounded memory.
package sorter

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/keydiff/keydiff/internal/prefetch"
	"github.com/keydiff/keydiff/internal/spill"
)

// A record is the size of its key and that of its value, 4 bytes each, and then
// the two. Keys are distinct, and are compared as bytes.
const headerSize = 8

func recordSize(record []byte) int {
	return headerSize + int(binary.LittleEndian.Uint32(record)) + int(binary.LittleEndian.Uint32(record[4:]))
}

func keyOf(record []byte) []byte {
	return record[headerSize:][:binary.LittleEndian.Uint32(record)]
}

// prefixOf returns the first 8 bytes of a key, which decide most comparisons.
func prefixOf(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var word [8]byte
	copy(word[:], key)
	return binary.BigEndian.Uint64(word[:])
}

// Sorter holds sorted runs of records.
type Sorter struct {
	space *spill.Space
	// runSize is the memory of one writer, and of one reader.
	runSize int

	mu      sync.Mutex
	held    []*Writer
	spilled []spill.Extent
}

// New returns an empty sorter whose writers each hold up to runSize bytes.
func New(space *spill.Space, runSize int) *Sorter {
	return &Sorter{space: space, runSize: runSize}
}

// Writer adds records from one goroutine, and must be flushed.
type Writer struct {
	*Sorter
	data    []byte
	refs    []ref
	scratch []ref
	log     *spill.Log
}

// ref is a record in a writer's data, with 8 bytes of its key.
type ref struct {
	prefix uint64
	at     int
}

// Writer returns a new writer.
func (s *Sorter) Writer() *Writer { return &Writer{Sorter: s, log: s.space.NewFileLog()} }

// Add copies a record whose value is head followed by tail.
func (w *Writer) Add(key, head, tail []byte) (err error) {
	const refBytes = 2 * 16 // a ref, and its copy during a sort
	size := headerSize + len(key) + len(head) + len(tail)
	if w.data == nil {
		// The first pages stay small, for the many runs that need no more.
		w.data, err = w.space.Alloc(w.runSize, 256<<10)
		if err != nil {
			return err
		}
		w.data = w.data[:0]
	}
	if len(w.data)+size+refBytes*len(w.refs) > w.runSize {
		if err := w.spill(); err != nil {
			return err
		}
	}
	var header [headerSize]byte
	binary.LittleEndian.PutUint32(header[:], uint32(len(key)))
	binary.LittleEndian.PutUint32(header[4:], uint32(len(head)+len(tail)))
	if size > w.runSize {
		run, err := w.log.Put(slices.Clone(header[:]), key, head, tail)
		w.addRun(run)
		return err
	}
	w.refs = append(w.refs, ref{prefixOf(key), len(w.data)})
	w.data = append(append(append(append(w.data, header[:]...), key...), head...), tail...)
	return nil
}

func (w *Writer) record(r ref) []byte { return w.data[r.at:][:recordSize(w.data[r.at:])] }

// prefetch asks for a record that is soon to be read, since sorted records lie
// scattered.
func (w *Writer) prefetch(upcoming []ref) {
	const ahead, typical = 8, 320
	if len(upcoming) > ahead {
		at := upcoming[ahead].at
		prefetch.Bytes(w.data[at:min(at+typical, len(w.data))])
	}
}

func (w *Writer) spill() error {
	if len(w.refs) == 0 {
		return nil
	}
	w.sort()
	run := spill.Extent{Log: w.log, At: w.log.Size(), Size: int64(len(w.data))}
	for i, r := range w.refs {
		w.prefetch(w.refs[i:])
		if err := w.log.Append(w.record(r)); err != nil {
			return err
		}
	}
	w.addRun(run)
	w.data, w.refs = w.data[:0], w.refs[:0]
	return nil
}

func (s *Sorter) addRun(run spill.Extent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spilled = append(s.spilled, run)
}

// Flush makes the records visible to readers, and ends the writer's work.
func (w *Writer) Flush() {
	if len(w.refs) == 0 {
		return
	}
	w.sort()
	w.scratch = nil
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = append(w.held, w)
}

func (w *Writer) sort() {
	w.scratch = spill.Resize(w.scratch, len(w.refs))
	w.sortFrom(w.refs, 0)
}

// sortFrom sorts refs whose keys share their first depth bytes: by radix on the
// next 8, and then each set of ties in the same way.
func (w *Writer) sortFrom(refs []ref, depth int) {
	const fewest, deepest = 48, 256
	if len(refs) < fewest || depth > deepest {
		slices.SortFunc(refs, func(a, b ref) int { return bytes.Compare(keyOf(w.data[a.at:]), keyOf(w.data[b.at:])) })
		return
	}
	var differing uint64
	for i := range refs {
		if depth > 0 {
			key := keyOf(w.data[refs[i].at:])
			refs[i].prefix = prefixOf(key[min(depth, len(key)):])
		}
		differing |= refs[i].prefix ^ refs[0].prefix
	}
	from, to := refs, w.scratch[:len(refs)]
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) != 0 {
			radixPass(to, from, uint(shift))
			from, to = to, from
		}
	}
	copy(refs, from)
	for len(refs) > 1 {
		n := 1
		for n < len(refs) && refs[n].prefix == refs[0].prefix {
			n++
		}
		if n > 1 {
			w.sortFrom(refs[:n], depth+8)
		}
		refs = refs[n:]
	}
}

func radixPass(to, from []ref, shift uint) {
	var next [256]int
	for _, r := range from {
		next[byte(r.prefix>>(shift&63))]++
	}
	at := 0
	for i, n := range next {
		next[i], at = at, at+n
	}
	for _, r := range from {
		slot := &next[byte(r.prefix>>(shift&63))]
		to[*slot] = r
		*slot++
	}
}
