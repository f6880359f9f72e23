package digest

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"
)

// foldedLater has the letters that Unicode first gave a lesser case after version 15.0.
// Stored digests depend on the folding, so it must not change with Go's tables.
var foldedLater = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x1C8A, Hi: 0x1C8A, Stride: 1},
		{Lo: 0x1FD3, Hi: 0x1FE3, Stride: 16},
		{Lo: 0xA7CB, Hi: 0xA7CF, Stride: 2},
		{Lo: 0xA7D3, Hi: 0xA7D5, Stride: 2},
		{Lo: 0xA7DB, Hi: 0xA7DC, Stride: 1},
		{Lo: 0xFB06, Hi: 0xFB06, Stride: 1},
	},
	R32: []unicode.Range32{{Lo: 0x10D70, Hi: 0x10D85, Stride: 1}, {Lo: 0x16EBB, Hi: 0x16ED3, Stride: 1}},
}

// leastCase returns the least letter that equals r under the simple case folding of Unicode 15.0.
func leastCase(r rune) rune {
	least := r
	for c := unicode.SimpleFold(r); c != r; c = unicode.SimpleFold(c) {
		least = min(least, c)
	}
	if least != r && r >= rune(foldedLater.R16[0].Lo) && unicode.Is(foldedLater, r) {
		return r
	}
	return least
}

// appendFolded appends encoded cells with each letter replaced by the least that
// equals it under simple case folding, and ASCII letters in lower case.
func appendFolded(dst, src []byte) []byte {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for len(src) > 0 {
		if len(src) >= 8 {
			// The first byte of a longer character starts with 110, 1110 or 11110.
			if w := binary.LittleEndian.Uint64(src); w&(w<<1)&^(w<<2&(w<<3)&(w<<4))&tops == 0 {
				low := w &^ tops
				upper := (low + ones*(0x80-'A')) &^ (low + ones*(0x7F-'Z')) &^ w & tops
				dst, src = binary.LittleEndian.AppendUint64(dst, w|upper>>2), src[8:]
				continue
			}
		}
		least, size := utf8.DecodeRune(src)
		if size == 1 {
			least = rune(src[0])
		}
		if size > 1 {
			least = leastCase(least)
		}
		if 'A' <= least && least <= 'Z' {
			least += 'a' - 'A'
		}
		src = src[size:]
		if size == 1 {
			dst = append(dst, byte(least))
		} else {
			dst = utf8.AppendRune(dst, least)
		}
	}
	return dst
}
