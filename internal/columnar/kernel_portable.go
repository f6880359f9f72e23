//go:build !amd64 || purego

package columnar

func interleaveKernel(dst []byte, at, limit int, lanes []lane, ends []int32) int {
	return interleavePortable(dst, at, limit, lanes, ends)
}

func (family) kernel() kernel { return nil }

func vectorSpans[T int32 | int64]([]Span, []T) (done int, ascending bool) { return 0, true }
