//go:build !purego

package prefetch

// Bytes starts to load b into the cache.
//
//go:noescape
func Bytes(b []byte)
