package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// unquotedKernel writes the kernel declared in target/file.
func unquotedKernel() {
	TEXT("copyUnquotedAVX2", NOSPLIT, "func(dst, src *byte, size int, delimiter uint64) int")
	dst, src, last := Load(Param("dst"), GP64()), Load(Param("src"), GP64()), Load(Param("size"), GP64())
	delimiter := fill(Load(Param("delimiter"), GP64()))
	end, empty, quote, lf, cr := fill(U32(0xFF)), fill(U32(0xFE)), fill(U32('"')), fill(U32('\n')), fill(U32('\r'))
	SUBQ(U8(64), last)
	at := zero()

	Comment("The last chunk overlaps the one before.")
	Label("chunk")
	CMPQ(at, last)
	CMOVQGT(last, at)
	text := load(Mem{Base: src, Index: at, Scale: 1})
	stops := text.equal(delimiter).or(text.equal(empty)).or(text.equal(quote)).or(text.equal(lf)).or(text.equal(cr)).bits()
	for i, ends := range text.equal(end) {
		VPBLENDVB(ends, delimiter, text[i], text[i])
	}
	text.store(Mem{Base: dst, Index: at, Scale: 1})
	TZCNTQ(stops, stops)
	JCC(LabelRef("done"))
	CMPQ(at, last)
	JEQ(LabelRef("done"))
	ADDQ(U8(64), at)
	JMP(LabelRef("chunk"))

	Label("done")
	ADDQ(stops, at)
	Store(at, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
