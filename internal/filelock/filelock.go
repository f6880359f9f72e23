// Package filelock takes locks on files that their holders may remove.
package filelock

import (
	"os"

	"github.com/gofrs/flock"
)

// Try locks the file at path, which it creates for its owner only. It returns nil
// if someone else holds the lock. The caller closes the file to let go.
func Try(path string) (*flock.Flock, error) {
	file := flock.New(path)
	locked, err := file.TryLock()
	if err != nil {
		return nil, err
	}
	// The last holder may have removed the file as it let go.
	held, heldErr := file.Stat()
	named, namedErr := os.Stat(path)
	if locked && heldErr == nil && namedErr == nil && os.SameFile(held, named) {
		return file, nil
	}
	return nil, file.Close()
}
