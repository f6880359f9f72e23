package columnar

import (
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

//go:generate go run -C ../../tools/asmgen . -kernel interleave -pkg columnar -out ../../internal/columnar/kernel_amd64.s

// interleave appends up to n rows to b, and returns how many. It starts no row, and
// ends no long cell, past limit.
func interleave(b *feed.Block, lanes []lane, n, limit int) int {
	rows := len(b.Offsets)
	n = interleaveKernel(b.Data[:cap(b.Data)], len(b.Data), limit, lanes, b.Offsets[rows:rows+n])
	b.Offsets = b.Offsets[:rows+n]
	b.Data = b.Data[:b.Offsets[rows+n-1]]
	return n
}

// interleavePortable writes rows from dst[at] on, and the end of each to ends.
func interleavePortable(dst []byte, at, limit int, lanes []lane, ends []int32) int {
	for r := range ends {
		if at > limit {
			return r
		}
		for i := range lanes {
			l := &lanes[i]
			start, size := l.spans[r].start(), uint32(l.spans[r])
			switch {
			case size <= stride && start+stride <= len(l.data):
				copyStride(dst[at:], l.data[start:])
			case size == emptySize:
				dst[at], size = row.Empty, 1
			case size == 0:
			case int64(at)+int64(size) > int64(limit):
				return r
			default:
				copy(dst[at:], l.data[start:start+int(size)])
			}
			at += int(size)
			dst[at] = row.End
			at++
		}
		ends[r] = int32(at)
	}
	return len(ends)
}

// copyStride copies in halves, which the compiler does without a call.
func copyStride(dst, src []byte) {
	const half = stride / 2
	from, to := (*[stride]byte)(src), (*[stride]byte)(dst)
	*(*[half]byte)(to[:]) = [half]byte(from[:])
	*(*[half]byte)(to[half:]) = [half]byte(from[half:])
}
