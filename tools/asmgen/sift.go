package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// siftKernel writes the kernel declared in ingest/internal/text.
func siftKernel() {
	TEXT("siftAVX2", NOSPLIT, "func(dst, src *byte, size int) int")
	dst, src, end := Load(Param("dst"), GP64()), Load(Param("src"), GP64()), Load(Param("size"), GP64())
	ADDQ(src, end)
	last := zero()

	Label("chunk")
	for _, v := range load(Mem{Base: src}) {
		high, next := GP64(), GP64()
		VMOVDQU(v, Mem{Base: dst})
		VPMOVMSKB(v, high.As32())
		LEAQ(Mem{Base: dst, Disp: 32}, next)
		SHRL(U8(31), last.As32())
		ORL(high.As32(), last.As32())
		CMOVQNE(next, dst)
		MOVL(high.As32(), last.As32())
	}
	ADDQ(U8(64), src)
	CMPQ(src, end)
	JCS(LabelRef("chunk"))

	SUBQ(Load(Param("dst"), GP64()), dst)
	Store(dst, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
