package state

import (
	"fmt"
	"os"

	"github.com/gofrs/flock"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/filelock"
	"github.com/keydiff/keydiff/internal/store"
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
		return nil, fmt.Errorf("making the hash list's folder: %w", err)
	}
	file, err := filelock.Try(folder.Join(lockName))
	if err != nil {
		return nil, fmt.Errorf("locking the hash list's folder: %w", err)
	} else if file == nil {
		return nil, &fault.LockedError{Dir: string(folder)}
	}
	makePrivate(folder)
	return &folderLock{file, folder, missing != nil}, nil
}

// makePrivate closes a list's files to others, as a copy or an earlier release may
// have left them open. It leaves a file that is someone else's, or that has no mode.
func makePrivate(folder disk.Path) {
	if !store.Holds(folder) {
		return
	}
	names, _ := folder.Names() // the run's own reads report a folder that cannot be read
	for _, name := range names {
		info, err := os.Lstat(folder.Join(name))
		if err == nil && Owns(name) && info.Mode().IsRegular() {
			_ = os.Chmod(folder.Join(name), info.Mode()&^0o077)
		}
	}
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
