package main

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"log"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// xxh3Secret is the start of the default secret in the XXH3 specification.
const xxh3Secret = "b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221" +
	"b8084674f743248ee03590e6813a264c3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8" +
	"a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364eac5ac8334d3ebc3"

// hashKernel writes the kernel declared in internal/digest: XXH3-128 for
// inputs of 17 to 240 bytes.
func hashKernel() {
	raw, err := hex.DecodeString(xxh3Secret)
	if err != nil {
		log.Fatal(err)
	}
	var words []uint64
	for ; len(raw) > 0; raw = raw[8:] {
		words = append(words, binary.LittleEndian.Uint64(raw))
	}
	secret := table("secret", words...)
	primes := table("primes", 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x85EBCA77C2B2AE63, 0x165667919E3779F9)
	prime1, prime2, prime4, scramble := primes, primes.Offset(8), primes.Offset(16), primes.Offset(24)

	TEXT("sumsBMI2", NOSPLIT, "func(first *uint64, data *byte, offsets *int32, rows uint64)")
	first, data := Load(Param("first"), GP64()), Load(Param("data"), GP64())
	offsets, rows := Load(Param("offsets"), GP64()), Load(Param("rows"), GP64())
	start, size, lo, hi := GP64(), GP64(), GP64(), GP64()
	front := func(at int) Mem { return Mem{Base: start, Disp: at} }
	back := func(at int) Mem { return Mem{Base: start, Index: size, Scale: 1, Disp: -at} }

	// half adds the folded product of 16 keyed bytes to acc, and returns the sum
	// of their two words.
	half := func(acc GPVirtual, input, key Mem) GPVirtual {
		word, sum := clone(input.Offset(8)), GP64()
		MOVQ(input, RDX)
		LEAQ(Mem{Base: RDX, Index: word, Scale: 1}, sum)
		XORQ(key, RDX)
		XORQ(key.Offset(8), word)
		MULXQ(word, word, RDX)
		XORQ(RDX, word)
		ADDQ(word, acc)
		return sum
	}
	mix := func(a, b Mem, key int) {
		sumA := half(lo, a, secret.Offset(key))
		XORQ(half(hi, b, secret.Offset(key+16)), lo)
		XORQ(sumA, hi)
	}
	avalanche := func(accs ...GPVirtual) {
		for _, acc := range accs {
			shifted := clone(acc)
			SHRQ(U8(37), shifted)
			XORQ(shifted, acc)
			IMULQ(scramble, acc)
			shifted = clone(acc)
			SHRQ(U8(32), shifted)
			XORQ(shifted, acc)
		}
	}

	Label("row")
	i := GP64()
	TZCNTQ(rows, i)
	MOVL(Mem{Base: offsets, Index: i, Scale: 4}, start.As32())
	MOVL(Mem{Base: offsets, Index: i, Scale: 4, Disp: 4}, size.As32())
	SUBQ(start, size)
	ADDQ(data, start)
	MOVQ(size, lo)
	IMULQ(prime1, lo)
	XORL(hi.As32(), hi.As32())
	CMPQ(size, U32(128))
	JHI(LabelRef("long"))

	Comment("Up to 128 bytes are taken in pairs, from the middle outwards.")
	for pair := 3; pair >= 0; pair-- {
		skip := fmt.Sprint("pairs", pair)
		if pair > 0 {
			CMPQ(size, U8(32*pair))
			JLS(LabelRef(skip))
		}
		mix(front(16*pair), back(16*pair+16), 32*pair)
		if pair > 0 {
			Label(skip)
		}
	}
	JMP(LabelRef("finish"))

	Label("long")
	for at := 0; at < 128; at += 32 {
		mix(front(at), front(at+16), at)
	}
	avalanche(lo, hi)
	for at := 128; at < 224; at += 32 {
		CMPQ(size, U32(at+32))
		JCS(LabelRef("tail"))
		mix(front(at), front(at+16), at-125)
	}
	Label("tail")
	mix(back(16), back(32), 103)

	Label("finish")
	sum := GP64()
	LEAQ(Mem{Base: lo, Index: hi, Scale: 1}, sum)
	IMULQ(prime1, lo)
	IMULQ(prime4, hi)
	IMULQ(prime2, size)
	ADDQ(lo, hi)
	ADDQ(size, hi)
	avalanche(sum, hi)
	NEGQ(hi)
	SHLQ(U8(5), i) // the size of an entry
	MOVQ(sum, Mem{Base: first, Index: i, Scale: 1})
	MOVQ(hi, Mem{Base: first, Index: i, Scale: 1, Disp: 8})
	BLSRQ(rows, rows)
	JNZ(LabelRef("row"))
	RET()
}
