package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// csvKernel writes the kernels declared in ingest/internal/csvscan.
func csvKernel() {
	csvScan("scanAVX2", newNarrow())
	csvScan("scanAVX512", &wide{})
}

// vectors is the part of a CSV kernel that depends on the instruction set. A mask
// has a bit for each byte of a 64-byte chunk.
type vectors interface {
	start(delimiter Register)
	// classify loads a chunk. A separator is a delimiter or a line end.
	classify(src Mem) (line, sep, quotes GPVirtual)
	// storePlain writes the chunk with End over each separator.
	storePlain(dst Mem)
	// These put End, or Empty, over the bytes of a mask.
	markEnds(mask GPVirtual)
	markEmpty(mask GPVirtual)
	// storeKept writes only the bytes of keep, and up to 64 of any value after them.
	storeKept(dst Register, keep GPVirtual)
	// unchecked is zero if all the chunks are known to be UTF-8.
	unchecked() GPVirtual
}

func csvScan(name string, v vectors) {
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

	TEXT(name, NOSPLIT, "func(dst, src *byte, size int, delimiter uint64, ends *[3]int32, room int) (filled int, unchecked uint64)")
	lastLine, lastSep, lastClose, lastStart := AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8)
	inQuote, pending := AllocLocal(8), AllocLocal(8) // pending: inQuote or lastClose
	size, endsLimit, seps, srcBase, dstBase := AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8)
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
	v.start(Load(Param("delimiter"), GP64()))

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
	line, sep, quotes := v.classify(Mem{Base: src})
	odd := after(line, lastLine)
	ANDQ(line, odd)
	ORQ(quotes, odd)
	ORQ(pending, odd)
	JNZ(LabelRef("general"))

	Comment("No quote, CRLF or blank line: write End over each separator.")
	v.storePlain(Mem{Base: dst})
	carry(line, lastLine)
	carry(sep, lastSep)
	finish("plain", line, sep, nil)

	Label("general")
	Comment("A carry-less multiply by all ones marks from each opening quote up to its closing one.")
	x, all, inside := X0, X1, GP64() // these instructions cannot reach past X15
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
	v.markEnds(sep)
	TESTQ(empty, empty)
	JZ(LabelRef("squeeze"))
	ORQ(empty, keep)
	v.markEmpty(empty)

	Label("squeeze")
	v.storeKept(dst, keep)
	finish("general", line, sep, keep)

	Label("done")
	SUBQ(Load(Param("ends"), GP64()), ends)
	Store(ends, ReturnIndex(0))
	Store(v.unchecked(), ReturnIndex(1))
	VZEROUPPER()
	RET()
}
