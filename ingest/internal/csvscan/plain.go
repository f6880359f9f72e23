package csvscan

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/row"
)

// scanPlain is the portable twin of the vector kernels for lines without quotes.
// It searches with package bytes, which has assembly for every platform.
func (p *parser) scanPlain(b *feed.Block, src []byte, pos int) int {
	p.unchecked = true
	// Looking only a little way ahead bounds what a stop wastes.
	for window := 1 << 10; ; window = min(4*window, 16<<10) {
		text := src[pos:min(pos+window, len(src))]
		if quote := bytes.IndexByte(text, '"'); quote >= 0 {
			text = text[:quote]
		}
		hasCR, start := bytes.IndexByte(text, '\r') >= 0, pos
		b.Data = slices.Grow(b.Data, len(text)+8)
		for {
			line, rest, whole := bytes.Cut(text, []byte{'\n'})
			if !whole || pos+len(line)+8 > len(src) {
				break
			}
			if hasCR {
				line = bytes.TrimSuffix(line, []byte{'\r'})
				if bytes.IndexByte(line, '\r') >= 0 {
					return pos
				}
			}
			r := b.Data[len(b.Data) : len(b.Data)+len(line)+8]
			markDelimiters(r, src[pos:pos+len(r)], p.Delimiter)
			r[len(line)], r = row.End, r[:len(line)+1]
			if len(line) == 0 || r.Width() != p.Width || p.suspect[r[0]] && p.mayBeHeader(r) {
				return pos
			}
			pos, text = pos+len(text)-len(rest), rest
			b.Data, b.Marks = b.Data[:len(b.Data)+len(r)], append(b.Marks, int32(pos))
			b.EndRow()
		}
		if pos == start {
			return pos
		}
	}
}

// markDelimiters copies the whole words of src, with End for each delimiter.
func markDelimiters(dst, src []byte, delimiter byte) {
	for i := 0; i+8 <= len(src); i += 8 {
		word := binary.LittleEndian.Uint64(src[i : i+8])
		binary.LittleEndian.PutUint64(dst[i:i+8], word|simd.Matches(word, delimiter)>>7*row.End)
	}
}
