//go:build 386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64

// Package shard holds keys and their digests, split by the first bits of each
// key's hash into shards that fit a core's cache.
//
// Entries are stored and spilled as they lie in memory, so the package builds
// only for little-endian machines.
package shard

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Bits is the number of leading bits of a key's hash that choose its shard.
type Bits uint8

// MaxBits keeps a worker's open chunks, one a shard, to 16 MiB.
const MaxBits Bits = 12

// Shards returns the number of shards.
func (b Bits) Shards() int { return 1 << b }

// Of returns the shard of the key whose hash starts with hi.
func (b Bits) Of(hi uint64) int { return int(hi >> 32 >> ((32 - b) & 63)) }

// Sum is a 128-bit sum of row hashes.
type Sum struct{ Lo, Hi uint64 }

// Plus returns s + t, wrapping around.
func (s Sum) Plus(t Sum) Sum {
	lo, carry := bits.Add64(s.Lo, t.Lo, 0)
	hi, _ := bits.Add64(s.Hi, t.Hi, carry)
	return Sum{lo, hi}
}

// Minus returns s - t, wrapping around.
func (s Sum) Minus(t Sum) Sum {
	lo, borrow := bits.Sub64(s.Lo, t.Lo, 0)
	hi, _ := bits.Sub64(s.Hi, t.Hi, borrow)
	return Sum{lo, hi}
}

// Times returns s × n, wrapping around.
func (s Sum) Times(n uint64) Sum {
	carry, lo := bits.Mul64(s.Lo, n)
	return Sum{lo, s.Hi*n + carry}
}

// Entry is a key, known by 96 bits of its hash, with the digest of some or all
// of its rows.
type Entry struct {
	Hi uint64
	Lo uint32
	// Count is the number of rows, up to MaxRows, plus Doubt if the key is in
	// doubt. A key whose Count is 0 is absent.
	Count uint32
	Sum   Sum
}

const (
	// EntrySize is the bytes of an Entry.
	EntrySize = 32
	// Doubt marks a key whose rows in the target are not known.
	Doubt = 1 << 31
	// MaxRows is where a key's count stops. Its digest goes on.
	MaxRows = Doubt - 1
)

// SameKey reports whether two entries are of one key.
func (e *Entry) SameKey(f *Entry) bool { return e.Hi == f.Hi && e.Lo == f.Lo }

// Rows returns the number of rows.
func (e *Entry) Rows() int64 { return int64(e.Count & MaxRows) }

// InDoubt reports whether the key differs from anything.
func (e *Entry) InDoubt() bool { return e.Count&Doubt != 0 }

// Add folds in more rows of the key. Neither entry may be in doubt.
func (e *Entry) Add(f *Entry) {
	e.Count = min(e.Count+f.Count, MaxRows)
	e.Sum = e.Sum.Plus(f.Sum)
}

// Append appends the entry's stored form.
func (e *Entry) Append(dst []byte) []byte { return append(dst, e.bytes()[:]...) }

// Read is the inverse of Append.
func (e *Entry) Read(b []byte) { *e.bytes() = [EntrySize]byte(b) }

func (e *Entry) bytes() *[EntrySize]byte { return (*[EntrySize]byte)(unsafe.Pointer(e)) }

// AppendSized appends b after its length.
func AppendSized(dst, b []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

// CutSized is the inverse of AppendSized.
func CutSized(src []byte) (b, rest []byte, ok bool) {
	size, n := binary.Uvarint(src)
	if n <= 0 || size > uint64(len(src)-n) {
		return nil, nil, false
	}
	end := n + int(size)
	return src[n:end:end], src[end:], true
}
