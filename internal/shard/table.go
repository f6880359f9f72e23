package shard

import (
	"math/bits"

	"github.com/keydiff/keydiff/internal/spill"
)

// Table finds the entries of one shard by key. It keeps its memory from one
// shard to the next.
type Table struct {
	Entries []Entry
	// index is probed linearly, and holds 1 + a position in Entries, or 0. It is
	// at most half full.
	index []uint32
	bits  Bits
	shift uint8
}

// Reset empties the table, and readies it for about n keys of a shard.
func (t *Table) Reset(b Bits, n int) {
	t.bits, t.Entries = b, spill.Resize(t.Entries, n)[:0]
	t.clearIndex(n)
}

func (t *Table) clearIndex(n int) {
	size := bits.Len(uint(5*n/2 + 8))
	t.index, t.shift = spill.Resize(t.index, 1<<size), uint8(64-size)
	clear(t.index)
}

func (t *Table) home(hi uint64) int { return int(hi << (t.bits & 63) >> (t.shift & 63)) }

// slot returns where e's key is in the index, or where it would go.
func (t *Table) slot(e *Entry) *uint32 {
	for at := t.home(e.Hi); ; at = (at + 1) & (len(t.index) - 1) {
		if s := &t.index[at]; *s == 0 || t.Entries[*s-1].SameKey(e) {
			return s
		}
	}
}

// Find returns the position of e's key in Entries, or -1.
func (t *Table) Find(e *Entry) int { return int(*t.slot(e)) - 1 }

// Fold adds each entry's rows to those of its key.
func (t *Table) Fold(entries []Entry) {
	for i := range entries {
		e := &entries[i]
		if s := t.slot(e); *s != 0 {
			t.Entries[*s-1].Add(e)
		} else {
			t.insert(s, e)
		}
	}
}

func (t *Table) insert(slot *uint32, e *Entry) {
	t.Entries = append(t.Entries, *e)
	*slot = uint32(len(t.Entries))
	if 2*len(t.Entries) > len(t.index) {
		t.clearIndex(len(t.Entries))
		t.indexFrom(0)
	}
}

func (t *Table) indexFrom(first int) {
	for i := first; i < len(t.Entries); i++ {
		*t.slot(&t.Entries[i]) = uint32(i + 1)
	}
}

// indexSorted indexes Entries that are in order of hash. Each goes to its home
// or just after the one before, so nothing is probed.
func (t *Table) indexSorted() {
	t.clearIndex(len(t.Entries))
	index, at := t.index, -1
	for i := range t.Entries {
		at = max(at+1, t.home(t.Entries[i].Hi))
		if uint(at) >= uint(len(index)) {
			t.indexFrom(i)
			return
		}
		index[at] = uint32(i + 1)
	}
}
