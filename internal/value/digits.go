package value

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// Slot is room for the form of any fixed-width value. The Put functions return
// the form's length, and may write anything in the rest of the slot: storing
// whole words avoids branches that depend on the value.
type Slot [64]byte

const zeros = 0x3030303030303030

// eight returns the digits of v < 1e8 as bytes from 0 to 9, the first lowest.
func eight(v uint64) uint64 {
	hi := v * 109951163 >> 40
	x := hi | (v-hi*10000)<<32
	t := x * 10486 >> 20 & 0x7F0000007F
	x = x<<16 - t*(100<<16-1)
	t = x * 103 >> 10 & 0x000F000F000F000F
	return x<<8 - t*(10<<8-1)
}

func (s *Slot) word(at int, w uint64) { binary.LittleEndian.PutUint64(s[at&31:], w) }

// short writes eight's digits without leading zeros, and returns their end.
func (s *Slot) short(at int, digits uint64) int {
	skip := bits.TrailingZeros64(digits|1<<56) & 56
	s.word(at, (digits|zeros)>>skip)
	return at + 8 - skip>>3
}

func (s *Slot) unsigned(at int, v uint64) int {
	if v < 1e8 {
		return s.short(at, eight(v))
	}
	at = s.unsigned(at, v/1e8)
	s.word(at, eight(v%1e8)|zeros)
	return at + 8
}

// PutUint writes an Int.
func (s *Slot) PutUint(v uint64) int { return s.unsigned(0, v) }

// PutInt writes an Int.
func (s *Slot) PutInt(v int64) int {
	if uint64(v) < 1e8 {
		return s.short(0, eight(uint64(v)))
	}
	s[0] = '-'
	return s.unsigned(int(uint64(v)>>63), magnitude(v))
}

func magnitude(v int64) uint64 { return uint64(v ^ v>>63 - v>>63) }

// PutFloat64 writes the shortest digits that read back as v.
func (s *Slot) PutFloat64(v float64) int {
	// Distinct numbers of up to 15 digits are distinct floats, so if millionths
	// give v back, they are its shortest digits.
	const million = 1e6
	if abs := math.Abs(v); abs < 1e9 {
		if n := int64(abs*million + 0.5); float64(n)/million == abs {
			s[0] = '-'
			at := int(math.Float64bits(v) >> 63)
			if uint64(n) < 1e8*million {
				at = s.short(at, eight(uint64(n)/million))
			} else {
				at = s.unsigned(at, uint64(n)/million)
			}
			places := eight(uint64(n)%million) >> 8
			s.word(at, places|zeros&^0xFF|'.')
			return at + (bits.Len64(places)+7)>>3
		}
	}
	return s.putFloat(v, 64)
}

// PutFloat32 writes the shortest digits that read back as v in 32 bits.
func (s *Slot) PutFloat32(v float32) int { return s.putFloat(float64(v), 32) }

func (s *Slot) putFloat(v float64, size int) int {
	small, large := 1e-6, 1e21
	if size == 32 {
		small, large = float64(float32(small)), float64(float32(large))
	}
	switch abs := math.Abs(v); {
	case math.IsNaN(v):
		return copy(s[:], "NaN")
	case math.IsInf(v, 1):
		return copy(s[:], "Infinity")
	case math.IsInf(v, -1):
		return copy(s[:], "-Infinity")
	case abs == 0, small <= abs && abs < large:
		return len(strconv.AppendFloat(s[:0], v, 'f', -1, size))
	}
	n := len(strconv.AppendFloat(s[:0], v, 'e', -1, size))
	if s[n-4] == 'e' && s[n-2] == '0' {
		s[n-2] = s[n-1]
		n--
	}
	return n
}

// AppendFloat appends the form of a float of 32 or 64 bits.
func AppendFloat(dst []byte, v float64, size int) []byte {
	var s Slot
	if size == 32 {
		return append(dst, s[:s.PutFloat32(float32(v))]...)
	}
	return append(dst, s[:s.PutFloat64(v)]...)
}

// AppendScaled appends the decimal whose unscaled value is the Int in digits,
// with exactly scale places.
func AppendScaled(dst, digits []byte, scale int) []byte {
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := len(digits) - scale
	switch {
	case scale <= 0 && digits[0] == '0':
		return append(dst, '0')
	case scale <= 0:
		return appendZeros(append(dst, digits...), -scale)
	case whole <= 0:
		return append(appendZeros(append(dst, '0', '.'), -whole), digits...)
	}
	return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}
