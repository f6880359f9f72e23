package parquetscan

import (
	"encoding/binary"
	"slices"

	"github.com/keydiff/keydiff/internal/columnar"
)

// hybrid steps through Parquet's mix of repeated and bit-packed runs. Unlike a
// decoder of whole pages, it skips values that nobody asks for. Its data has
// slack. It panics at the end of its data, as any index would.
type hybrid struct {
	data  []byte
	width uint

	// The current run has the values from first to end.
	first, end int
	packed     []byte // nil for a repeated run
	repeated   uint64
}

func (h *hybrid) next() {
	header, n := binary.Uvarint(h.data)
	count := int(header >> 1)
	if n <= 0 || header >= 1<<32 || h.width > 32 {
		panic("a run of values cannot be read")
	}
	h.data, h.first = h.data[n:], h.end
	if header&1 == 0 {
		var word [8]byte
		size := (h.width + 7) / 8
		copy(word[:], h.data[:size])
		h.data, h.packed, h.repeated, h.end = h.data[size:], nil, binary.LittleEndian.Uint64(word[:]), h.end+count
		return
	}
	// The last run of a page may stop where its values do.
	size, count := count*int(h.width), 8*count
	if size > len(h.data) {
		size = len(h.data)
		count = 8 * size / int(h.width)
	}
	h.packed, h.data, h.end = h.data[:size+8], h.data[size:], h.end+count
}

// lookUp sets each of spans to the entry of table that a row's value picks.
func (h *hybrid) lookUp(spans []columnar.Span, rows []int, table []columnar.Span) {
	for len(rows) > 0 {
		for rows[0] >= h.end {
			h.next()
		}
		n := len(rows)
		if rows[n-1] >= h.end {
			n = before(rows, h.end)
		}
		if h.packed == nil {
			repeat(spans[:n], table[h.repeated])
		} else {
			unpack(spans[:n], rows[:n], h.first, h.packed, h.width, table)
		}
		spans, rows = spans[n:], rows[n:]
	}
}

// unpack is lookUp within one bit-packed run.
func unpack(spans []columnar.Span, rows []int, first int, packed []byte, width uint, table []columnar.Span) {
	mask, i := uint64(1)<<width-1, 0
	if rows[len(rows)-1]-rows[0] < len(rows) && width <= 14 {
		// The rows are neighbours, and one word holds four of their values.
		width &= 15
		for bit := uint(rows[0]-first) * width; i+4 <= len(spans); i, bit = i+4, bit+4*width {
			w, out := binary.LittleEndian.Uint64(packed[bit/8:bit/8+8])>>(bit%8), spans[i:i+4]
			x := w >> width
			y := x >> width
			out[0], out[1], out[2], out[3] = table[w&mask], table[x&mask], table[y&mask], table[y>>width&mask]
		}
	}
	for ; i < len(spans); i++ {
		r := rows[i]
		bit := uint(r-first) * width
		spans[i] = table[binary.LittleEndian.Uint64(packed[bit/8:bit/8+8])>>(bit%8)&mask]
	}
}

// expand fills dst with the next values, none of which is wider than a byte.
func (h *hybrid) expand(dst []byte) {
	for len(dst) > 0 {
		h.next()
		run := dst[:min(len(dst), h.end-h.first)]
		dst = dst[len(run):]
		if h.packed == nil {
			if h.repeated>>h.width != 0 {
				panic("a level is out of range")
			}
			repeat(run, byte(h.repeated))
			continue
		}
		i := 0
		for ; h.width == 1 && i+8 <= len(run); i += 8 {
			const ones = 0x0101010101010101
			binary.LittleEndian.PutUint64(run[i:], (uint64(h.packed[i/8])*ones&0x8040201008040201+0x7F*ones)>>7&ones)
		}
		for ; i < len(run); i++ {
			bit := uint(i) * h.width
			run[i] = byte(binary.LittleEndian.Uint16(h.packed[bit/8:]) >> (bit % 8) & (1<<h.width - 1))
		}
	}
}

func repeat[T any](dst []T, v T) {
	n := min(len(dst), 16)
	for i := range dst[:n] {
		dst[i] = v
	}
	for n < len(dst) {
		n += copy(dst[n:], dst[:n])
	}
}

// before returns how many of rows, which ascend, are before end.
func before(rows []int, end int) int {
	n := min(len(rows), end-rows[0])
	if n > 0 && rows[n-1] >= end {
		n, _ = slices.BinarySearch(rows[:n], end)
	}
	return n
}
