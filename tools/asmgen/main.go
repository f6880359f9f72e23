// Command asmgen writes keydiff's amd64 kernels. It is a module of its own so
// that keydiff's users do not depend on avo.
package main

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	kernel := flag.String("kernel", "", "the kernel to write")
	flag.Parse()
	ConstraintExpr("!purego")
	switch *kernel {
	case "csv":
		csvKernel()
	case "unquoted":
		unquotedKernel()
	case "ends":
		endsKernel()
	case "interleave":
		interleaveKernel()
	case "hash":
		hashKernel()
	case "prefetch":
		prefetchKernel()
	case "snappy":
		snappyKernel()
	case "format":
		formatKernels()
	default:
		log.Fatalf("unknown kernel %q", *kernel)
	}
	Generate()
}

// chunk is 64 bytes in two vector registers.
type chunk [2]VecVirtual

func newChunk() chunk { return chunk{YMM(), YMM()} }

func load(m Mem) chunk {
	c := newChunk()
	VMOVDQU(m, c[0])
	VMOVDQU(m.Offset(32), c[1])
	return c
}

func (c chunk) store(m Mem) {
	VMOVDQU(c[0], m)
	VMOVDQU(c[1], m.Offset(32))
}

// equal is 0xFF where c has the byte that fills b.
func (c chunk) equal(b VecVirtual) chunk {
	out := newChunk()
	VPCMPEQB(c[0], b, out[0])
	VPCMPEQB(c[1], b, out[1])
	return out
}

// or changes c in place.
func (c chunk) or(d chunk) chunk {
	VPOR(c[0], d[0], c[0])
	VPOR(c[1], d[1], c[1])
	return c
}

// bits gathers the top bit of each byte.
func (c chunk) bits() GPVirtual {
	lo, hi := GP64(), GP64()
	VPMOVMSKB(c[0], lo.As32())
	VPMOVMSKB(c[1], hi.As32())
	SHLQ(U8(32), hi)
	ORQ(hi, lo)
	return lo
}

func clone(from Op) GPVirtual {
	r := GP64()
	MOVQ(from, r)
	return r
}

func zero() GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

func fill(b Op) VecVirtual {
	v := YMM()
	VMOVQ(clone(b), v.AsX())
	VPBROADCASTB(v.AsX(), v)
	return v
}

func table(name string, words ...uint64) Mem {
	m := GLOBL(name, RODATA|NOPTR)
	for i, w := range words {
		DATA(8*i, U64(w))
	}
	return m
}
