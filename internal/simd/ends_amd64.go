//go:build !purego

package simd

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Kernel names the code that scans text on this machine: "avx512", "avx2" or
// "portable".
func Kernel() string {
	switch {
	case HasAVX512():
		return "avx512"
	case HasAVX2():
		return "avx2"
	}
	return "portable"
}

// HasAVX512 reports whether the CPU also has all that the wider CSV kernel uses.
func HasAVX512() bool {
	return HasAVX2() && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2
}

// HasAVX2 reports whether the CPU has all that the assembly kernels use.
func HasAVX2() bool {
	return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT && cpu.X86.HasPCLMULQDQ
}

// endsAVX2 writes the offset past each End in size bytes of src, a positive
// multiple of 64, and returns how many there are.
//
//go:noescape
func endsAVX2(dst *int32, src *byte, size int) int

// vectorEnds does the work of Ends for the first done bytes.
func vectorEnds(dst []int32, rows []byte) (_ []int32, done int) {
	done = len(rows) &^ 63
	if done == 0 || !HasAVX2() {
		return dst, 0
	}
	n := endsAVX2(unsafe.SliceData(dst[len(dst):]), &rows[0], done)
	return dst[:len(dst)+n], done
}
