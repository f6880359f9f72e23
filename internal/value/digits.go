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

// threes has the digits of each number below 1000, as eight lays them out. A
// look-up has less latency than the multiplications that it replaces.
var threes = func() (table [1024]uint32) {
	for v := range uint32(1000) {
		table[v] = v/100 | v/10%10<<8 | v%10<<16
	}
	return table
}()

func three(v uint64) uint64 { return uint64(threes[v&1023]) }

// eight returns the digits of v < 1e8 as bytes from 0 to 9, the first lowest.
func eight(v uint64) uint64 {
	millions, thousands := v*1125899907>>50, v*274877907>>38
	return three(millions)>>8 | three(thousands-millions*1000)<<16 | three(v-thousands*1000)<<40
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
			whole, thousandths := uint64(n)/million, uint64(n)/1000
			if whole < 1e8 {
				at = s.short(at, eight(whole))
			} else {
				at = s.unsigned(at, whole)
			}
			places := three(thousandths-whole*1000)<<8 | three(uint64(n)-thousandths*1000)<<32
			s.word(at, places|zeros&^0xFF|'.')
			return at + (bits.Len64(places)+7)>>3
		}
	}
	return s.putFloat(v, 64)
}

// PutFloat32 writes the shortest digits that read back as v in 32 bits.
func (s *Slot) PutFloat32(v float32) int {
	// Here the distinct numbers are those of up to 6 digits.
	abs, scale := math.Abs(float64(v)), 1e2
	if abs < 1e3 {
		scale = 1e3
	}
	if abs < 1e4 {
		if near := float64(int32(abs*scale+0.5)) / scale; float32(near) == float32(abs) {
			return s.PutFloat64(math.Copysign(near, float64(v)))
		}
	}
	return s.putFloat(float64(v), 32)
}

// PutDecimal writes a Decimal with all the places of a scale from 1 to 8.
func (s *Slot) PutDecimal(unscaled int64, scale int) int {
	s[0] = '-'
	at, abs := int(uint64(unscaled)>>63), magnitude(unscaled)
	low, places := eight(abs%1e8), uint(8*scale)
	if abs < 1e8 {
		at = s.short(at, low<<places)
	} else {
		at = s.unsigned(at, abs/1e8)
		s.word(at, low|zeros)
		at += 8 - scale
	}
	s[at&31] = '.'
	s.word(at+1, (low|zeros)>>(64-places))
	return at + 1 + scale
}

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
