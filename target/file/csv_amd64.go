//go:build !purego

package file

import "github.com/keydiff/keydiff/internal/simd"

//go:generate go run -C ../../tools/asmgen . -kernel unmark -pkg file -out ../../target/file/csv_amd64.s

// unmarkAVX2 does the work of copyPlain for a size of at least 64.
//
//go:noescape
func unmarkAVX2(dst, src *byte, size int, delimiter uint64) int

func unmark(dst, src []byte, delimiter byte) int {
	if len(src) < 64 || !simd.HasAVX2() {
		return copyPlain(dst, src, delimiter)
	}
	return unmarkAVX2(&dst[:len(src)][0], &src[0], len(src), uint64(delimiter))
}
