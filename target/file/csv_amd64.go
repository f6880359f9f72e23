//go:build !purego

package file

import "github.com/keydiff/keydiff/internal/simd"

//go:generate go run -C ../../tools/asmgen . -kernel unquoted -pkg file -out ../../target/file/csv_amd64.s

// copyUnquotedAVX2 does the work of copyUnquotedPortable for a size of at least 64.
//
//go:noescape
func copyUnquotedAVX2(dst, src *byte, size int, delimiter uint64) int

func copyUnquoted(dst, src []byte, delimiter byte) int {
	if len(src) < 64 || !simd.HasAVX2() {
		return copyUnquotedPortable(dst, src, delimiter)
	}
	return copyUnquotedAVX2(&dst[:len(src)][0], &src[0], len(src), uint64(delimiter))
}
