//go:build !purego

package columnar

import (
	"unsafe"

	"github.com/keydiff/keydiff/internal/simd"
)

// interleaveAVX2 is interleavePortable for n > 0 rows of width > 0 lanes.
//
//go:noescape
func interleaveAVX2(dst *byte, at, limit int, lanes *byte, width int, ends *int32, n int) int

func interleaveKernel(dst []byte, at, limit int, lanes []lane, ends []int32) int {
	if !simd.HasAVX2() || len(lanes) == 0 {
		return interleavePortable(dst, at, limit, lanes, ends)
	}
	return interleaveAVX2(&dst[0], at, limit, (*byte)(unsafe.Pointer(&lanes[0])), len(lanes), &ends[0], len(ends))
}
