package digest

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/shard"
)

//go:generate go run -C ../../tools/asmgen . -kernel hash -pkg digest -out ../../internal/digest/sums_amd64.s

// bySize has a bit for each of up to 64 rows, by classes of 32 bytes. xxh3
// branches on those, so rows of like size are hashed together, where that is
// predicted. The last class has the rows that xxh3 takes in stripes.
type bySize [9]uint64

func (b *bySize) add(row int, size int32) {
	if size > 240 {
		size = 256
	}
	b[uint32(size)/32] |= 1 << (row & 63)
}

// hash sets the Sum of each row's entry.
func (b *bySize) hash(entries []shard.Entry, data []byte, offsets []int32) {
	for class, rows := range b {
		if rows == 0 || class > 0 && class < len(b)-1 && quickSums(entries, data, offsets, rows) {
			continue
		}
		for ; rows != 0; rows &= rows - 1 {
			i := bits.TrailingZeros64(rows)
			sum := xxh3.Hash128(data[offsets[i]:offsets[i+1]])
			entries[i].Sum = shard.Sum{Lo: sum.Lo, Hi: sum.Hi}
		}
	}
}
