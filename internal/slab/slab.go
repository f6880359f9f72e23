// Package slab holds many short byte strings without an allocation for each.
package slab

import "bytes"

const size = 128 << 10

// Arena copies bytes into slabs, which it keeps from one Reset to the next. The
// zero value is empty.
type Arena struct {
	slabs [][]byte
	used  int // of slabs
	free  []byte
}

// Reset gives up the copies, and keeps the memory.
func (a *Arena) Reset() { a.used, a.free = 0, nil }

// Hold returns a copy of b that lasts until Reset.
func (a *Arena) Hold(b []byte) []byte {
	if len(b) > size/4 {
		return bytes.Clone(b)
	}
	if len(b) > len(a.free) {
		if a.used == len(a.slabs) {
			a.slabs = append(a.slabs, make([]byte, size))
		}
		a.free, a.used = a.slabs[a.used], a.used+1
	}
	n := copy(a.free, b)
	b, a.free = a.free[:n:n], a.free[n:]
	return b
}
