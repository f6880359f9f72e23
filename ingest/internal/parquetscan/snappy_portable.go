//go:build !amd64 || purego

package parquetscan

func unsnap(dst, src []byte) bool { return unsnapPortable(dst, src) }
