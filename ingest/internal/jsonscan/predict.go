package jsonscan

import (
	"encoding/binary"
	"math/bits"

	"github.com/keydiff/keydiff/row"
)

// reach is the longest lead that predicted compares.
const reach = 32

const ones, tops = 0x0101010101010101, 0x8080808080808080

// predicted takes members from src[i] on for as long as each has the expected
// lead and a simple value of a kind that its column has had. It writes their
// cells from out[n] on, and returns the next lead and both new offsets. It makes
// no calls, so that its state stays in registers.
func (s *scanner) predicted(l *lead, out []byte, n int, src []byte, i, limit int) (*lead, int, int) {
	limit = min(limit, len(src)-2*reach)
	for i < limit && n+reach <= len(out) {
		c, from := l.column, (*[2 * reach]byte)(src[i:])
		length := len(l.text)
		if c == nil || length > reach || c.stamp == s.stamp ||
			(word(from[:])&l.mask[0]^l.words[0])|(word(from[8:])&l.mask[1]^l.words[1]) != 0 ||
			length > 16 && (word(from[16:])&l.mask[2]^l.words[2])|(word(from[24:])&l.mask[3]^l.words[3]) != 0 {
			break
		}
		v, to := (*[reach]byte)(from[length:]), (*[reach]byte)(out[n:])
		var kind Kinds
		var size int // of the cell; length grows by that of the value
		switch first := v[0]; {
		case first == '"':
			a, b := word(v[1:]), word(v[9:])
			binary.LittleEndian.PutUint64(to[:], a)
			binary.LittleEndian.PutUint64(to[8:], b)
			size = firstOf(stringStops(a), stringStops(b))
			if size == 16 {
				a, b = word(v[17:]), word(v[24:])>>8
				binary.LittleEndian.PutUint64(to[16:], a)
				binary.LittleEndian.PutUint64(to[24:], b)
				size += firstOf(stringStops(a), stringStops(b))
			}
			if size > reach-2 || v[size+1] != '"' {
				return l, i, n
			}
			kind, length = String, length+size+2
			if size == 0 {
				to[0], size = row.Empty, 1
			}
		case first-'0' < 10 || first == '-':
			*(*[16]byte)(to[:]) = [16]byte(v[:])
			sign := 0
			if first == '-' {
				sign = 1
			}
			whole := firstOf(nonDigits(word(v[sign:])), nonDigits(word(v[sign+8:])))
			size = sign + whole
			if v[size] == '.' {
				size += 1 + bits.TrailingZeros64(nonDigits(word(v[size+1:])))/8
			}
			if whole == 0 || size > 16 || v[size] != ',' && v[size] != '}' || v[size-1] == '.' || v[sign] == '0' && whole > 1 {
				return l, i, n
			}
			kind, length = Number, length+size
		case string(v[:4]) == "null":
			kind, length = Null, length+4
		case string(v[:4]) == "true" || string(v[:5]) == "false":
			binary.LittleEndian.PutUint64(to[:], word(v[:]))
			size = 4 + int(first>>1&1) // of t and f, only f has this bit
			kind, length = Bool, length+size
		}
		if kind&c.kinds == 0 {
			break
		}
		s.begin(c, n)
		to[size] = row.End
		i, n = i+length, n+size+1
		c.end, c.kind, l = n, kind, &c.next
	}
	return l, i, n
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// stringStops sets the top bit of the first quote or backslash, and of no byte
// before it.
func stringStops(w uint64) uint64 {
	return ((w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones)) &^ w & tops
}

// nonDigits does the same for the first byte that is not a digit.
func nonDigits(w uint64) uint64 {
	w ^= '0' * ones
	return (w + (0x80-10)*ones | w) & tops
}

// firstOf returns the first byte of two words that has a bit set, or 16.
func firstOf(a, b uint64) int {
	first := bits.TrailingZeros64(a)
	return (first + bits.TrailingZeros64(b)&-(first>>6)) >> 3
}
