package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// wide is vectors in AVX-512, which drops quotes with one instruction.
type wide struct {
	delimiter, lf, cr, quote, end, empty, text VecVirtual
	separators                                 OpmaskVirtual
	utf8                                       *utf8Check
}

func fillWide(b Op) VecVirtual {
	v := ZMM()
	VPBROADCASTB(clone(b).As32(), v)
	return v
}

func (w *wide) unchecked() GPVirtual { return w.utf8.failed() }

func (w *wide) start(delimiter Register) {
	w.utf8 = newUTF8Check()
	w.delimiter, w.lf, w.cr, w.quote = fillWide(delimiter), fillWide(U32('\n')), fillWide(U32('\r')), fillWide(U32('"'))
	w.end, w.empty = fillWide(U32(0xFF)), fillWide(U32(0xFE))
}

func (w *wide) classify(src Mem) (line, sep, quotes GPVirtual) {
	w.text = ZMM()
	VMOVDQU64(src, w.text)
	w.utf8.add(w.text)
	equal := func(b VecVirtual) OpmaskVirtual {
		k := K()
		VPCMPEQB(w.text, b, k)
		return k
	}
	lines := equal(w.lf)
	KORQ(equal(w.cr), lines, lines)
	w.separators = equal(w.delimiter)
	KORQ(lines, w.separators, w.separators)
	line, sep, quotes = GP64(), GP64(), GP64()
	KMOVQ(lines, line)
	KMOVQ(w.separators, sep)
	KMOVQ(equal(w.quote), quotes)
	return line, sep, quotes
}

func (w *wide) storePlain(dst Mem) {
	VMOVDQU8(w.end, w.separators, w.text)
	VMOVDQU64(w.text, dst)
}

func opmask(mask GPVirtual) OpmaskVirtual {
	k := K()
	KMOVQ(mask, k)
	return k
}

func (w *wide) markEnds(mask GPVirtual) { VMOVDQU8(w.end, opmask(mask), w.text) }

func (w *wide) markEmpty(mask GPVirtual) { VMOVDQU8(w.empty, opmask(mask), w.text) }

func (w *wide) storeKept(dst Register, keep GPVirtual) {
	// Compressing straight to memory is microcoded on Zen 4.
	VPCOMPRESSB(w.text, opmask(keep), w.text)
	VMOVDQU64(w.text, Mem{Base: dst})
}
