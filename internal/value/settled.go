package value

import (
	"encoding/binary"
	"math/bits"
)

// Window starts with a cell, which is followed by a byte that is not ASCII and
// then by anything. Reading whole words past the cell saves branches.
type Window = [40]byte

// Settled reports whether the cell of n bytes is NULL or is surely in its kind's
// form already, so that a Normalizer without a layout would only copy it. It
// knows only the commonest forms.
func (k Kind) Settled(w *Window, n int) bool {
	switch k {
	case Int:
		return leadingDigits(w[:]) == n && (w[0] != '0' || n == 1)
	case Decimal, Float:
		if k == Float && (n > 15 || n > 8 && w[0] == '0') {
			return false
		}
		whole := leadingDigits(w[:])
		if w[0] == '0' && whole > 1 {
			return false
		}
		return whole == n || whole > 0 && w[whole] == '.' && whole+1+leadingDigits(w[whole+1:]) == n && w[n-1] > '0'
	case Bool:
		const isTrue, isFalse = 0x65757274_00000000 | 4, 0x65736c6166_000000 | 5 // each word above its length
		cell := binary.LittleEndian.Uint64(w[:])<<(64-8*uint(n&7)) | uint64(n)
		return n < 8 && min(cell, cell^isTrue, cell^isFalse) == 0
	case Date:
		return n == 0 || n == 10 && plainDate(w[:])
	case Timestamp:
		return n == 0 || n == 19 && w[10] == ' ' && plainDate(w[:]) && plainClock(w[11:])
	}
	return n == 0
}

// leadingDigits counts the digits at the start of text, up to 16.
func leadingDigits(text []byte) int {
	const ones = 0x0101010101010101
	count := func(word uint64) int {
		word ^= '0' * ones
		return bits.TrailingZeros64((word+(0x80-10)*ones|word)&(0x80*ones)) / 8
	}
	first, second := count(binary.LittleEndian.Uint64(text)), count(binary.LittleEndian.Uint64(text[8:]))
	return first + first/8*second
}
