package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// csvKernel writes the kernel declared in ingest/internal/csvscan. A mask has a
// bit for each byte of a 64-byte chunk.
func csvKernel() {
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
	squeeze := table("squeeze", shuffles...)
	const ones, powers = 0x0101010101010101, 0x8040201008040201
	spread := table("spread", 0, ones, 2*ones, 3*ones, 4*ones, 5*ones, 6*ones, 7*ones)
	selects := table("selects", powers, powers, powers, powers)

	// expand is the inverse of chunk.bits.
	expand := func(mask GPVirtual) chunk {
		all, out := YMM(), newChunk()
		VMOVQ(mask, all.AsX())
		VPBROADCASTQ(all.AsX(), all)
		for i, v := range out {
			VPSHUFB(spread.Offset(32*i), all, v)
			VPAND(selects, v, v)
			VPCMPEQB(selects, v, v)
		}
		return out
	}
	// after marks the bytes that follow those of mask. The carry holds the last
	// bit of the chunk before.
	after := func(mask GPVirtual, carry Mem) GPVirtual {
		out := GP64()
		LEAQ(Mem{Base: mask, Index: mask, Scale: 1}, out)
		ORQ(carry, out)
		return out
	}
	carry := func(mask GPVirtual, to Mem) {
		top := clone(mask)
		SHRQ(U8(63), top)
		MOVQ(top, to)
	}

	TEXT("scanAVX2", NOSPLIT, "func(dst, src *byte, size int, delimiter uint64, ends *[3]int32, room int) int")
	lastLine, lastSep, lastClose, lastStart := AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8)
	inQuote, pending := AllocLocal(8), AllocLocal(8) // pending: inQuote or lastClose
	size, endsLimit, seps, srcBase, dstBase := AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8)
	blended := AllocLocal(64)
	for _, m := range []Mem{lastClose, lastStart, inQuote, pending, seps} {
		MOVQ(U32(0), m)
	}
	MOVQ(U32(1), lastLine)
	MOVQ(U32(1), lastSep)
	dst := Load(Param("dst"), GP64())
	src := Load(Param("src"), GP64())
	MOVQ(dst, dstBase)
	MOVQ(src, srcBase)
	t := Load(Param("size"), GP64())
	ADDQ(src, t)
	MOVQ(t, size)
	ends := Load(Param("ends"), GP64())
	t = Load(Param("room"), GP64())
	IMUL3Q(U8(12), t, t)
	ADDQ(ends, t)
	MOVQ(t, endsLimit)
	delimiter := fill(Load(Param("delimiter"), GP64()))
	lf, cr, quote := fill(U32('\n')), fill(U32('\r')), fill(U32('"'))

	// finish records the rows that end in the chunk and moves to the next. keep
	// is nil if no byte was dropped.
	finish := func(name string, line, sep, keep GPVirtual) {
		Label(name + "_row")
		// One row is recorded even if none ends here, and then not counted,
		// because a branch on that would be mispredicted on most rows.
		upto, n, t := GP64(), GP64(), GP64()
		BLSMSKQ(line, upto)
		POPCNTQ(upto, n)
		LEAQ(Mem{Base: src, Index: n, Scale: 1}, t)
		SUBQ(srcBase, t)
		MOVL(t.As32(), Mem{Base: ends, Disp: 4})
		if keep != nil {
			MOVQ(keep, n)
			ANDQ(upto, n)
			POPCNTQ(n, n)
		}
		ADDQ(dst, n)
		SUBQ(dstBase, n)
		MOVL(n.As32(), Mem{Base: ends})
		ANDQ(sep, upto)
		POPCNTQ(upto, upto)
		ADDQ(seps, upto)
		MOVL(upto.As32(), Mem{Base: ends, Disp: 8})
		LEAQ(Mem{Base: ends, Disp: 12}, t)
		BLSRQ(line, line)
		CMOVQCC(t, ends)
		JNZ(LabelRef(name + "_row"))

		POPCNTQ(sep, sep)
		ADDQ(sep, seps)
		if keep != nil {
			POPCNTQ(keep, keep)
			ADDQ(keep, dst)
		} else {
			ADDQ(U8(64), dst)
		}
		ADDQ(U8(64), src)
		CMPQ(ends, endsLimit)
		JCC(LabelRef("done"))
		CMPQ(src, size)
		JCS(LabelRef("chunk"))
		JMP(LabelRef("done"))
	}

	Label("chunk")
	text := load(Mem{Base: src})
	lineBytes := text.equal(lf).or(text.equal(cr))
	sepBytes := text.equal(delimiter).or(lineBytes)
	line, sep, quotes := lineBytes.bits(), sepBytes.bits(), text.equal(quote).bits()
	odd := after(line, lastLine)
	ANDQ(line, odd)
	ORQ(quotes, odd)
	ORQ(pending, odd)
	JNZ(LabelRef("general"))

	Comment("No quote, CRLF or blank line: write End over each separator.")
	sepBytes.or(text).store(Mem{Base: dst})
	carry(line, lastLine)
	carry(sep, lastSep)
	finish("plain", line, sep, nil)

	Label("general")
	Comment("A carry-less multiply by all ones marks from each opening quote up to its closing one.")
	x, all, inside := XMM(), XMM(), GP64()
	VMOVQ(quotes, x)
	VPCMPEQB(x, x, all)
	VPCLMULQDQ(U8(0), all, x, x)
	VMOVQ(x, inside)
	XORQ(inQuote, inside)
	ANDNQ(line, inside, line)
	ANDNQ(sep, inside, sep)
	opens, closes := clone(quotes), GP64()
	ANDQ(inside, opens)
	ANDNQ(quotes, inside, closes)
	SARQ(U8(63), inside)
	MOVQ(inside, inQuote)

	Comment("A quote opens only at a cell's start or as the second of a pair, and closes only before those.")
	afterClose := after(closes, lastClose)
	carry(closes, lastClose)
	ORQ(lastClose, inside)
	MOVQ(inside, pending)
	starts := after(sep, lastSep)
	carry(sep, lastSep)
	ANDQ(opens, starts)
	XORQ(starts, opens) // now the second quotes of pairs
	ANDNQ(afterClose, sep, afterClose)
	CMPQ(afterClose, opens)
	JNE(LabelRef("done"))

	Comment("The closing quote of an empty string stays, to become Empty.")
	empty := after(starts, lastStart)
	carry(starts, lastStart)
	ANDQ(closes, empty)
	next := zero()
	CMPB(Mem{Base: src, Disp: 64}, U8('"'))
	SETEQ(next.As8())
	SHLQ(U8(63), next)
	beforeQuote := clone(quotes)
	SHRQ(U8(1), beforeQuote)
	ORQ(next, beforeQuote)
	ANDNQ(empty, beforeQuote, empty)

	Comment("Drop the other quotes, and each line end that follows one.")
	keep := after(line, lastLine)
	carry(line, lastLine)
	ANDQ(line, keep)
	XORQ(keep, line)
	XORQ(keep, sep)
	ORQ(quotes, keep)
	NOTQ(keep)
	ORQ(opens, keep)
	text.or(expand(sep))
	TESTQ(empty, empty)
	JZ(LabelRef("squeeze"))
	ORQ(empty, keep)
	marks := expand(empty)
	for _, v := range marks {
		VPADDB(v, v, v) // 0xFF to 0xFE
	}
	text.or(marks)

	Label("squeeze")
	text.store(blended)
	out, rest, base := clone(dst), clone(keep), GP64()
	LEAQ(squeeze, base)
	for i := range 8 {
		eight, bits := XMM(), GP64()
		MOVBLZX(rest.As8(), bits.As32())
		SHRQ(U8(8), rest)
		VMOVQ(blended.Offset(8*i), eight)
		VPSHUFB(Mem{Base: base, Index: bits, Scale: 8}, eight, eight)
		VMOVQ(eight, Mem{Base: out})
		POPCNTL(bits.As32(), bits.As32())
		ADDQ(bits, out)
	}
	finish("general", line, sep, keep)

	Label("done")
	SUBQ(Load(Param("ends"), GP64()), ends)
	Store(ends, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
