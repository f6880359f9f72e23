package main

import (
	"time"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const asciiZeros = 0x3030303030303030

// formatKernels writes the kernels declared in internal/columnar/vector_amd64.go.
func formatKernels() {
	q := quads{}
	q.formatter("intsAVX2", 8, q.ints)
	q.formatter("floatsAVX2", 16, q.floats)
	q.formatter("timestampsAVX2", 32, q.timestamps)
	q.spansKernel()
}

// A format writes four values to their slots. It returns where each one's text
// starts and ends in its slot, and all ones for the values that it got right.
type format func(v VecVirtual, slots Mem) (from, to, ok Op)

func (q quads) formatter(name string, slot uint64, write format) {
	first := table(name+"Slots", 0, slot, 2*slot, 3*slot)
	TEXT(name, NOSPLIT, "func(text *byte, spans, values *uint64, n int) (all bool)")
	text, spans := Load(Param("text"), GP64()), Load(Param("spans"), GP64())
	values, n, i := Load(Param("values"), GP64()), Load(Param("n"), GP64()), zero()
	slots, all := loaded(first), loaded(q.k(1<<64-1))

	Label("four")
	from, to, ok := write(loaded(Mem{Base: values, Index: i, Scale: 8}), Mem{Base: text})
	VMOVDQU(both(either(left(plus(slots, from), 32), minus(to, from)), ok), Mem{Base: spans, Index: i, Scale: 8})
	VPAND(ok, all, all)
	VPADDQ(q.k(4*slot), slots, slots)
	ADDQ(U32(4*slot), text)
	ADDQ(U8(4), i)
	CMPQ(i, n)
	JLT(LabelRef("four"))

	lanes, result := GP32(), GP8()
	VMOVMSKPD(all, lanes)
	CMPL(lanes, U8(0b1111))
	SETEQ(result)
	Store(result, Return("all"))
	VZEROUPPER()
	RET()
}

// signed returns the text of a whole number below 1e8 at the end of a lane, and
// where it starts, which is negative if the minus has no room.
func (q quads) signed(abs, negative Op) (text, from VecVirtual) {
	digits := q.eight(abs)
	x := either(digits, q.k(1<<56))
	// Negating sets every bit above the lowest, and so fills the bytes from its own.
	from = plus(minus(loaded(q.k(8)), q.filled(either(x, minus(loaded(q.k(0)), x)))), negative)
	return minus(either(digits, q.k(asciiZeros)), apply(VPSLLVQ, both(negative, q.k('0'-'-')), left(from, 3))), from
}

func (q quads) negative(v Op) VecVirtual { return apply(VPCMPGTQ, loaded(q.k(0)), v) }

func (q quads) ints(v VecVirtual, slots Mem) (_, _, _ Op) {
	negative := q.negative(v)
	abs := minus(apply(VPXOR, v, negative), negative)
	text, from := q.signed(abs, negative)
	VMOVDQU(text, slots)
	return from, loaded(q.k(8)), apply(VPANDN, q.negative(from), q.below(abs, 1e8))
}

// floats takes those below 1e8 that are a whole number of millionths.
func (q quads) floats(v VecVirtual, slots Mem) (_, _, _ Op) {
	abs := both(v, q.k(1<<63-1))
	millionths, whole := rounded(apply(VMULPD, abs, q.float(1e6)), nearest), rounded(abs, down)
	ok := apply(VPCMPEQQ, apply(VDIVPD, millionths, q.float(1e6)), abs)
	places := right(q.eight(q.toWhole(apply(VSUBPD, millionths, apply(VMULPD, whole, q.float(1e6))))), 8)
	whole = q.toWhole(whole)
	text, from := q.signed(whole, q.negative(v))
	storePairs(text, either(places, q.k(asciiZeros&^0xFF|'.')), slots, 16)
	return from, plus(q.used(places), q.k(8)), apply(VPANDN, q.negative(from), both(ok, q.below(whole, 1e8)))
}

// timestamps takes microseconds from 1970 that fall in the 142 years from March
// 1936. Those fit a float, and every fourth of them ends with a leap day.
func (q quads) timestamps(v VecVirtual, slots Mem) (_, _, _ Op) {
	const firstYear, microsPerDay = 1936, 86400e6
	v = plus(v, q.k(uint64(-time.Date(firstYear, time.March, 1, 0, 0, 0, 0, time.UTC).UnixMicro())))
	ok, micros := q.below(v, wholeBias), q.toFloat(v)
	split := func(f Op, by float64) (quotient, rest VecVirtual) {
		quotient = rounded(apply(VDIVPD, f, q.float(by)), down)
		return q.toWhole(quotient), apply(VSUBPD, f, apply(VMULPD, quotient, q.float(by)))
	}
	days, micros := split(micros, microsPerDay)
	seconds, micros := split(micros, 1e6)

	year, yearDay := q.divide(plus(left(days, 2), q.k(3)), 1461)
	yearDay = right(yearDay, 2)
	january := apply(VPCMPGTQ, yearDay, q.k(305))
	m := plus(q.times(yearDay, 2141), q.k(197913))
	day, _ := q.divide(both(m, q.k(0xFFFF)), 2141)
	month := minus(right(m, 16), both(january, q.k(12)))
	century, year := q.divide(minus(plus(year, q.k(firstYear)), january), 100)
	pairs := func(a, b, c, d Op) VecVirtual {
		return q.pairs(either(either(a, left(b, 16)), either(left(c, 32), left(d, 48))))
	}
	date := pairs(century, year, month, plus(day, q.k(1)))
	minutes, second := q.divide(seconds, 60)
	hour, minute := q.divide(minutes, 60)
	clock := pairs(hour, minute, second, loaded(q.k(0)))

	// The four words are "2024-01-", "31 09:05", ":00.2500" and "00".
	part := func(x Op, word, to uint8) VecVirtual { return left(both(right(x, 16*word), q.k(0xFFFF)), 8*to) }
	storePairs(
		either(either(both(date, q.k(0xFFFFFFFF)), part(date, 2, 5)), q.k(0x2D30302D30303030)),
		either(either(right(date, 48), part(clock, 0, 3)), either(part(clock, 1, 6), q.k(0x30303A3030203030))),
		slots, 32)
	places := right(q.eight(q.toWhole(micros)), 8)
	storePairs(
		either(either(part(clock, 2, 1), left(places, 24)), q.k(0x303030302E30303A)),
		either(right(places, 40), q.k(asciiZeros)),
		slots.Offset(16), 32)
	return loaded(q.k(0)), plus(q.used(places), q.k(uint64(len(time.DateTime)))), ok
}

func (q quads) spansKernel() {
	TEXT("spansAVX2", NOSPLIT, "func(spans *uint64, offsets *int32, n int) (ascending bool)")
	spans, offsets := Load(Param("spans"), GP64()), Load(Param("offsets"), GP64())
	n, i, base, faults := Load(Param("n"), GP64()), zero(), YMM(), loaded(q.k(0))
	VPBROADCASTD(Mem{Base: offsets}, base)

	Label("eight")
	at := Mem{Base: offsets, Index: i, Scale: 4}
	starts := loaded(at)
	ends := loaded(at.Offset(4))
	VPOR(apply(VPCMPGTD, starts, ends), faults, faults)
	sizes := either(apply(VPSUBD, ends, starts), apply(VPCMPEQD, ends, starts))
	starts = apply(VPSUBD, starts, base)
	low, high := apply(VPUNPCKLDQ, sizes, starts), apply(VPUNPCKHDQ, sizes, starts)
	for half, pick := range []U8{0x20, 0x31} {
		out := YMM()
		VPERM2I128(pick, high, low, out)
		VMOVDQU(out, Mem{Base: spans, Index: i, Scale: 8, Disp: 32 * half})
	}
	ADDQ(U8(8), i)
	CMPQ(i, n)
	JLT(LabelRef("eight"))

	result := GP8()
	VPTEST(faults, faults)
	SETEQ(result)
	Store(result, Return("ascending"))
	VZEROUPPER()
	RET()
}
