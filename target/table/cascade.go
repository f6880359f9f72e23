package table

import (
	"cmp"
	"context"
	"slices"

	"github.com/zeebo/xxh3"
)

// guarded runs write, which makes some deletes or some updates, unless one of them
// would fire a foreign key's action. It then blames their keys.
func (w *writer) guarded(ctx context.Context, edits []edit, write func() error) error {
	if err := w.lookForChildren(ctx, edits, w.setsOff); err != nil {
		return err
	}
	observes := func(g guard) bool { return g.observed != nil && (!g.allowed || edits[0].detour) }
	if edits[0].deletes() || !slices.ContainsFunc(w.guards, observes) {
		return write()
	}
	// Only writing shows what the server changes by itself. Mostly that is nothing.
	var moved map[change]bool
	refused, err := w.within(ctx, "keydiff_trial", func() (err error) {
		moved, err = w.observing(ctx, edits, write)
		if err == nil && len(moved) > 0 {
			return errTangled
		}
		return err
	})
	if err != nil || len(moved) == 0 {
		return cmp.Or(err, refused)
	}
	for _, e := range edits {
		e.item.unproven++ // for the proof that has just been undone
	}
	err = w.lookForChildren(ctx, edits, func(g guard, e edit) bool {
		return slices.ContainsFunc(g.observed, func(at int) bool { return moved[change{e.item, at}] })
	})
	if err != nil {
		return err
	}
	w.saved = "" // the trial's savepoint no longer stands for the table as it is
	return write()
}

// setsOff reports whether an edit is of the kind that a guard watches.
func (w *writer) setsOff(g guard, e edit) bool {
	return g.onDelete || w.differ(e.old.cells, e.next, g.columns)
}

// change names an observed column in the rows of one key.
type change struct {
	item   *item
	column int
}

// observing runs write, and returns where it changed observed columns.
func (w *writer) observing(ctx context.Context, edits []edit, write func() error) (map[change]bool, error) {
	var items []*item
	seen := map[*item]bool{}
	for _, e := range edits {
		if !seen[e.item] {
			items, seen[e.item] = append(items, e.item), true
		}
	}
	sums := map[change]uint64{}
	add := func(sign int) error {
		return w.eachRow(ctx, items, w.observed, func(it *item, cells [][]byte) {
			for i, at := range w.observed {
				if cell := cells[len(w.Written)+i]; cell != nil {
					sums[change{it, at}] += uint64(sign) * xxh3.Hash(cell)
				}
			}
		})
	}
	if err := add(1); err != nil {
		return nil, err
	}
	if err := write(); err != nil {
		return nil, err
	}
	err := add(-1)
	moved := map[change]bool{}
	for c, sum := range sums {
		if sum != 0 {
			moved[c] = true
		}
	}
	return moved, err
}

// lookForChildren blames the keys of the edits that reach a guard's rows, among those
// that would set it off.
func (w *writer) lookForChildren(ctx context.Context, edits []edit, setsOff func(guard, edit) bool) error {
	blamed := blame{}
	for _, g := range w.guards {
		if g.onDelete != edits[0].deletes() || g.allowed && !edits[0].detour {
			continue
		}
		watched := slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return !setsOff(g, e) })
		if g.fires == "" {
			for _, e := range watched {
				blamed[e.item.index] = refusal{cause: g.cause}
			}
			continue
		}
		// While the rows are locked, no one can make a new one refer to them.
		s := w.locate(watched, g.columns)
		s.Lock = true
		if err := w.query(ctx, s, func(int, [][]byte) {}); err != nil {
			return err
		}
		s.Lock, s.Also = false, g.fires
		err := w.query(ctx, s, func(i int, _ [][]byte) {
			blamed[watched[i].item.index] = refusal{cause: g.cause, blocked: true, shared: g.link}
		})
		if err != nil {
			return err
		}
	}
	return blamed.orNil()
}
