package file

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/keydiff/keydiff/internal/disk"
)

// writebackStep is how much is written before the disk is asked to start on it,
// so that the final sync has little left to wait for.
const writebackStep = 4 << 20

// draft is a file that nobody sees until it is saved. Where the system allows
// it has no name, so that not even a killed process leaves it behind.
type draft struct {
	file *os.File
	// hidden is its temporary name, if it has one.
	hidden           string
	written, started int64
}

func hiddenName(dir string) string { return filepath.Join(dir, ".keydiff-"+rand.Text()+".tmp") }

func (d *draft) open(dir string) error {
	*d = (draft{file: createUnnamed(dir)})
	if d.file != nil {
		return nil
	}
	return d.openHidden(dir)
}

func (d *draft) openHidden(dir string) error {
	name := hiddenName(dir)
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		*d = draft{file: f, hidden: name}
	}
	return withoutPath(err)
}

func (d *draft) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	d.written += int64(n)
	if d.written-d.started >= writebackStep {
		startWriteback(d.file, d.started, d.written-d.started)
		d.started = d.written
	}
	return n, withoutPath(err)
}

// saveAs durably gives the draft a name in its folder. Unless replace is set, it
// fails with fs.ErrExist if the name is taken, and may then be called again.
func (d *draft) saveAs(path string, replace bool) error {
	if err := d.seal(filepath.Dir(path)); err != nil {
		return withoutPath(err)
	}
	rename := renameNew
	if replace {
		rename = os.Rename
	}
	if err := rename(d.hidden, path); err != nil {
		return err
	}
	d.hidden = ""
	return disk.SyncFolder(filepath.Dir(path))
}

// seal leaves the draft synced and closed, under its hidden name.
func (d *draft) seal(dir string) error {
	if d.file == nil {
		return nil
	}
	if err := d.file.Sync(); err != nil {
		return err
	}
	if d.hidden == "" {
		name := hiddenName(dir)
		if err := linkUnnamed(d.file, name); err != nil {
			return err
		}
		d.hidden = name
		if err := d.file.Sync(); err != nil { // its link count has changed
			return err
		}
	}
	f := d.file
	d.file = nil
	return f.Close()
}

func (d *draft) discard() (err error) {
	if d.file != nil {
		d.file.Close()
	}
	if d.hidden != "" {
		err = os.Remove(d.hidden)
	}
	*d = draft{}
	return err
}

// renameNew is os.Rename that never replaces a file.
func renameNew(from, to string) error {
	if os.Link(from, to) == nil {
		return os.Remove(from)
	}
	// Either the name is taken, or the file system has no hard links.
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return os.Rename(from, to)
}

// withoutPath drops a temporary name, which would mean nothing to the user.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
