//go:build !purego

package parquetscan

import (
	"encoding/binary"

	"github.com/keydiff/keydiff/internal/simd"
)

//go:generate go run -C ../../../tools/asmgen . -kernel snappy -pkg parquetscan -out ../../ingest/internal/parquetscan/snappy_amd64.s

// unsnapAVX2 decodes the elements of a Snappy block, and reports whether they
// fill dst exactly. It reads and writes less than slack bytes past the ends.
//
// A column's values make short literals and copies in no order that a CPU can
// predict. The library's decoder branches on each, and this one does not.
//
//go:noescape
func unsnapAVX2(dst, dstEnd, src, srcEnd *byte) bool

// unsnap is unsnapPortable for buffers that have slack.
func unsnap(dst, src []byte) bool {
	if !simd.HasAVX2() {
		return unsnapPortable(dst, src)
	}
	size, n := binary.Uvarint(src)
	out, in := dst[:len(dst)+slack], src[:len(src)+slack]
	return n > 0 && size == uint64(len(dst)) && unsnapAVX2(&out[0], &out[len(dst)], &in[n], &in[len(src)])
}
