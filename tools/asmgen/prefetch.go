package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// prefetchKernel writes the kernel declared in internal/prefetch.
func prefetchKernel() {
	TEXT("Bytes", NOSPLIT, "func(b []byte)")
	at := Load(Param("b").Base(), GP64())
	end := Load(Param("b").Len(), GP64())
	ADDQ(at, end)
	Label("line")
	PREFETCHT0(Mem{Base: at})
	ADDQ(U8(64), at)
	CMPQ(at, end)
	JCS(LabelRef("line"))
	RET()
}
