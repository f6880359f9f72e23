//go:build purego || !amd64

package file

func unmark(dst, src []byte, delimiter byte) int { return copyPlain(dst, src, delimiter) }
