// Package state opens a state folder: it holds the folder's lock, and gives each
// run the list as it is then, with its settings.
package state

import (
	"errors"
	"fmt"
	"strings"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/store"
)

// Folder is a place for one hash list, for one goroutine.
type Folder struct {
	// Name is for messages.
	Name string
	// files is nil once the folder is closed.
	files disk.Folder
	lock  *folderLock
	// writes counts the changes to the list, so that an outdated List is known.
	writes int
}

// At returns the folder at a path, which need not exist yet.
func At(dir string) (*Folder, error) {
	if scheme, _, isURL := strings.Cut(dir, "://"); isURL {
		return nil, fmt.Errorf("%s:// cannot hold a hash list; name a folder", scheme)
	}
	return On(dir, disk.Path(dir)), nil
}

// On returns a folder on any file system.
func On(name string, files disk.Folder) *Folder { return &Folder{Name: name, files: files} }

// Holds reports whether dir has a hash list, whole or damaged.
func Holds(dir string) bool { return store.Holds(disk.Path(dir)) }

// Owns reports whether a file of this name, in a state folder, is the list's.
func Owns(name string) bool { return name == lockName || store.Owns(name) }

// Lock makes the caller the folder's only writer until Close, and creates it if
// need be. Only a folder of the operating system has other writers to keep out.
func (f *Folder) Lock() (err error) {
	if path, shared := f.files.(disk.Path); shared && f.lock == nil {
		f.lock, err = lockFolder(path)
	}
	return err
}

// Close releases the lock. A List that is still open can no longer be changed.
func (f *Folder) Close() error {
	f.files = nil
	f.writes++
	if f.lock == nil {
		return nil
	}
	return f.lock.release()
}

// List is a folder's hash list as one run sees it.
type List struct {
	*store.Store
	// Settings is nil if there is no list.
	Settings *settings.Settings
	Folder   *Folder
	writes   int
}

// Open reads the manifest afresh. If the list is to be replaced, a damaged one
// counts as none.
func (f *Folder) Open(replacing bool) (*List, error) {
	if f.files == nil {
		return nil, errors.New("the hash list has been closed")
	}
	s, err := store.Open(f.files)
	list := &List{Store: s, Folder: f, writes: f.writes}
	if err == nil && s.Exists() {
		list.Settings, err = readSettings(s)
	}
	if _, damaged := errors.AsType[*store.Damage](err); err != nil && (!damaged || !replacing) {
		s.Close()
		return nil, f.Blame(err)
	}
	return list, nil
}

// Existing opens a list that must be there.
func (f *Folder) Existing() (*List, error) {
	list, err := f.Open(false)
	if err == nil && list.Settings == nil {
		return nil, fmt.Errorf("%s holds %w", f.Name, fault.ErrNoList)
	}
	return list, err
}

// Replaceable opens a list that a new one is to replace, which takes overwrite.
func (f *Folder) Replaceable(overwrite bool) (*List, error) {
	list, err := f.Open(overwrite)
	if err != nil || list.Settings == nil || overwrite {
		return list, err
	}
	list.Close()
	return nil, &fault.GuardError{
		Reason: f.Name + " already holds a hash list",
		Remedy: "pass --overwrite to replace it, and lose any changes that it has yet to deliver",
	}
}

func readSettings(s *store.Store) (*settings.Settings, error) {
	var stored settings.Settings
	if err := s.ReadSettings(&stored); err != nil {
		return nil, err
	}
	if _, err := stored.BindKeys(); err != nil || len(stored.Key) != s.KeyWidth {
		return nil, &store.Damage{File: store.ManifestName, Fault: "names a key that does not fit its columns"}
	}
	return &stored, nil
}

// Blame gives damage the name of the folder, once.
func (f *Folder) Blame(err error) error {
	damage, damaged := errors.AsType[*store.Damage](err)
	if _, named := errors.AsType[*fault.DamagedError](err); damaged && !named {
		return &fault.DamagedError{Dir: f.Name, Err: damage}
	}
	return err
}

// Load names the folder in any damage that it meets.
func (l *List) Load(i int, p *shard.Partition, buf *[]byte) error {
	return l.Folder.Blame(l.Store.Load(i, p, buf))
}

// CheckKeys refuses a list whose keys are in its target.
func (l *List) CheckKeys() error {
	if l.Settings == nil || !l.Settings.KeysInTarget {
		return nil
	}
	return &fault.GuardError{
		Reason: fmt.Sprintf("the hash list in %s has only settings, since %s keeps the digests", l.Folder.Name, l.Settings.Target),
		Remedy: "name that target with --hash-column, or else drop its column of digests and run sync --rebuild",
	}
}

// BeginWrite comes before each change to the store. It fails if the list was
// changed through any other value since this one was opened.
func (l *List) BeginWrite() error {
	if l.writes != l.Folder.writes {
		return errors.New("the hash list has changed since these changes were found; compare again")
	}
	l.Folder.writes++
	l.writes++
	return nil
}

// Reopen makes the store usable again after a change to it failed.
func (l *List) Reopen() (err error) {
	l.Close()
	l.Store, err = store.Open(l.Folder.files)
	return l.Folder.Blame(err)
}
