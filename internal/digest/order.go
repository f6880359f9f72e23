package digest

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/keydiff/keydiff/row"
)

// The first byte of a cell's sort form. A whole number's is numberTag plus or
// minus the size of its magnitude.
const (
	nullTag   = 0x00
	numberTag = 0x40
	textTag   = 0x80

	mostDigits = 19 // of a magnitude that surely fits 8 bytes
	longSize   = 9  // stands for the size of any other
)

// AppendOrder appends bytes that sort as keys do: cell by cell, with NULL first,
// then whole numbers by value, then other text by its bytes. No key's form is the
// start of another's of the same width.
func AppendOrder(dst []byte, key row.Row) []byte {
	for len(key) > 0 {
		var cell []byte
		cell, key = key.Cut()
		switch digits := bytes.TrimPrefix(cell, []byte{'-'}); {
		case cell == nil:
			dst = append(dst, nullTag)
		case allDigits(digits):
			dst = appendNumber(dst, digits, len(digits) < len(cell))
		default:
			dst = appendText(dst, cell)
		}
	}
	return dst
}

// AppendTextOrder is AppendOrder with numbers sorted as any other text.
func AppendTextOrder(dst []byte, key row.Row) []byte {
	for len(key) > 0 {
		var cell []byte
		cell, key = key.Cut()
		dst = appendText(dst, cell)
	}
	return dst
}

func appendText(dst, cell []byte) []byte {
	dst = append(dst, textTag)
	for _, c := range cell {
		dst = append(dst, c+1) // UTF-8 has no 0xFF, so 0 is free to end it
	}
	return append(dst, 0)
}

func allDigits(text []byte) bool {
	for _, c := range text {
		if c-'0' > 9 {
			return false
		}
	}
	return len(text) > 0
}

func appendNumber(dst, digits []byte, negative bool) []byte {
	zeros := 0
	for zeros < len(digits)-1 && digits[zeros] == '0' {
		zeros++
	}
	start := len(dst)
	digits = digits[zeros:]
	if len(digits) > mostDigits {
		dst = append(binary.BigEndian.AppendUint32(append(dst, numberTag+longSize), uint32(len(digits))), digits...)
	} else {
		var n uint64
		for _, c := range digits {
			n = 10*n + uint64(c-'0')
		}
		size := (bits.Len64(n) + 7) / 8
		dst = binary.BigEndian.AppendUint64(append(dst, numberTag+byte(size)), n<<(64-8*size))[:start+1+size]
	}
	if negative {
		dst[start] = 2*numberTag - 1 - dst[start]
		for i := start + 1; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	// Among spellings of one value, those with more zeros come first.
	if zeros > 0 {
		return binary.BigEndian.AppendUint32(append(dst, 0), ^uint32(zeros))
	}
	return append(dst, 1)
}
