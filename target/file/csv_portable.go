//go:build purego || !amd64

package file

func copyUnquoted(dst, src []byte, delimiter byte) int {
	return copyUnquotedPortable(dst, src, delimiter)
}
