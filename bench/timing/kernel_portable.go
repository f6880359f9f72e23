//go:build purego || !amd64

package timing

func kernel() string { return "portable" }
