package table

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/row"
)

// writer writes batches in one transaction.
type writer struct {
	*binding
	*memory
	session database.Session
	// assistants only stage changes, each with a binding and memory of its own.
	assistants []*writer
	// fresh is set if every row in scope was written by this run, and fragile once
	// a refusal has cost the whole transaction.
	fresh, fragile bool
	// saved names the savepoint after which nothing has been written, if any.
	saved string
	// refusals are by position in the batch.
	refusals map[int]refusal
	keys     []row.Row
}

// prepare returns the changes that can be put to the table, in its terms.
func (w *writer) prepare(ctx context.Context, changes []engine.Change) ([]*item, error) {
	items, err := w.stage(ctx, changes)
	if err != nil {
		return nil, err
	}
	return w.respell(ctx, items)
}

// check returns the changes whose cells the table's types would not keep.
func (w *writer) check(ctx context.Context, changes []engine.Change) ([]engine.Rejection, error) {
	items, err := w.prepare(ctx, changes)
	if err == nil {
		_, err = w.screen(ctx, items)
	}
	return w.rejections(), err
}

// write makes the table hold the changes, except those that it returns.
func (w *writer) write(ctx context.Context, changes []engine.Change) ([]engine.Rejection, error) {
	items, err := w.prepare(ctx, changes)
	if err != nil {
		return nil, err
	}
	if err := w.deliver(ctx, slices.Clone(items)); errors.Is(err, errRestart) {
		return w.write(ctx, changes)
	} else if err != nil {
		return nil, err
	}
	return w.rejections(), w.advance(ctx, w.unrefused(items))
}

func (w *writer) rejections() (all []engine.Rejection) {
	for _, index := range slices.Sorted(maps.Keys(w.refusals)) {
		all = append(all, engine.Rejection{Index: index, Cause: w.refusals[index].cause, Blocked: w.refusals[index].blocked})
	}
	return all
}

// unrefused drops the refused ones from items, in place.
func (w *writer) unrefused(items []*item) []*item {
	if len(w.refusals) == 0 {
		return items
	}
	return slices.DeleteFunc(items, func(it *item) bool {
		_, refused := w.refusals[it.index]
		return refused
	})
}

// deliver first tries all the items at once. If that fails it sorts out the
// culprits, and goes round while any of those that may wait for others is taken.
func (w *writer) deliver(ctx context.Context, items []*item) error {
	// An added key is not looked up if a wrong guess would fail by itself.
	unsure := slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		return it.op == engine.Added && (w.fresh || w.single && len(it.keys) == 1 && !hasNull(it.keys[0]))
	})
	if err := w.lookSafely(ctx, unsure); err != nil {
		return err
	}
	items = w.screenHidden(items)
	if refused, err := w.tryAll(ctx, items); refused == nil {
		return err
	}
	items, err := w.screen(ctx, items)
	for err == nil && len(items) > 0 {
		tried := slices.Clone(items)
		for _, it := range items {
			delete(w.refusals, it.index)
		}
		err = w.round(ctx, items)
		items = slices.DeleteFunc(tried, func(it *item) bool { return !w.refusals[it.index].blocked && !w.refusals[it.index].unsure })
		if len(items) == len(tried) {
			break
		}
		slices.Reverse(items) // so that a chain that no tie shows takes one round, in either direction
	}
	return err
}

func hasNull(key row.Row) bool {
	return key[0] == row.End || bytes.Contains(key, []byte{row.End, row.End})
}

// lookSafely reads the rows of items. A key that the table cannot even be asked
// about is not in it, and is not asked about again.
func (w *writer) lookSafely(ctx context.Context, items []*item) error {
	look := func(items []*item) error { return w.look(ctx, items, &w.batch) }
	var doubtful []*item
	err := w.bisect(ctx, len(items), func(from, to int) error { return look(items[from:to]) }, func(i int, _ error) { doubtful = append(doubtful, items[i]) })
	for _, it := range doubtful {
		keys := it.keys
		it.keys = nil
		for i := 0; i < len(keys) && err == nil; i++ {
			var refused error
			if refused, err = w.attempt(ctx, func() error { return look([]*item{{keys: keys[i : i+1]}}) }); refused == nil {
				it.keys = append(it.keys, keys[i])
			}
		}
	}
	if err != nil || len(doubtful) == 0 {
		return err
	}
	return look(doubtful)
}

// round writes the items that can be written, in an order that suits their ties,
// and refuses the others.
func (w *writer) round(ctx context.Context, items []*item) error {
	if err := w.lookSafely(ctx, items); err != nil {
		return err
	}
	w.try.Reset()
	t := w.tie(w.pair(items), true)
	units := t.units(items)
	if err := w.screenBlocked(ctx, t); err != nil {
		return err
	}
	for i := range units {
		units[i] = w.unrefused(units[i])
	}
	return w.isolate(ctx, slices.DeleteFunc(units, func(unit []*item) bool { return len(unit) == 0 }), true)
}

// isolate writes units in runs, and refuses the keys that fail alone. With search,
// it looks for a part that can be written in each unit that cannot.
func (w *writer) isolate(ctx context.Context, units [][]*item, search bool) error {
	return halve(len(units), func(from, to int) (refused, err error) {
		for {
			items := w.unrefused(slices.Concat(units[from:to]...))
			refused, err = w.tryAll(ctx, items)
			culprits, known := errors.AsType[blame](refused)
			if !known || len(items) > 1 && culprits.doubtful() {
				return refused, err
			}
			maps.Copy(w.refusals, culprits)
		}
	}, func(i int, refused error) error {
		unit := w.unrefused(units[i])
		if len(unit) == 1 {
			w.refusals[unit[0].index] = refusal{cause: refused, blocked: w.session.Classify(refused) == database.Conflict}
			return nil
		}
		// Their ties may be looser than they look, and each has a cause of its own.
		if err := w.isolate(ctx, slices.Collect(slices.Chunk(unit, 1)), false); err != nil || !search {
			return err
		}
		return w.leaveOneOut(ctx, unit)
	})
}

// leaveOneOut tries the keys of a small unit, all refused, without each in turn,
// until some are taken.
func (w *writer) leaveOneOut(ctx context.Context, unit []*item) error {
	const most = 16
	causes := blame{}
	for _, it := range unit {
		if r := w.refusals[it.index]; r.blocked {
			causes[it.index] = r
		}
	}
	if len(unit) < 3 || len(unit) > most || len(causes) < len(unit) {
		return nil // another round follows, if it can help
	}
	for i := range unit {
		rest := slices.Delete(slices.Clone(unit), i, i+1)
		for _, it := range rest {
			delete(w.refusals, it.index)
		}
		if err := w.isolate(ctx, w.tie(w.pair(rest), false).units(rest), false); err != nil {
			return err
		}
		if len(w.unrefused(rest)) > 0 {
			return nil
		}
		maps.Copy(w.refusals, causes)
	}
	return nil
}

// tryAll writes all the items or none, by each tactic in turn if their edits wait
// for each other.
func (w *writer) tryAll(ctx context.Context, items []*item) (refused, err error) {
	for how := eager; how < tactics && len(items) > 0; how++ {
		var tried schedule
		failure, err := w.attempt(ctx, func() (err error) {
			tried, err = w.apply(ctx, items, how)
			return err
		})
		if failure == nil || tried.cycle == nil && !tried.chained {
			return failure, err
		}
		if refused == nil || !errors.Is(failure, errTangled) {
			refused = failure
		}
		if how == eager && !tried.chained {
			how = direct // which it has just been
		}
	}
	return refused, nil
}

// apply writes the rows that differ and reads their keys back. It leaves the items
// as they were, and returns the schedule that it started from.
func (w *writer) apply(ctx context.Context, given []*item, how tactic) (first schedule, err error) {
	w.try.Reset()
	edits := w.pair(given)
	// What follows reads the items again, and a rollback would outdate that.
	copies := make([]item, 0, len(given))
	var items []*item
	var last *item
	for i := range edits {
		if edits[i].item != last {
			last = edits[i].item
			copies = append(copies, *last)
			items = append(items, &copies[len(copies)-1])
		}
		edits[i].item = items[len(items)-1]
		edits[i].item.unproven++
	}
	first = w.tie(edits, false).schedule(how == eager)
	ordered := first.edits
	if how <= direct && first.cycle != nil && w.miscounted(edits) {
		return first, errTangled
	}
	if how > direct {
		if edits, err = w.untangle(ctx, items, edits, how); err != nil && w.isRefusal(err) {
			return first, errTangled
		} else if err != nil {
			return first, err
		}
		ordered = w.tie(edits, false).schedule(false).edits
	}
	if err := w.execute(ctx, ordered); err != nil {
		return first, err
	}
	if err := w.session.Check(ctx); err != nil {
		return first, err
	}
	if how <= direct && !w.reflexive() {
		items = slices.DeleteFunc(items, func(it *item) bool { return it.unproven == 0 })
	}
	return first, w.verify(ctx, items)
}

// advance moves each column's sequence past the values that were written to it, so
// that the table's next row of its own does not collide with one of them.
func (w *writer) advance(ctx context.Context, items []*item) error {
	sequencer, ok := w.session.(database.Sequencer)
	for at := range w.slots {
		if !ok || w.Columns[at].Sequence == "" {
			continue
		}
		least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
		for _, it := range items {
			for _, r := range it.rows {
				w.cells = r.Cells(w.cells[:0])
				if n, err := strconv.ParseInt(string(w.cells[at]), 10, 64); err == nil {
					least, greatest = min(least, n), max(greatest, n)
				}
			}
		}
		if least > greatest {
			continue
		}
		if err := sequencer.Advance(ctx, w.Columns[at].Sequence, least, greatest); err != nil {
			return err
		}
	}
	return nil
}
