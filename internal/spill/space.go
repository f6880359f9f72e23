// Package spill holds what a run collects: in memory while a budget lasts, and
// after that in temporary files that have no name.
package spill

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/keydiff/keydiff/internal/tempfile"
)

// slabSize is that of a huge page.
const slabSize = 2 << 20

// Space is a budget of memory and a folder for the rest. It is safe for
// concurrent use. Its memory is outside the Go heap, so that the collector
// neither scans it nor lets garbage grow in proportion to it.
type Space struct {
	dir  string
	left atomic.Int64

	mu     sync.Mutex
	mapped [][]byte
	files  []*os.File
}

// NewSpace returns a space that must be closed. An empty dir is os.TempDir.
func NewSpace(dir string, budget int64) *Space {
	if dir == "" {
		dir = os.TempDir()
	}
	s := &Space{dir: dir}
	s.left.Store(budget)
	return s
}

// Close frees all that was stored in the space. It may be called again.
func (s *Space) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.mapped {
		unmap(m)
	}
	for _, f := range s.files {
		f.Close()
	}
	s.mapped, s.files = nil, nil
}

// Alloc returns zeroed memory that lasts until Close, whatever the budget. All
// but its first small bytes are in huge pages, which are quicker to fill but are
// cleared whole at the first touch.
func (s *Space) Alloc(size, small int) ([]byte, error) {
	whole, usable, err := mapMemory(size, min(small, size))
	if err != nil {
		return nil, fmt.Errorf("out of memory (%w); pass a lower --memory", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mapped = append(s.mapped, whole)
	return usable, nil
}

// slab returns nil once the budget is spent. A first slab may stay nearly empty.
func (s *Space) slab(first bool) ([]byte, error) {
	if s.left.Load() < slabSize || s.left.Add(-slabSize) < 0 {
		return nil, nil
	}
	if first {
		return s.Alloc(slabSize, slabSize)
	}
	return s.Alloc(slabSize, 0)
}

func (s *Space) createFile() (*os.File, error) {
	f, err := tempfile.Create(s.dir)
	if err != nil {
		return nil, s.fault(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, f)
	return f, nil
}

func (s *Space) fault(err error) error {
	if path, ok := errors.AsType[*os.PathError](err); ok {
		err = path.Err
	}
	return fmt.Errorf("temporary files in %s: %w; make room there, or name another folder with --temp-dir", s.dir, err)
}

// Bytes returns the memory of values that hold no pointers.
func Bytes[T any](values []T) []byte {
	var one T
	size := int(unsafe.Sizeof(one))
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), cap(values)*size)[:len(values)*size]
}

// Values is the inverse of Bytes. The memory must be aligned for T.
func Values[T any](memory []byte) []T {
	var one T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/int(unsafe.Sizeof(one)))
}

// Resize returns n values of no particular content, in buf if it has room.
func Resize[T any](buf []T, n int) []T {
	if cap(buf) < n {
		return make([]T, n, n+n/8)
	}
	return buf[:n]
}
