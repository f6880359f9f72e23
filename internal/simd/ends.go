// Package simd says which vector instructions the CPU has, and searches bytes many
// at a time.
package simd

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

//go:generate go run -C ../../tools/asmgen . -kernel ends -pkg simd -out ../../internal/simd/ends_amd64.s

// end is row.End. That package imports this one.
const end = 0xFF

// Ends appends to dst the offset just past each cell of rows. If dst starts as
// {0}, cell i with its End is rows[dst[i]:dst[i+1]].
func Ends(dst []int32, rows []byte) []int32 {
	// A kernel may write a chunk's worth of positions past those that it finds.
	dst = slices.Grow(dst, bytes.Count(rows, []byte{end})+64)
	dst, i := vectorEnds(dst, rows)
	for ; i+8 <= len(rows); i += 8 {
		for m := Matches(binary.LittleEndian.Uint64(rows[i:]), end); m != 0; m &= m - 1 {
			dst = append(dst, int32(i+bits.TrailingZeros64(m)/8+1))
		}
	}
	for ; i < len(rows); i++ {
		if rows[i] == end {
			dst = append(dst, int32(i+1))
		}
	}
	return dst
}

// Matches sets the top bit of each byte of word that equals b, and no other.
func Matches(word uint64, b byte) uint64 {
	const ones, low = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	x := word ^ ones*uint64(b)
	return ^(x&low + low | x | low)
}
