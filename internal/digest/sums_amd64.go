//go:build !purego

package digest

import (
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/simd"
)

// sumsBMI2 hashes each row whose bit is set, of 17 to 240 bytes, into the Sum of
// its entry. The library has no assembly for these sizes, which most rows have.
//
//go:noescape
func sumsBMI2(first *uint64, data *byte, offsets *int32, rows uint64)

// quickSums reports whether it hashed the rows.
func quickSums(entries []shard.Entry, data []byte, offsets []int32, rows uint64) bool {
	if !simd.HasAVX2() {
		return false
	}
	sumsBMI2(&entries[0].Sum.Lo, &data[0], &offsets[0], rows)
	return true
}
