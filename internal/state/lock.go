package state

import (
	"fmt"
	"os"

	"github.com/gofrs/flock"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/filelock"
)

const lockName = "lock"

// folderLock makes its holder the only writer of a state folder.
type folderLock struct {
	file   *flock.Flock
	folder disk.Path
	// made is set if the folder did not exist before.
	made bool
}

func lockFolder(folder disk.Path) (*folderLock, error) {
	_, missing := os.Stat(string(folder))
	if err := folder.Make(); err != nil {
		return nil, fmt.Errorf("making the state folder: %w", err)
	}
	file, err := filelock.Try(folder.Join(lockName))
	if err != nil {
		return nil, fmt.Errorf("locking the state folder: %w", err)
	} else if file == nil {
		return nil, &fault.LockedError{Dir: string(folder)}
	}
	return &folderLock{file, folder, missing != nil}, nil
}

// release also removes a folder that was made for a list that never came. If
// that fails, the folder is merely left empty.
func (l *folderLock) release() error {
	if names, _ := l.folder.Names(); l.made && len(names) == 1 && os.Remove(l.file.Path()) == nil {
		_ = os.Remove(string(l.folder))
	}
	l.made = false
	return l.file.Close()
}
