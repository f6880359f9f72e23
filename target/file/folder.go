package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/keydiff/keydiff/engine"
)

const numberedPrefix = "changes-"

// folder is a destination that gets a new file each run, numbered one past the
// highest that is there.
type folder struct {
	dir, extension string
	draft
}

func isFolder(path string) bool { return path != "" && os.IsPathSeparator(path[len(path)-1]) }

func (f *folder) String() string { return f.dir }

func (f *folder) inspect() (engine.Contents, error) {
	last, err := f.lastNumber()
	if last > 0 {
		return engine.Occupied, err
	}
	return engine.Untracked, err
}

// lastNumber counts files of any format, and those that a loader has renamed
// with a suffix.
func (f *folder) lastNumber() (uint64, error) {
	entries, err := os.ReadDir(f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	var last uint64
	for _, entry := range entries {
		stem, _, _ := strings.Cut(entry.Name(), ".")
		digits, ok := strings.CutPrefix(stem, numberedPrefix)
		if n, err := strconv.ParseUint(digits, 10, 63); ok && err == nil {
			last = max(last, n)
		}
	}
	return last, err
}

func (f *folder) create() (io.Writer, error) {
	if err := makeFolder(filepath.Clean(f.dir)); err != nil {
		return nil, err
	}
	return &f.draft, f.open(f.dir)
}

func (f *folder) publish() (string, error) {
	n, err := f.lastNumber()
	if err != nil {
		return "", err
	}
	for {
		n++
		path := filepath.Join(f.dir, fmt.Sprintf("%s%06d.%s", numberedPrefix, n, f.extension))
		switch err := f.saveAs(path, false); {
		case err == nil:
			return path, nil
		case !errors.Is(err, fs.ErrExist): // otherwise another list's run took the number
			return "", err
		}
	}
}

// makeFolder creates dir and its parents so that they survive a power cut.
func makeFolder(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(parent)
}
