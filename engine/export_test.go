package engine

import (
	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/state"
)

// OpenFolder is Open on any folder.
func OpenFolder(folder disk.Folder, o Options) (*List, error) {
	return open(state.On("state", folder), o)
}

// Starved returns options under which nearly everything spills.
func Starved(o Options) Options {
	o.budget = &compare.Budget{Workers: max(o.Workers, 1), Tables: 1 << 30, Set: 1 << 10, Run: 4 << 10, Batch: 1 << 20, Key: 1 << 30}
	return o
}

// Impatient returns options under which a batch is tried again at once.
func Impatient(o Options) Options {
	o.firstPause = 1
	return o
}
