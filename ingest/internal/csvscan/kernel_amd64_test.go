//go:build !purego

package csvscan

import (
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/simd"
)

// Kernels returns a maker of parsers for each kernel that this CPU can run.
func Kernels(l text.Layout) (makers []func() text.Parser) {
	kernels := []kernel{newKernel(), {}}
	if simd.HasAVX2() {
		kernels = append(kernels, kernel{scan: scanAVX2})
	}
	for i := range kernels {
		makers = append(makers, func() text.Parser {
			p := New(l, Dialect{}).(*parser)
			p.scan = kernels[i].scan
			return p
		})
	}
	return makers
}
