package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// endsKernel writes the kernel declared in internal/simd/ends_amd64.go.
func endsKernel() {
	// Writing a fixed number of positions, right or not, avoids a branch that
	// depends on the lengths of cells.
	const unroll = 12

	TEXT("endsAVX2", NOSPLIT, "func(dst *int32, src *byte, size int) int")
	first := Load(Param("dst"), GP64())
	src := Load(Param("src"), GP64())
	size := Load(Param("size"), GP64())
	dst, pos, end := clone(first), zero(), fill(U32(0xFF))

	Label("chunk")
	mask := load(Mem{Base: src, Index: pos, Scale: 1}).equal(end).bits()
	at, n := clone(dst), GP64()
	POPCNTQ(mask, n)
	LEAQ(Mem{Base: dst, Index: n, Scale: 4}, dst)
	Label("more")
	for i := range unroll {
		t := GP64()
		TZCNTQ(mask, t)
		LEAL(Mem{Base: pos, Index: t, Scale: 1, Disp: 1}, t.As32())
		MOVL(t.As32(), Mem{Base: at, Disp: 4 * i})
		BLSRQ(mask, mask)
	}
	LEAQ(Mem{Base: at, Disp: 4 * unroll}, at)
	JNZ(LabelRef("more"))
	ADDQ(U8(64), pos)
	CMPQ(pos, size)
	JLT(LabelRef("chunk"))

	SUBQ(first, dst)
	SHRQ(U8(2), dst)
	Store(dst, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
