package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// utf8Check validates chunks in AVX-512, by the method of Keiser and Lemire. It
// uses only vector units, which a scanner leaves mostly idle.
type utf8Check struct {
	tables                             [3]VecVirtual
	third, fourth, top, before, faults VecVirtual
}

// pairFaults are the ways in which two bytes can be wrong together. Each is a set
// of values for the first byte's high and low nibble, and the second's high one.
func pairFaults() [8][3]uint16 {
	span := func(from, to int) uint16 { return uint16(1<<(to+1) - 1<<from) }
	all, ascii, follower := span(0, 0xF), span(0, 7), span(8, 0xB)
	return [8][3]uint16{
		{span(0xC, 0xF), all, all &^ follower},  // a lead with no follower
		{ascii, all, follower},                  // a follower with no lead
		{1 << 0xC, span(0, 1), follower},        // too long a form in two bytes
		{1 << 0xE, 1 << 0, span(8, 9)},          // and in three
		{1 << 0xE, 1 << 0xD, span(0xA, 0xB)},    // a surrogate
		{1 << 0xF, span(4, 0xF), span(9, 0xB)},  // past U+10FFFF
		{1 << 0xF, 1<<0 | span(5, 0xF), 1 << 8}, // the rest of those, and too long in four
		{follower, all, follower},               // right only after a lead of three or four
	}
}

func newUTF8Check() *utf8Check {
	u := &utf8Check{
		third: fillWide(U32(0xE0 - 0x80)), fourth: fillWide(U32(0xF0 - 0x80)), top: fillWide(U32(0x80)),
		before: fillWide(U32(0)), faults: fillWide(U32(0)),
	}
	for i := range u.tables {
		var words [2]uint64
		for bit, fault := range pairFaults() {
			for nibble := range 16 {
				words[nibble/8] |= uint64(fault[i]>>nibble&1) << (nibble%8*8 + bit)
			}
		}
		// Repeating the table makes a lookup ignore the bits above the nibble.
		u.tables[i] = ZMM()
		VPBROADCASTQ(clone(U64(words[0])), u.tables[i])
		VPBROADCASTQ(clone(U64(words[1])), opmask(clone(U32(0xAA))), u.tables[i])
	}
	return u
}

// add checks the next chunk, except for a character that goes on past it.
func (u *utf8Check) add(text VecVirtual) {
	lanes := ZMM()
	VALIGNQ(U8(6), u.before, text, lanes)
	VMOVDQA64(text, u.before)
	back := func(n uint8) VecVirtual {
		v := ZMM()
		VPALIGNR(U8(16-n), lanes, text, v)
		return v
	}
	high1, low1, high2 := ZMM(), back(1), ZMM()
	VPSRLW(U8(4), low1, high1)
	VPSRLW(U8(4), text, high2)
	for i, nibbles := range []VecVirtual{high1, low1, high2} {
		VPERMB(u.tables[i], nibbles, nibbles)
	}
	// Truth tables of a ternary logic instruction's operands, last first.
	const a, b, c = 0xF0, 0xCC, 0xAA
	VPTERNLOGQ(U8(a&b&c), high1, high2, low1)
	due, due4 := back(2), back(3)
	VPSUBUSB(u.third, due, due)
	VPSUBUSB(u.fourth, due4, due4)
	VPTERNLOGQ(U8((a|b)&c), u.top, due4, due)
	VPTERNLOGQ(U8(a|(b^c)), due, low1, u.faults)
}

// failed is not zero if any chunk was invalid.
func (u *utf8Check) failed() GPVirtual {
	k, r := K(), GP64()
	VPTESTMB(u.faults, u.faults, k)
	KMOVQ(k, r)
	return r
}
