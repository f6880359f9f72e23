//go:build !purego

package csvscan

import (
	"slices"
	"unsafe"

	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/row"
)

// rowEnd says where a row ends in the kernel's output and input, and how many
// cells there are up to there.
type rowEnd = [3]int32

// endsRoom rows are checked at a time, while they are still in the first cache.
const endsRoom = 1024

type kernel struct {
	ends [endsRoom + 65]rowEnd // the last chunk may end 64 rows, and writes one more
}

// scanAVX2 encodes size bytes of src, a positive multiple of 64 that starts a
// row, and returns the bytes that it filled in ends. It reads one byte more and
// may write 64 more. It stops early once it has ended room rows, and before any
// chunk that has a quote where RFC 4180 allows none.
//
//go:noescape
func scanAVX2(dst, src *byte, size int, delimiter uint64, ends *rowEnd, room int) int

// scanVector adds rows from pos on to b, and returns where it stopped: near the
// end of src, or before a row that scanRow must judge.
func (p *parser) scanVector(b *feed.Block, src []byte, pos int) int {
	width := int32(p.Width)
	// Rows are rarely looked at again unless they start as these do.
	suspect := [2]byte{byteOrderMark[0], byteOrderMark[0]}
	if len(p.Header) > 0 {
		suspect[1] = p.Header[0]
	}
	// A stop wastes the rest of the kernel's rows, so it starts with few.
	for room := 16; row.HasAVX2(); room = min(4*room, endsRoom) {
		size := (len(src) - pos - 1) &^ 63
		if size <= 0 {
			break
		}
		base := len(b.Data)
		b.Data = slices.Grow(b.Data, size+64)
		out := b.Data[base:cap(b.Data)]
		filled := scanAVX2(&out[0], &src[pos], size, uint64(p.Delimiter), &p.ends[0], room)
		ends := p.ends[:filled/int(unsafe.Sizeof(rowEnd{}))]

		var last rowEnd
		offsets, marks := b.Offsets, b.Marks
		for _, end := range ends {
			r := out[last[0]:end[0]]
			if end[2]-last[2] != width || r[0] == suspect[0] || r[0] == suspect[1] && p.IsHeader(r) {
				room = endsRoom + 65
				break
			}
			offsets, marks = append(offsets, int32(base)+end[0]), append(marks, int32(pos)+end[1])
			last = end
		}
		b.Data, b.Offsets, b.Marks = b.Data[:base+int(last[0])], offsets, marks
		if pos += int(last[1]); len(ends) < room {
			break
		}
	}
	return pos
}
