package engine

import "github.com/keydiff/keydiff/internal/disk"

// OpenFolder is Open on any folder, with no lock.
func OpenFolder(folder disk.Folder, o Options) (*List, error) {
	return openFolder("state", folder, nil, o)
}

// Starved returns options under which nearly everything spills.
func Starved(o Options) Options {
	o.shares = &budget{workers: max(o.Workers, 1), tables: 1 << 30, set: 1 << 10, run: 4 << 10, batch: 1 << 20, key: 1 << 30}
	return o
}
