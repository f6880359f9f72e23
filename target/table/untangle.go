package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/row"
)

// tactic is a way to write edits that wait for each other, as two rows that swap a
// unique value do, or two new rows that refer to each other.
type tactic uint8

// The tactics, in the order in which they are tried.
const (
	// eager also puts a chain of updates or of deletes in one statement, which a
	// server mostly works through in order.
	eager tactic = iota
	// direct writes a cycle together, which a deferred constraint allows.
	direct
	// parkAll first gives them all values that are out of the way: NULL if possible.
	parkAll
	// The next three do that for one of each cycle: with a value below all others,
	// above them, or in a gap between.
	parkLow
	parkHigh
	parkBetween
	// byTrial finds an order that the ties do not show, for the rows of one key.
	byTrial
	// putBack takes the rows out, and puts them back with the table's own columns.
	putBack
	tactics
)

// errTangled stands for any refusal of what a tactic adds to the edits.
var errTangled = errors.New("the rows wait for each other")

// untangle writes what it takes to break the cycles among edits, and returns the
// edits that are left.
func (w *writer) untangle(ctx context.Context, items []*item, edits []edit, how tactic) ([]edit, error) {
	switch how {
	case byTrial:
		return nil, w.tryEach(ctx, items, edits)
	case putBack:
		return w.takeOut(ctx, edits)
	}
	// A round breaks at least one tie of each cycle, and a row has few.
	const rounds = 8
	for round := range rounds {
		t := w.tie(edits, true)
		cycle := t.schedule(false).cycle
		if cycle == nil {
			break
		}
		anchors := make([]row.Row, len(w.links))
		for n := 0; how == parkLow && n < len(anchors); n++ {
			var err error
			if anchors[n], err = w.anchor(ctx, t, n); err != nil {
				return nil, err
			}
		}
		steps, err := w.park(ctx, t, cycle, anchors, how)
		if err != nil {
			return nil, err
		}
		if len(steps) == 0 {
			steps = w.withoutReferences(t, cycle, anchors, how)
		}
		if len(steps) == 0 && round == 0 {
			return nil, errTangled
		} else if len(steps) == 0 {
			break
		}
		if err := w.execute(ctx, steps); err != nil {
			return nil, err
		}
		if err := w.look(ctx, items, &w.try); err != nil {
			return nil, err
		}
		edits = w.pair(items)
	}
	return edits, nil
}

// miscounted reports whether a row must let go of its parent before it takes that
// one's value. SQLite counts such an update as mending two broken references, and
// would then commit another that is still broken.
func (w *writer) miscounted(edits []edit) bool {
	for _, l := range w.links {
		if slices.ContainsFunc(edits, func(e edit) bool { return w.succeedsParent(e, l) && w.unlink(e.old.cells, l, nil, parkAll) != nil }) {
			return true
		}
	}
	return false
}

// inCycle returns the ties of a condition that are part of a cycle.
func (t *ties) inCycle(list []tie, c condition, cycle []int) []tie {
	return slices.DeleteFunc(slices.Clone(list), func(k tie) bool {
		return k.condition != c || cycle[k.edit] == 0 || cycle[k.edit] != cycle[len(t.edits)+k.fact]
	})
}

// park returns updates by which rows give up early what others wait for: their
// references, or in a cycle without those, their unique values.
func (w *writer) park(ctx context.Context, t *ties, cycle []int, anchors []row.Row, how tactic) ([]edit, error) {
	parked := map[int]row.Row{}
	current := func(i int) row.Row {
		if r := parked[i]; r != nil {
			return r
		}
		return t.edits[i].old.cells
	}
	broken, unlinked := map[int]bool{}, map[int]bool{}
	// A row outside a cycle lets go too, or its parent could not be moved.
	awaited := map[int]int{}
	for _, k := range t.needs {
		if k.condition == released && cycle[k.edit] > 0 {
			awaited[k.fact] = cycle[k.edit]
		}
	}
	for _, k := range t.gives {
		if awaited[k.fact] == 0 {
			continue
		}
		if r := w.unlink(current(k.edit), w.links[k.constraint], anchors[k.constraint], how); r != nil {
			parked[k.edit], broken[awaited[k.fact]], unlinked[k.edit] = r, true, true
		}
	}
	wanted := make([][]int, len(w.uniques))
	for _, k := range t.inCycle(t.gives, vacant, cycle) {
		if !broken[cycle[k.edit]] && w.parkable(t.edits[k.edit], w.uniques[k.constraint]) >= 0 {
			wanted[k.constraint] = append(wanted[k.constraint], k.edit)
			broken[cycle[k.edit]] = how != parkAll
		}
	}
	for n, edits := range wanted {
		rows, columns := make([]row.Row, len(edits)), make([]int, len(edits))
		for i, at := range edits {
			rows[i], columns[i] = current(at), w.parkable(t.edits[at], w.uniques[n])
		}
		if err := w.vacate(ctx, t, n, rows, columns, how); err != nil {
			return nil, err
		}
		for i, at := range edits {
			parked[at] = rows[i]
		}
	}
	var steps []edit
	for i, e := range t.edits {
		if next := parked[i]; next != nil && !bytes.Equal(next, e.old.cells) {
			steps = append(steps, edit{kind: updateRow, detour: e.deletes() || unlinked[i], item: e.item, old: e.old, next: next})
		}
	}
	return steps, nil
}

// parkable returns the best column in which to move a row out of a unique index's
// way, or -1. One that does not change may be what the row is known by.
func (w *writer) parkable(e edit, u unique) int {
	best := -1
	for _, at := range u.columns {
		if w.isKey(at) || w.Columns[at].Fixed || !e.deletes() && !w.differ(e.old.cells, e.next, []int{at}) {
			continue
		}
		if best < 0 || w.Columns[best].NotNull && !w.Columns[at].NotNull || w.parentOf(best) != nil && w.parentOf(at) == nil {
			best = at
		}
	}
	return best
}

// anchor returns a row of the table that stays one to refer to by a link, or nil.
// Only the link's cells are set. MySQL deletes no row that refers to itself.
func (w *writer) anchor(ctx context.Context, t *ties, constraint int) (row.Row, error) {
	to, where := w.links[constraint].to, ""
	if slices.ContainsFunc(to, func(at int) bool { return w.slots[at].scope != nil }) {
		where = w.where(w.session) // otherwise another scope's row will do
	}
	found, err := database.All(ctx, w.session, fmt.Sprintf("SELECT %s FROM %s t%s LIMIT %d", w.Names(w.session, to), w.Table, where, len(t.edits)+1))
	leaving := map[int]bool{}
	for _, k := range t.needs {
		leaving[k.fact] = true
	}
	for _, values := range found {
		cells := make([][]byte, len(w.slots))
		for i, at := range to {
			cells[at] = []byte(values[i])
		}
		r := w.encode(&w.try, cells)
		hash, _ := w.fact(released, constraint, r, to)
		fact, tied := t.facts[hash]
		if (!tied || !leaving[fact]) && !slices.Contains(values, "") {
			return r, nil
		}
	}
	return nil, err
}

// unlink returns a row that refers to nothing, or else to the anchor if there is
// one, or else to itself. It returns nil if the row does so already, or cannot.
func (w *writer) unlink(r row.Row, l link, anchor row.Row, how tactic) row.Row {
	cells := r.Cells(nil)
	parent := cells
	if anchor != nil {
		parent = anchor.Cells(nil)
	}
	nullable := slices.DeleteFunc(slices.Clone(l.from), func(at int) bool { return w.Columns[at].NotNull || w.isKey(at) })
	if len(nullable) > 0 && how != parkHigh {
		for _, at := range nullable {
			cells[at] = nil
		}
	} else {
		for i, at := range l.from {
			if !w.isKey(at) {
				cells[at] = parent[l.to[i]]
			}
		}
	}
	if unlinked := w.encode(&w.try, cells); !bytes.Equal(unlinked, r) {
		return unlinked
	}
	return nil
}

// withoutReferences returns all the edits in order, with those in a cycle not yet
// referring to the rows that they wait for. It returns nil if there are none such.
func (w *writer) withoutReferences(t *ties, cycle []int, anchors []row.Row, how tactic) []edit {
	edits, changed := slices.Clone(t.edits), false
	for _, k := range t.inCycle(t.needs, present, cycle) {
		if r := w.unlink(edits[k.edit].next, w.links[k.constraint], anchors[k.constraint], how); r != nil {
			edits[k.edit].next, changed = r, true
		}
	}
	if !changed {
		return nil
	}
	return w.tie(edits, false).schedule(false).edits
}

// tryEach writes the edits of one key singly, again and again while any is taken.
func (w *writer) tryEach(ctx context.Context, items []*item, edits []edit) error {
	if len(items) > 1 || !slices.ContainsFunc(w.uniques, func(u unique) bool { return !u.exact }) {
		return errTangled
	}
	for len(edits) > 0 {
		var left []edit
		for _, e := range slices.Backward(edits) {
			refused, err := w.within(ctx, "keydiff_row", func() error { return w.execute(ctx, []edit{e}) })
			if err != nil {
				return err
			} else if refused != nil {
				left = append(left, e)
			}
		}
		if len(left) == len(edits) {
			return errTangled
		}
		edits = left
	}
	return nil
}

// takeOut turns the updates in cycles into deletes and inserts. No trigger may see
// that, and the guards let no action fire for it.
func (w *writer) takeOut(ctx context.Context, edits []edit) ([]edit, error) {
	if w.table.Triggered || w.table.Veiled || w.table.View {
		return nil, errTangled
	}
	cycle := w.tie(edits, false).schedule(false).cycle
	var out, others []edit
	for i, e := range edits {
		if e.kind == updateRow && cycle[i] > 0 {
			out = append(out, e)
		} else {
			others = append(others, e)
		}
	}
	if len(out) == 0 {
		return nil, errTangled
	}
	// A row that is put back must not slip out of what its update would do to its children.
	for i := range out {
		out[i].detour = true
	}
	if err := w.lookForChildren(ctx, out, w.setsOff); err != nil {
		return nil, err
	}
	s := w.locate(out, nil)
	s.List, s.Lock = w.own, true
	err := w.query(ctx, s, func(i int, own [][]byte) {
		e := out[i]
		others = append(others, edit{kind: insertRow, detour: true, item: e.item, next: slices.Concat(e.next, w.encode(&w.try, own))})
	})
	if err != nil {
		return nil, err
	}
	for i, e := range out {
		out[i] = edit{kind: deleteRow, detour: true, item: e.item, old: e.old}
	}
	return others, w.execute(ctx, out)
}
