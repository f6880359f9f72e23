package spill

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

func mapMemory(size, _ int) (whole, usable []byte, err error) {
	whole = make([]byte, size)
	return whole, whole, nil
}

func unmap([]byte) {}

func createUnnamed(dir string) (*os.File, error) {
	const flag = os.O_RDWR | os.O_CREATE | os.O_EXCL | windows.FILE_FLAG_DELETE_ON_CLOSE
	return os.OpenFile(filepath.Join(dir, "keydiff-"+rand.Text()), flag, 0o600)
}
