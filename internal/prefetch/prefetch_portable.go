//go:build purego || !amd64

package prefetch

// Bytes starts to load b into the cache.
func Bytes([]byte) {}
