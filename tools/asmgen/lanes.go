package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// quads writes arithmetic on four 64-bit lanes. It holds the constants so far.
type quads map[uint64]Mem

// k returns a constant with v in each lane.
func (q quads) k(v uint64) Op {
	if _, ok := q[v]; !ok {
		q[v] = table(fmt.Sprintf("k%x", v), v, v, v, v)
	}
	return q[v]
}

func (q quads) float(v float64) Op { return q.k(math.Float64bits(v)) }

// apply returns a op b in a new register, for either shape of avo's functions.
func apply(op any, a, b Op) VecVirtual {
	out := YMM()
	switch op := op.(type) {
	case func(...Op):
		op(b, a, out)
	case func(Op, Op, Op):
		op(b, a, out)
	default:
		panic("not an instruction of three operands")
	}
	return out
}

func loaded(from Op) VecVirtual {
	out := YMM()
	VMOVDQU(from, out)
	return out
}

func plus(a, b Op) VecVirtual       { return apply(VPADDQ, a, b) }
func minus(a, b Op) VecVirtual      { return apply(VPSUBQ, a, b) }
func both(a, b Op) VecVirtual       { return apply(VPAND, a, b) }
func either(a, b Op) VecVirtual     { return apply(VPOR, a, b) }
func left(a Op, n uint8) VecVirtual { return apply(VPSLLQ, a, U8(n)) }

func right(a Op, n uint8) VecVirtual { return apply(VPSRLQ, a, U8(n)) }

// times multiplies lanes below 2^32.
func (q quads) times(a Op, by uint64) VecVirtual { return apply(VPMULUDQ, a, q.k(by)) }

// divide returns the quotient and rest of lanes below 2^27.
func (q quads) divide(a Op, by uint64) (quotient, rest VecVirtual) {
	shift := 31 + uint8(math.Log2(float64(by)))
	quotient = right(q.times(a, 1<<shift/by+1), shift)
	return quotient, minus(a, q.times(quotient, by))
}

// below is all ones in the lanes that, as unsigned numbers, are below limit.
func (q quads) below(a Op, limit uint64) VecVirtual {
	return apply(VPCMPGTQ, loaded(q.k(limit^1<<63)), apply(VPXOR, a, q.k(1<<63)))
}

// Between 2^52 and 2^53, a float's low bits are a whole number.
const wholeBias = 1 << 52

func (q quads) toWhole(f Op) VecVirtual {
	return apply(VPXOR, apply(VADDPD, f, q.float(wholeBias)), q.float(wholeBias))
}

func (q quads) toFloat(v Op) VecVirtual {
	return apply(VSUBPD, either(v, q.float(wholeBias)), q.float(wholeBias))
}

// The modes of VROUNDPD.
const nearest, down = 8, 9

func rounded(f Op, mode uint8) VecVirtual { return apply(VROUNDPD, f, U8(mode)) }

// eight returns the digits of lanes below 1e8 as bytes from 0 to 9, the first
// lowest.
func (q quads) eight(v Op) VecVirtual {
	high, low := q.divide(v, 10000)
	x := either(high, left(low, 32))
	const words = 0x0001000100010001
	t := apply(VPSRLW, apply(VPMULHUW, x, q.k(5243*words)), U8(3))
	return q.pairs(either(t, left(apply(VPSUBW, x, apply(VPMULLW, t, q.k(100*words))), 16)))
}

// pairs turns each 16-bit word below 100 into two digits.
func (q quads) pairs(x Op) VecVirtual {
	const words = 0x0001000100010001
	t := apply(VPMULHUW, x, q.k(6554*words))
	return either(t, left(apply(VPSUBW, x, apply(VPMULLW, t, q.k(10*words))), 8))
}

// filled counts the bytes of each lane that are not 0.
func (q quads) filled(x Op) VecVirtual {
	return apply(VPSADBW, apply(VPMINUB, x, q.k(0x0101010101010101)), q.k(0))
}

// used counts the bytes of each lane up to the last that is not 0.
func (q quads) used(x Op) VecVirtual {
	for _, n := range []uint8{8, 16, 32} {
		x = either(x, right(x, n))
	}
	return q.filled(x)
}

// storePairs stores lane i of a and then of b at to + i*size.
func storePairs(a, b Op, to Mem, size int) {
	for i, v := range []VecVirtual{apply(VPUNPCKLQDQ, a, b), apply(VPUNPCKHQDQ, a, b)} {
		VMOVDQU(v.AsX(), to.Offset(i*size))
		VEXTRACTI128(U8(1), v, to.Offset((i+2)*size))
	}
}
