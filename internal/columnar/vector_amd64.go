//go:build !purego

package columnar

import (
	"unsafe"

	"github.com/keydiff/keydiff/internal/simd"
)

//go:generate go run -C ../../tools/asmgen . -kernel format -pkg columnar -out ../../internal/columnar/vector_amd64.s

//go:noescape
func intsAVX2(text *byte, spans, values *uint64, n int) (all bool)

//go:noescape
func floatsAVX2(text *byte, spans, values *uint64, n int) (all bool)

//go:noescape
func timestampsAVX2(text *byte, spans, values *uint64, n int) (all bool)

// spansAVX2 is between for n neighbouring rows, a positive multiple of 8.
//
//go:noescape
func spansAVX2(spans *uint64, offsets *int32, n int) (ascending bool)

func (f family) kernel() kernel {
	if !simd.HasAVX2() {
		return nil
	}
	return [...]kernel{wholes: intsAVX2, reals: floatsAVX2, instants: timestampsAVX2}[f]
}

// vectorSpans does the work of between for the first done of neighbouring rows.
func vectorSpans[T int32 | int64](spans []Span, offsets []T) (done int, ascending bool) {
	done = len(spans) &^ 7
	if done == 0 || unsafe.Sizeof(offsets[0]) != 4 || !simd.HasAVX2() {
		return 0, true
	}
	return done, spansAVX2((*uint64)(&spans[0]), (*int32)(unsafe.Pointer(&offsets[:done+1][0])), done)
}
