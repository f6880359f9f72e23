//go:build purego || !amd64

package simd

// Kernel names the code that scans text on this machine.
func Kernel() string { return "portable" }

func vectorEnds(dst []int32, _ []byte) (_ []int32, done int) { return dst, 0 }
