package feed

import (
	"io"
	"slices"
)

// readGap is the distance between two spans up to which copying the bytes
// between them is cheaper than another system call.
const readGap = 4 << 10

// ReadSpans appends the bytes of ascending spans of r to dst. It returns io.EOF
// if r is too short.
func ReadSpans(dst []byte, r io.ReaderAt, spans []Span) ([]byte, error) {
	for len(spans) > 0 {
		n := 1
		for n < len(spans) && spans[n].Start-spans[n-1].End <= readGap {
			n++
		}
		from, size := spans[0].Start, int(spans[n-1].End-spans[0].Start)
		dst = slices.Grow(dst, size)
		window := dst[len(dst) : len(dst)+size]
		if got, err := r.ReadAt(window, from); got < size {
			return dst, err
		}
		for _, s := range spans[:n] {
			dst = append(dst, window[s.Start-from:s.End-from]...)
		}
		spans = spans[n:]
	}
	return dst, nil
}
