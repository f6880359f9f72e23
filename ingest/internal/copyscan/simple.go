package copyscan

import (
	"encoding/binary"
	"math/bits"

	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/row"
)

// simpleRow is parseRow for the usual row: one that ends in LF, with no quoted
// cell and no escape but \N. It does not stop at each cell, which makes it twice
// as fast. For any other row it returns 0.
func (p *parser) simpleRow(dst row.Row, src []byte) (row.Row, int) {
	const firstByte = 0x80
	r, delimiter := dst, p.Delimiter
	// starts has the top bit of each byte that starts a cell.
	for i, starts := 0, uint64(firstByte); i+8+2 < len(src); {
		word := binary.LittleEndian.Uint64(src[i:])
		ends := simd.Matches(word, delimiter)
		starts |= ends << 8
		r = binary.LittleEndian.AppendUint64(r, word|ends>>7*row.End)
		stops := ends&starts | simd.Matches(word, '\\') | simd.Matches(word, '\n')
		if stops == 0 {
			i, starts = i+8, ends>>56
			continue
		}
		taken := bits.TrailingZeros64(stops) / 8
		r, i = r[:len(r)-8+taken], i+taken
		switch atStart := starts&stops&-stops != 0; {
		case src[i] != '\\' && atStart:
			r = append(r, row.Empty)
		case atStart && src[i+1] == 'N' && (src[i+2] == delimiter || src[i+2] == '\n'):
			i += 2
		case src[i] == '\\' || src[i-1] == '\r':
			return dst, 0
		}
		r = append(r, row.End)
		if src[i] == '\n' {
			return r, i + 1
		}
		i, starts = i+1, firstByte
	}
	return dst, 0
}
