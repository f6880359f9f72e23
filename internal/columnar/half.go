package columnar

import "math"

// Arrow's own conversions of 16-bit floats mishandle the smallest values.

const halfSign, halfInfinity, halfNaN = 0x8000, 0x7C00, 0x7E00

func widenHalf(h uint16) float32 {
	exponent, fraction := int(h>>10&31), float64(h&1023)
	v := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		v = math.Ldexp(fraction, -24)
	case h&^halfSign == halfInfinity:
		v = math.Inf(1)
	case exponent == 31:
		v = math.NaN()
	}
	if h&halfSign != 0 {
		v = -v
	}
	return float32(v)
}

func narrowHalf(v float64) uint16 {
	sign, abs := uint16(math.Float64bits(v)>>48)&halfSign, math.Abs(v)
	switch {
	case math.IsNaN(v):
		return halfNaN
	case abs >= 1<<16:
		return sign | halfInfinity
	}
	exponent := max(math.Ilogb(abs), -14)
	return sign | (uint16(exponent+14)<<10 + uint16(math.RoundToEven(math.Ldexp(abs, 10-exponent))))
}
