//go:build purego || !amd64

package csvscan

import "github.com/keydiff/keydiff/ingest/internal/text"

// Kernels returns a maker of parsers for the one kernel.
func Kernels(l text.Layout) []func() text.Parser {
	return []func() text.Parser{func() text.Parser { return New(l, Dialect{}) }}
}
