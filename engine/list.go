package engine

import (
	"errors"
	"slices"

	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/state"
)

// List is a hash list: each key with a digest of all its rows. It is for one
// goroutine.
type List struct {
	folder  *state.Folder
	options Options
}

// Open opens the list in a state folder, or readies the folder for one. Unless
// DryRun is set it holds the folder's lock until Close. With an empty dir, the
// list lives in memory.
func Open(dir string, o Options) (*List, error) {
	if dir == "" {
		return open(state.On("memory", &disk.Memory{}), o)
	}
	folder, err := state.At(dir)
	if err != nil {
		return nil, err
	}
	return open(folder, o)
}

func open(folder *state.Folder, o Options) (*List, error) {
	l := &List{folder: folder}
	if err := l.SetOptions(o); err != nil {
		return nil, err
	}
	stored, err := folder.Open(o.Overwrite || o.Rebuild)
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	stored.Close()
	return l, nil
}

// SetOptions replaces the options for later runs, as after a guard's refusal.
// Changes that are open keep theirs. Unless DryRun is set, it takes the folder's
// lock. After an error the options are as they were.
func (l *List) SetOptions(o Options) error {
	err := o.check("Sync", "Compare", "Snapshot")
	if err == nil && !o.DryRun {
		err = l.folder.Lock()
	}
	if err == nil {
		l.options = o
	}
	return err
}

// Close releases the lock. Changes that are still open can no longer commit.
func (l *List) Close() error { return l.folder.Close() }

// Exists reports whether the folder holds a list that can be read.
func (l *List) Exists() bool { return l.stored() != nil }

// Key returns the key columns of the options, or else those of the list.
func (l *List) Key() []string {
	if len(l.options.Key) > 0 {
		return slices.Clone(l.options.Key)
	}
	if s := l.stored(); s != nil {
		return s.Key
	}
	return nil
}

// Columns returns the columns that the list compares, or nil if there is none.
func (l *List) Columns() []string {
	if s := l.stored(); s != nil {
		return s.Names()
	}
	return nil
}

// stored is nil if no list can be read. A run says why.
func (l *List) stored() *settings.Settings {
	list, err := l.folder.Existing()
	if err != nil {
		return nil
	}
	defer list.Close()
	return list.Settings
}

// Source returns the list as a side for Diff. It has keys and digests, and no
// rows that anything else could read.
func (l *List) Source() Source { return listSource{l.folder} }
