package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// narrow is vectors in AVX2.
type narrow struct {
	squeeze, spread, selects, blended Mem
	delimiter, lf, cr, quote          VecVirtual
	text, separators                  chunk
}

func newNarrow() *narrow {
	// An entry of squeeze is the shuffle that keeps the bytes whose bits are set
	// in its index. One spare entry allows a 16-byte load of the last.
	shuffles := make([]uint64, 257)
	for keep := range 256 {
		for bit := 7; bit >= 0; bit-- {
			if keep>>bit&1 == 1 {
				shuffles[keep] = shuffles[keep]<<8 | uint64(bit)
			}
		}
	}
	const ones, powers = 0x0101010101010101, 0x8040201008040201
	return &narrow{
		squeeze: table("squeeze", shuffles...),
		spread:  table("spread", 0, ones, 2*ones, 3*ones, 4*ones, 5*ones, 6*ones, 7*ones),
		selects: table("selects", powers, powers, powers, powers),
	}
}

func (n *narrow) start(delimiter Register) {
	n.blended = AllocLocal(64)
	n.delimiter, n.lf, n.cr, n.quote = fill(delimiter), fill(U32('\n')), fill(U32('\r')), fill(U32('"'))
}

func (n *narrow) classify(src Mem) (line, sep, quotes GPVirtual) {
	n.text = load(src)
	lines := n.text.equal(n.lf).or(n.text.equal(n.cr))
	n.separators = n.text.equal(n.delimiter).or(lines)
	return lines.bits(), n.separators.bits(), n.text.equal(n.quote).bits()
}

func (n *narrow) unchecked() GPVirtual { return clone(U32(1)) }

func (n *narrow) storePlain(dst Mem) { n.separators.or(n.text).store(dst) }

// expand is the inverse of chunk.bits.
func (n *narrow) expand(mask GPVirtual) chunk {
	all, out := YMM(), newChunk()
	VMOVQ(mask, all.AsX())
	VPBROADCASTQ(all.AsX(), all)
	for i, v := range out {
		VPSHUFB(n.spread.Offset(32*i), all, v)
		VPAND(n.selects, v, v)
		VPCMPEQB(n.selects, v, v)
	}
	return out
}

func (n *narrow) markEnds(mask GPVirtual) { n.text.or(n.expand(mask)) }

func (n *narrow) markEmpty(mask GPVirtual) {
	marks := n.expand(mask)
	for _, v := range marks {
		VPADDB(v, v, v) // 0xFF to 0xFE
	}
	n.text.or(marks)
}

func (n *narrow) storeKept(dst Register, keep GPVirtual) {
	n.text.store(n.blended)
	out, rest, base := clone(dst), clone(keep), GP64()
	LEAQ(n.squeeze, base)
	for i := range 8 {
		eight, bits := XMM(), GP64()
		MOVBLZX(rest.As8(), bits.As32())
		SHRQ(U8(8), rest)
		VMOVQ(n.blended.Offset(8*i), eight)
		VPSHUFB(Mem{Base: base, Index: bits, Scale: 8}, eight, eight)
		VMOVQ(eight, Mem{Base: out})
		POPCNTL(bits.As32(), bits.As32())
		ADDQ(bits, out)
	}
}
