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
	"github.com/keydiff/keydiff/internal/disk"
)

const (
	changesPrefix = "changes-"
	// A marker is an empty file whose name holds the last number taken in a folder.
	// It outlasts the changes files, and creating it is how a run takes a number.
	markerPrefix = ".keydiff-"
)

// IsFolder reports whether New takes path for a folder, because it ends in a slash.
func IsFolder(path string) bool { return path != "" && os.IsPathSeparator(path[len(path)-1]) }

// folder is a destination that gets a new file each run, numbered past every one
// that the folder or the list knows of.
type folder struct {
	dir, extension string
	// next is the least number that this run may take.
	next uint64
	draft
}

func (f *folder) String() string { return f.dir }

// inspect puts this run's number in the memo, so the list has it before the file
// appears, and a crash between the two cannot free it.
func (f *folder) inspect(memo string) (info engine.TargetInfo, err error) {
	found, err := f.list()
	if err != nil {
		return info, err
	}
	if found.lastFile > 0 {
		info.Contents = engine.Occupied
	}
	f.next, info.Memo, err = reserve(memo, f.dir, found.last())
	return info, err
}

// listing is the numbers in a folder. Files of any format count, and so do those
// that a loader has renamed with a suffix.
type listing struct {
	lastFile, lastMarker uint64
	markers              []uint64
}

func (l listing) last() uint64 { return max(l.lastFile, l.lastMarker) }

func (f *folder) list() (found listing, err error) {
	names, err := disk.Path(f.dir).Names()
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	}
	for _, name := range names {
		stem, _, _ := strings.Cut(name, ".")
		found.lastFile = max(found.lastFile, numberAfter(changesPrefix, stem))
		if n := numberAfter(markerPrefix, name); n > 0 {
			found.lastMarker = max(found.lastMarker, n)
			found.markers = append(found.markers, n)
		}
	}
	return found, err
}

// numberAfter returns 0 unless name is prefix and a number.
func numberAfter(prefix, name string) uint64 {
	digits, ok := strings.CutPrefix(name, prefix)
	n, err := strconv.ParseUint(digits, 10, 63)
	if !ok || err != nil {
		return 0
	}
	return n
}

func (f *folder) numbered(prefix string, n uint64) string {
	return filepath.Join(f.dir, fmt.Sprintf("%s%06d", prefix, n))
}

func (f *folder) create() (io.Writer, error) {
	if err := disk.MakeFolder(f.dir, 0o777); err != nil {
		return nil, err
	}
	return &f.draft, f.open(f.dir)
}

func (f *folder) publish() (string, error) {
	n, err := f.takeNumber()
	if err != nil {
		return "", err
	}
	path := f.numbered(changesPrefix, n) + "." + f.extension
	if err := f.saveAs(path, false); err != nil {
		return "", err
	}
	return path, nil
}

// takeNumber returns a number that no other run has or can get, and leaves its
// marker in place of the earlier ones.
func (f *folder) takeNumber() (uint64, error) {
	for n := f.next; ; {
		marker, err := os.OpenFile(f.numbered(markerPrefix, n), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		taken := errors.Is(err, fs.ErrExist)
		if err == nil {
			err = marker.Close()
		}
		if err != nil && !taken {
			return 0, err
		}
		// A marker is free again once another run has put a later one in its place.
		found, err := f.list()
		if err != nil {
			return 0, err
		}
		if taken || found.lastFile >= n || found.lastMarker > n {
			n = max(n, found.last()) + 1
			continue
		}
		for _, earlier := range found.markers {
			if earlier < n {
				_ = os.Remove(f.numbered(markerPrefix, earlier)) // one that stays does no harm
			}
		}
		return n, nil
	}
}
