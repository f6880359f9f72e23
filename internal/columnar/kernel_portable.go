//go:build !amd64 || purego

package columnar

func weaveKernel(dst []byte, at, limit int, lanes []lane, ends []int32) int {
	return weavePortable(dst, at, limit, lanes, ends)
}
