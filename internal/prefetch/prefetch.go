// Package prefetch asks the CPU for memory that is about to be used. It changes
// no result, and does nothing where there is no kernel for it.
package prefetch

//go:generate go run -C ../../tools/asmgen . -kernel prefetch -pkg prefetch -out ../../internal/prefetch/prefetch_amd64.s
