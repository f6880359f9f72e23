package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/store"
)

// List is a hash list: each key with a digest of all its rows. It is for one
// goroutine.
type List struct {
	dir     string
	folder  disk.Folder
	lock    *folderLock
	options Options
	// key is nil while there is no list.
	key []string
	// writes counts the changes to the list, so that older Changes are known.
	writes int
}

// Open opens the list in a state folder, or readies the folder for one. Unless
// DryRun is set it holds the folder's lock until Close. With an empty dir, the
// list lives in memory.
func Open(dir string, o Options) (*List, error) {
	if dir == "" {
		return openFolder("memory", &disk.Memory{}, nil, o)
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	folder := disk.Path(dir)
	if o.DryRun {
		return openFolder(dir, folder, nil, o)
	}
	lock, err := lockFolder(folder)
	if err != nil {
		return nil, err
	}
	return openFolder(dir, folder, lock, o)
}

func openFolder(dir string, folder disk.Folder, lock *folderLock, o Options) (*List, error) {
	l := &List{dir: dir, folder: folder, lock: lock, options: o}
	stored, err := l.open(o.Overwrite || o.Rebuild)
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	defer stored.close()
	if stored.settings != nil {
		l.key = stored.settings.Key
	}
	return l, nil
}

// Close releases the lock. Changes that are still open can no longer commit.
func (l *List) Close() error {
	if l.folder, l.writes = nil, l.writes+1; l.lock == nil {
		return nil
	}
	return l.lock.release()
}

// Exists reports whether the folder holds a list.
func (l *List) Exists() bool { return l.key != nil }

// Key returns the key columns of the options, or else those of the list.
func (l *List) Key() []string {
	if len(l.options.Key) > 0 {
		return slices.Clone(l.options.Key)
	}
	return slices.Clone(l.key)
}

// openList is a list as one run sees it.
type openList struct {
	*store.Store
	owner *List
	// settings is nil if there is no list.
	settings *settings
	writes   int
}

// open reads the manifest afresh. If the list is to be replaced, a damaged one
// counts as none.
func (l *List) open(replacing bool) (*openList, error) {
	if l.folder == nil {
		return nil, errors.New("the hash list has been closed")
	}
	s, err := store.Open(l.folder)
	list := &openList{Store: s, owner: l, writes: l.writes}
	if err == nil && s.Exists() {
		list.settings, err = readSettings(s)
	}
	if _, damaged := errors.AsType[*store.Damage](err); err != nil && (!damaged || !replacing) {
		s.Close()
		return nil, l.fault(err)
	}
	return list, nil
}

// Load names the list in any damage that it meets.
func (l *openList) Load(i int, p *shard.Partition, buf *[]byte) error {
	return l.owner.fault(l.Store.Load(i, p, buf))
}

// existing opens a list that must be there.
func (l *List) existing() (*openList, error) {
	list, err := l.open(false)
	if err == nil && list.settings == nil {
		return nil, fmt.Errorf("%s holds %w", l.dir, ErrNoList)
	}
	return list, err
}

func readSettings(s *store.Store) (*settings, error) {
	var stored settings
	if err := s.ReadSettings(&stored); err != nil {
		return nil, err
	}
	if _, err := stored.BindKeys(); err != nil || len(stored.Key) != s.KeyWidth {
		return nil, &store.Damage{File: store.ManifestName, Fault: "names a key that does not fit its columns"}
	}
	return &stored, nil
}

func (l *openList) close() {
	if l != nil {
		l.Close()
	}
}

// fault gives damage the name of the list, once.
func (l *List) fault(err error) error {
	damage, damaged := errors.AsType[*store.Damage](err)
	if _, named := errors.AsType[*DamagedError](err); damaged && !named {
		return &DamagedError{Dir: l.dir, Err: damage}
	}
	return err
}
