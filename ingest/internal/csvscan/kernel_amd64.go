//go:build !purego

package csvscan

import (
	"slices"
	"unsafe"

	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/simd"
)

// rowEnd says where a row ends in the kernel's output and input, and how many
// cells there are up to there.
type rowEnd = [3]int32

// endsRoom rows are checked at a time, while they are still in the first cache.
const endsRoom = 1024

type kernel struct {
	scan func(dst, src *byte, size int, delimiter uint64, ends *rowEnd, room int) (filled int, unchecked uint64)
	ends [endsRoom + 65]rowEnd // the last chunk may end 64 rows, and writes one more
}

func newKernel() kernel {
	switch {
	case simd.HasAVX512():
		return kernel{scan: scanAVX512}
	case simd.HasAVX2():
		return kernel{scan: scanAVX2}
	}
	return kernel{}
}

// scanAVX2 encodes size bytes of src, a positive multiple of 64 that starts a
// row, and returns the bytes that it filled in ends. It reads one byte more and
// may write 64 more. It stops early once it has ended room rows, and before any
// chunk that has a quote where RFC 4180 allows none. unchecked is 0 only if
// what it read is known to be UTF-8, which this kernel does not look at.
//
//go:noescape
func scanAVX2(dst, src *byte, size int, delimiter uint64, ends *rowEnd, room int) (filled int, unchecked uint64)

// scanAVX512 does the same, twice as fast where there are quotes, and checks
// for UTF-8 as it goes.
//
//go:noescape
func scanAVX512(dst, src *byte, size int, delimiter uint64, ends *rowEnd, room int) (filled int, unchecked uint64)

// scanVector adds rows from pos on to b, and returns where it stopped: near the
// end of src, or before a row that scanRow must check.
func (p *parser) scanVector(b *feed.Block, src []byte, pos int) int {
	if p.scan == nil {
		return p.scanPlain(b, src, pos)
	}
	// A stop wastes the rest of the kernel's rows, so it starts with few.
	for room := 16; ; room = min(4*room, endsRoom) {
		size := (len(src) - pos - 1) &^ 63
		if size <= 0 {
			break
		}
		base := len(b.Data)
		b.Data = slices.Grow(b.Data, size+64)
		out := b.Data[base:cap(b.Data)]
		filled, unchecked := p.scan(&out[0], &src[pos], size, uint64(p.Delimiter), &p.ends[0], room)
		p.unchecked = p.unchecked || unchecked != 0
		ends := p.ends[:filled/int(unsafe.Sizeof(rowEnd{}))]

		n := p.regular(out, ends)
		offsets, marks := extend(&b.Offsets, n), extend(&b.Marks, n)
		for i := range offsets {
			offsets[i], marks[i] = int32(base)+ends[i][0], int32(pos)+ends[i][1]
		}
		if n > 0 {
			b.Data, pos = b.Data[:offsets[n-1]], int(marks[n-1])
		}
		if n < max(room, len(ends)) {
			break
		}
	}
	return pos
}

// regular returns how many of the kernel's rows come before one that has another
// width or may be a header.
func (p *parser) regular(out []byte, ends []rowEnd) int {
	width, start, cells := int32(p.Width), int32(0), int32(0)
	for i := range ends {
		end := &ends[i]
		cells += width
		if end[2] != cells || p.suspect[out[start]] && p.mayBeHeader(out[start:end[0]]) {
			return i
		}
		start = end[0]
	}
	return len(ends)
}

// extend lengthens *list by n, and returns the new part.
func extend(list *[]int32, n int) []int32 {
	*list = slices.Grow(*list, n)[:len(*list)+n]
	return (*list)[len(*list)-n:]
}
