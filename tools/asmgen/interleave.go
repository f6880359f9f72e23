package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// interleaveKernel writes the kernel declared in internal/columnar/kernel_amd64.go.
func interleaveKernel() {
	// A lane is two slices: its data, and its spans.
	const stride, laneSize, dataLen, spans = 32, 48, 8, 24

	TEXT("interleaveAVX2", NOSPLIT, "func(dst *byte, at, limit int, lanes *byte, width int, ends *int32, n int) int")
	// These are the registers of REP MOVSB.
	out, src, size := RDI, RSI, RCX
	dst := Load(Param("dst"), GP64())
	Load(Param("at"), out)
	ADDQ(dst, out)
	limit := Load(Param("limit"), GP64())
	ADDQ(dst, limit)
	last := Load(Param("width"), GP64())
	IMUL3Q(U32(laneSize), last, last)
	lane := Load(Param("lanes"), GP64())
	ADDQ(lane, last)
	r, t, y := zero(), GP64(), YMM()

	Label("row")
	CMPQ(out, limit)
	JHI(LabelRef("done"))
	Load(Param("lanes"), lane)
	Label("cell")
	MOVQ(Mem{Base: lane, Disp: spans}, t)
	MOVL(Mem{Base: t, Index: r, Scale: 8}, size.As32())
	MOVL(Mem{Base: t, Index: r, Scale: 8, Disp: 4}, src.As32())
	LEAQ(Mem{Base: src, Index: size, Scale: 1, Disp: stride}, t)
	ADDQ(Mem{Base: lane}, src)
	CMPQ(t, Mem{Base: lane, Disp: dataLen})
	JHI(LabelRef("exact"))
	VMOVDQU(Mem{Base: src}, y)
	VMOVDQU(y, Mem{Base: out})
	CMPQ(size, U8(stride))
	JHI(LabelRef("long"))
	Label("copied")
	MOVB(U8(0xFF), Mem{Base: out, Index: size, Scale: 1})
	LEAQ(Mem{Base: out, Index: size, Scale: 1, Disp: 1}, out)
	ADDQ(U8(laneSize), lane)
	CMPQ(lane, last)
	JCS(LabelRef("cell"))

	end := clone(out)
	SUBQ(dst, end)
	Load(Param("ends"), t)
	MOVL(end.As32(), Mem{Base: t, Index: r, Scale: 4})
	INCQ(r)
	CMPQ(r, Load(Param("n"), t))
	JLT(LabelRef("row"))
	Label("done")
	Store(r, ReturnIndex(0))
	VZEROUPPER()
	RET()

	fits := func() {
		LEAQ(Mem{Base: out, Index: size, Scale: 1}, t)
		CMPQ(t, limit)
		JHI(LabelRef("done"))
	}
	Label("long")
	fits()
	MOVQ(U32(stride), t)
	Label("more")
	VMOVDQU(Mem{Base: src, Index: t, Scale: 1}, y)
	VMOVDQU(y, Mem{Base: out, Index: t, Scale: 1})
	ADDQ(U8(stride), t)
	CMPQ(t, size)
	JCS(LabelRef("more"))
	JMP(LabelRef("copied"))

	Comment("The cell is NULL or empty, or its data has no room for reading ahead.")
	Label("exact")
	TESTL(size.As32(), size.As32())
	JZ(LabelRef("copied"))
	JS(LabelRef("empty"))
	SUBQ(U8(stride), t)
	CMPQ(t, Mem{Base: lane, Disp: dataLen})
	JHI(LabelRef("done"))
	fits()
	// avo has no REP prefix.
	Instruction(&ir.Instruction{Opcode: "REP; MOVSB", Inputs: []Op{src, out, size}, Outputs: []Op{src, out, size}})
	JMP(LabelRef("copied"))
	Label("empty")
	MOVB(U8(0xFE), Mem{Base: out})
	MOVL(U32(1), size.As32())
	JMP(LabelRef("copied"))
}
