package writing

import (
	"context"
	"slices"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/row"
)

// work is the statements' share of some items.
type work struct {
	deletes, inserts    []row.Row
	updates, updateKeys []row.Row
	// guessed is set if some of updates rest on the list or on an earlier count.
	guessed bool
}

// divide decides what to do for each item. A key that has one row before and
// after is updated in place. With trust, it looks a key up only if a wrong guess
// would go unnoticed.
func (t *Target) divide(ctx context.Context, items []item, trust bool) (w work, err error) {
	var unsure []item
	for _, it := range items {
		unique := t.binding.Unique && !hasNull(it.keys[0])
		switch {
		case trust && it.op == engine.Added && (unique || t.fresh):
			w.inserts = append(w.inserts, it.rows...)
		case len(it.rows) != 1:
			w.replace(it)
		case trust && unique && len(t.binding.Rest) > 0:
			w.guessed = true
			w.update(it)
		case it.counted && len(t.binding.Rest) > 0:
			w.guessed = true
			w.settle(it, true)
		default:
			unsure = append(unsure, it)
		}
	}
	err = t.lookUp(ctx, unsure)
	for _, it := range unsure {
		w.settle(it, len(t.binding.Rest) > 0)
	}
	return w, err
}

// settle adds a counted item of one row. If all its columns are the key's, there
// is nothing to update.
func (w *work) settle(it item, updatable bool) {
	switch {
	case it.found == 0:
		w.inserts = append(w.inserts, it.rows[0])
	case it.found > 1:
		w.replace(it)
	case updatable:
		w.update(it)
	}
}

func (w *work) replace(it item) {
	w.deletes, w.inserts = append(w.deletes, it.keys...), append(w.inserts, it.rows...)
}

func (w *work) update(it item) {
	w.updates, w.updateKeys = append(w.updates, it.rows[0]), append(w.updateKeys, it.keys[0])
}

// lookUp counts the rows of each item's first key.
func (t *Target) lookUp(ctx context.Context, items []item) error {
	keys := make([]row.Row, len(items))
	for i, it := range items {
		keys[i] = it.keys[0]
	}
	counts, err := t.count(ctx, keys)
	for i, n := range counts {
		items[i].found, items[i].counted = n, true
	}
	return err
}

func (t *Target) apply(ctx context.Context, items []item, trust bool) error {
	w, err := t.divide(ctx, items, trust)
	if err != nil {
		return err
	}
	for _, g := range groupByNulls(w.deletes) {
		if err := t.session.Delete(ctx, g.pick(w.deletes), g.null); err != nil {
			return err
		}
	}
	for _, g := range groupByNulls(w.updateKeys) {
		if n, err := t.session.Update(ctx, g.pick(w.updates), g.null); err != nil {
			return err
		} else if w.guessed && n != int64(len(g.members)) {
			return errSurprise
		}
	}
	if len(w.inserts) > 0 {
		if err := t.session.Insert(ctx, w.inserts); err != nil {
			return err
		}
	}
	if t.binding.opaqueKey {
		if err := t.findAgain(ctx, items); err != nil {
			return err
		}
	}
	return t.session.Check(ctx)
}

// findAgain checks that the keys just written are there as they were spelt.
func (t *Target) findAgain(ctx context.Context, items []item) error {
	var keys []row.Row
	for _, it := range items {
		if it.op != engine.Deleted {
			keys = append(keys, it.keys...)
		}
	}
	counts, err := t.count(ctx, keys)
	if slices.Contains(counts, 0) {
		return errRespelt
	}
	return err
}

func (t *Target) count(ctx context.Context, keys []row.Row) ([]int, error) {
	counts := make([]int, len(keys))
	for _, g := range groupByNulls(keys) {
		found, err := t.session.Count(ctx, g.pick(keys), g.null)
		if err != nil {
			return nil, err
		}
		for i, at := range g.members {
			counts[at] = found[i]
		}
	}
	return counts, nil
}
