package csvscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/row"
)

// parseRow is the portable kernel, and has the last word on any row that the vector
// kernel will not take. It stops after the CR of a CRLF. stray reports a quote
// inside an unquoted cell.
func parseRow(dst row.Row, src []byte, delimiter byte, last bool) (r row.Row, n int, stray bool, err error) {
	r = dst
	for i := 0; ; {
		if i > 0 && i+1 < len(src) && src[i] == delimiter && src[i+1] == '"' {
			r, i = append(r, row.End), i+1
		} else {
			r, i = copyPlain(r, src, i, delimiter)
		}
		switch {
		case i == len(src):
			if !last || i == 0 {
				return dst, 0, stray, nil
			}
			return append(r, row.End), i, stray, nil
		case src[i] == '\n' || src[i] == '\r':
			return append(r, row.End), i + 1, stray, nil
		case i > 0 && src[i-1] != delimiter:
			r, i, stray = append(r, '"'), i+1, true
			continue
		}

		open, before := i, len(r)
		for {
			r, i = copyQuoted(r, src, i+1)
			if i == len(src) {
				if last {
					err = unclosed(src, open)
				}
				return dst, 0, stray, err
			}
			i++
			if i == len(src) || src[i] != '"' {
				break
			}
			r = append(r, '"')
		}
		if len(r) == before {
			r = append(r, row.Empty)
		}
		if i < len(src) && src[i] != delimiter && src[i] != '\n' && src[i] != '\r' {
			return dst, 0, stray, textAfterQuote(src, open, i)
		}
	}
}

// copyQuoted appends src from i up to the next quote. It looks at 16 bytes with
// no branch on where the quote is, since most cells end within them.
func copyQuoted(r row.Row, src []byte, i int) (row.Row, int) {
	if n := len(r); i+16 <= len(src) && n+16 <= cap(r) {
		from := (*[16]byte)(src[i:])
		low, high := simd.Matches(binary.LittleEndian.Uint64(from[:8]), '"'), simd.Matches(binary.LittleEndian.Uint64(from[8:]), '"')
		if low|high != 0 {
			*(*[16]byte)(r[n : n+16]) = *from
			first := bits.TrailingZeros64(low)
			taken := (first + bits.TrailingZeros64(high)&-(first>>6)) / 8
			return r[:n+taken], i + taken
		}
	}
	length := bytes.IndexByte(src[i:], '"')
	if length < 0 {
		return r, len(src)
	}
	return append(r, src[i:i+length]...), i + length
}

// copyPlain appends src from i up to the next quote or line end, with End for
// each delimiter, eight bytes at a time.
func copyPlain(r row.Row, src []byte, i int, delimiter byte) (row.Row, int) {
	for ; i+8 <= len(src); i += 8 {
		word := binary.LittleEndian.Uint64(src[i:])
		stops := simd.Matches(word, '"') | simd.Matches(word, '\n') | simd.Matches(word, '\r')
		r = binary.LittleEndian.AppendUint64(r, word|simd.Matches(word, delimiter)>>7*row.End)
		if stops != 0 {
			taken := bits.TrailingZeros64(stops) / 8
			return r[:len(r)-8+taken], i + taken
		}
	}
	for ; i < len(src); i++ {
		switch c := src[i]; c {
		case '"', '\n', '\r':
			return r, i
		case delimiter:
			r = append(r, row.End)
		default:
			r = append(r, c)
		}
	}
	return r, i
}
