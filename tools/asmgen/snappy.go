package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// snappyTags describes each tag that the kernel's quick path can take: the
// element's size, then the mask and the addend that make its offset from the
// next two bytes. A literal gets an offset that passes the checks, and a tag for
// the careful path gets one that fails them.
func snappyTags(stride uint64) Mem {
	var words [256]uint64
	for tag := range uint64(len(words)) {
		size, mask, addend := tag>>2+1, uint64(0), uint64(0)
		switch tag & 3 {
		case 0:
			addend = stride
		case 1:
			size, mask, addend = 4+tag>>2&7, 0xFF, tag>>5<<8
		case 2:
			mask = 0xFFFF
		}
		if size > stride {
			mask, addend = 0, 0
		}
		words[tag] = size | mask<<16 | addend<<32
	}
	return table("snappyTags", words[:]...)
}

// snappyKernel writes the kernel declared in
// ingest/internal/parquetscan/snappy_amd64.go.
func snappyKernel() {
	const stride = 32
	tagTable := snappyTags(stride)

	TEXT("unsnapAVX2", NOSPLIT, "func(dst, dstEnd, src, srcEnd *byte) bool")
	first := Load(Param("dst"), GP64())
	outEnd, in, inEnd := Load(Param("dstEnd"), GP64()), Load(Param("src"), GP64()), Load(Param("srcEnd"), GP64())
	out, tags, tag, size, offset, from := clone(first), GP64(), GP64(), GP64(), GP64(), GP64()
	a, b, y := GP64(), GP64(), YMM()
	LEAQ(tagTable, tags)
	more := func() {
		CMPQ(out, outEnd)
		JCC(LabelRef("done"))
		CMPQ(in, inEnd)
	}

	Comment("in is one past the tag.")
	Label("start")
	MOVBLZX(Mem{Base: in}, tag.As32())
	INCQ(in)
	more()
	JCC(LabelRef("done"))
	Label("quick")
	entry := Mem{Base: tags, Index: tag, Scale: 8}
	MOVBLZX(entry, size.As32())
	MOVWLZX(entry.Offset(2), offset.As32())
	ANDL(Mem{Base: in}, offset.As32())
	ADDL(entry.Offset(4), offset.As32())
	CMPQ(offset, size)
	JCS(LabelRef("careful"))
	MOVQ(out, from)
	SUBQ(offset, from)
	CMPQ(from, first)
	JLT(LabelRef("careful"))
	Comment("Both candidates for the next tag are loaded before it is known which.")
	MOVL(tag.As32(), a.As32())
	SHRL(U8(2), a.As32())
	MOVBLZX(Mem{Base: in, Index: a, Scale: 1, Disp: 1}, b.As32())
	LEAQ(Mem{Base: in, Index: a, Scale: 1, Disp: 2}, a)
	ANDL(U8(3), tag.As32())
	CMOVQEQ(in, from)
	MOVBLZX(Mem{Base: in, Index: tag, Scale: 1}, offset.As32())
	LEAQ(Mem{Base: in, Index: tag, Scale: 1, Disp: 1}, in)
	CMOVQEQ(a, in)
	CMOVLEQ(b.As32(), offset.As32())
	MOVL(offset.As32(), tag.As32())
	VMOVDQU(Mem{Base: from}, y)
	VMOVDQU(y, Mem{Base: out})
	ADDQ(size, out)
	more()
	JCS(LabelRef("quick"))

	Label("done")
	DECQ(in)
	XORQ(inEnd, in)
	XORQ(outEnd, out)
	ORQ(in, out)
	ok := GP8()
	SETEQ(ok)
	Store(ok, ReturnIndex(0))
	VZEROUPPER()
	RET()
	Label("damaged")
	XORQ(in, in)
	JMP(LabelRef("done"))

	Label("careful")
	MOVL(Mem{Base: in}, offset.As32())
	MOVL(tag.As32(), a.As32())
	ANDL(U8(3), a.As32())
	JZ(LabelRef("literal"))
	ADDQ(a, in)
	CMPL(a.As32(), U8(2))
	JHI(LabelRef("far"))
	MOVWLZX(offset.As16(), offset.As32())
	JEQ(LabelRef("copy"))
	MOVBLZX(offset.As8(), offset.As32())
	ADDL(entry.Offset(4), offset.As32())
	JMP(LabelRef("copy"))
	Label("far")
	INCQ(in)
	Label("copy")
	MOVQ(out, from)
	SUBQ(offset, from)
	CMPQ(from, first)
	JLT(LabelRef("damaged"))
	TESTQ(offset, offset)
	JZ(LabelRef("damaged"))
	CMPQ(offset, U8(stride))
	JCC(LabelRef("strides"))
	Comment("Each pass doubles a pattern that overlaps its copy.")
	LEAQ(Mem{Base: out, Index: size, Scale: 1}, a)
	Label("pattern")
	load(Mem{Base: from}).store(Mem{Base: out})
	ADDQ(offset, out)
	ADDQ(offset, offset)
	CMPQ(out, a)
	JCS(LabelRef("pattern"))
	MOVQ(a, out)
	JMP(LabelRef("start"))

	Label("literal")
	CMPQ(size, U8(60))
	JLS(LabelRef("sized"))
	Comment("Its size is in the next one to four bytes.")
	LEAQ(Mem{Base: in, Index: size, Scale: 1, Disp: -60}, in)
	SUBL(U8(60), size.As32())
	SHLL(U8(3), size.As32())
	BZHIQ(size, offset, size)
	INCQ(size)
	Label("sized")
	MOVQ(in, from)
	ADDQ(size, in)
	CMPQ(in, inEnd)
	JHI(LabelRef("damaged"))
	Label("strides")
	LEAQ(Mem{Base: out, Index: size, Scale: 1}, a)
	CMPQ(a, outEnd)
	JHI(LabelRef("damaged"))
	Label("stride")
	VMOVDQU(Mem{Base: from}, y)
	VMOVDQU(y, Mem{Base: out})
	ADDQ(U8(stride), from)
	ADDQ(U8(stride), out)
	CMPQ(out, a)
	JCS(LabelRef("stride"))
	MOVQ(a, out)
	JMP(LabelRef("start"))
}
