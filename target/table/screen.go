package table

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/row"
)

// These steps find in bulk the keys that would fail, which trying them would find
// one at a time, and with a server's error that may not name the column.

// outcome is what a column makes of a cell, or why it will not take it.
type outcome struct {
	cell []byte
	err  error
}

// cast passes the distinct cells that items have in a column through its type.
func (w *writer) cast(ctx context.Context, items []*item, at int, limits bool, each func(it *item, i int, sent []byte, got outcome)) error {
	var distinct []row.Row
	positions := map[string]int{}
	eachCell := func(visit func(it *item, i int, cell []byte)) {
		for _, it := range items {
			for i, r := range it.rows {
				var cell []byte
				for range at + 1 {
					cell, r = r.Cut()
				}
				if cell != nil {
					visit(it, i, cell)
				}
			}
		}
	}
	eachCell(func(_ *item, _ int, cell []byte) {
		if _, known := positions[string(cell)]; !known {
			positions[string(cell)], distinct = len(distinct), append(distinct, row.Append(nil, cell))
		}
	})
	outcomes := make([]outcome, len(distinct))
	err := w.bisect(ctx, len(distinct), func(from, to int) error {
		return w.session.Cast(ctx, at, distinct[from:to], limits, func(i int, cells [][]byte) { outcomes[from+i].cell = bytes.Clone(cells[0]) })
	}, func(i int, refused error) {
		cell, _ := distinct[i].Cut()
		outcomes[i].err = w.slots[at].refusal(fmt.Errorf("%.60q is refused: %w", cell, refused))
	})
	if err == nil {
		eachCell(func(it *item, i int, cell []byte) { each(it, i, cell, outcomes[positions[string(cell)]]) })
	}
	return err
}

// respell lets the server spell the cells of the types that only it knows, so that
// they compare as text from then on.
func (w *writer) respell(ctx context.Context, items []*item) ([]*item, error) {
	for at := range w.slots {
		if s := &w.slots[at]; !s.column.Opaque || s.isKey {
			continue
		}
		err := w.cast(ctx, items, at, false, func(it *item, i int, sent []byte, got outcome) {
			if got.err != nil {
				w.refusals[it.index] = refusal{cause: got.err}
			} else if !bytes.Equal(sent, got.cell) {
				it.rows[i] = w.batch.Hold(w.with(it.rows[i], at, got.cell))
			}
		})
		if err != nil {
			return nil, err
		}
		items = w.unrefused(items)
	}
	return items, nil
}

// screen refuses the items with a cell that its column's type would not keep.
func (w *writer) screen(ctx context.Context, items []*item) ([]*item, error) {
	for at := range w.slots {
		s := &w.slots[at]
		err := w.cast(ctx, items, at, true, func(it *item, _ int, sent []byte, got outcome) {
			if got.err == nil && s.verified && !s.equal(sent, got.cell, s.classed) {
				got.err = s.changed(sent, got.cell, "would be kept as")
				if s.isKey {
					got.err = fmt.Errorf("%w; in another spelling, a key could merge with others", got.err)
				}
			}
			if got.err != nil {
				w.refusals[it.index] = refusal{cause: got.err}
			}
		})
		if err != nil {
			return nil, err
		}
		items = w.unrefused(items)
	}
	return items, nil
}

// screenHidden refuses the items whose rows should be there and cannot be seen, as
// row security may be hiding them. A unique key would refuse a second row itself.
func (w *writer) screenHidden(items []*item) []*item {
	if !w.table.Hidden || slices.Contains(w.layout.Allow, engine.GuardRowSecurity) {
		return items
	}
	cause := fmt.Errorf("its rows are not to be seen, and row security may hide them; use a role that sees every row, or pass --allow %s", engine.GuardRowSecurity)
	for _, it := range items {
		if len(it.old) == 0 && len(it.keys) > 0 && (it.op == engine.Deleted || it.op == engine.Changed && !w.single) {
			w.refusals[it.index] = refusal{cause: cause}
		}
	}
	return w.unrefused(items)
}

// screenBlocked refuses the items that need a unique value or a row to refer to,
// which neither the table nor any other item gives them.
func (w *writer) screenBlocked(ctx context.Context, t *ties) error {
	if w.table.Triggered || w.table.Hidden || w.table.View {
		return nil // what is sent may not be what counts
	}
	unmet, err := w.unmet(ctx, t)
	if err != nil {
		return err
	}
	givers, gives := make([]int, len(t.facts)), map[*item][]int{}
	for _, k := range t.gives {
		givers[k.fact]++
		gives[t.edits[k.edit].item] = append(gives[t.edits[k.edit].item], k.fact)
	}
	waiting := map[int][]tie{}
	var hopeless []tie
	for _, k := range unmet {
		if givers[k.fact] == 0 {
			hopeless = append(hopeless, k)
		} else {
			waiting[k.fact] = append(waiting[k.fact], k)
		}
	}
	for i := 0; i < len(hopeless); i++ {
		e := t.edits[hopeless[i].edit]
		if _, refused := w.refusals[e.item.index]; refused {
			continue
		}
		w.refusals[e.item.index] = refusal{cause: w.unmetCause(hopeless[i], e), blocked: true}
		for _, fact := range gives[e.item] {
			givers[fact]--
			if givers[fact] == 0 {
				hopeless = append(hopeless, waiting[fact]...)
			}
		}
	}
	return nil
}

// unmet returns the needs that the table does not meet as it is.
func (w *writer) unmet(ctx context.Context, t *ties) (unmet []tie, err error) {
	ask := func(c condition, constraint int, from, to []int) {
		var needs []tie
		var values []row.Row
		for _, k := range t.needs {
			if k.condition == c && k.constraint == constraint {
				needs, values = append(needs, k), append(values, w.pick(t.edits[k.edit].next, from))
			}
		}
		var found []bool
		refused, failure := w.attempt(ctx, func() (err error) {
			found, err = w.exists(ctx, to, values)
			return err
		})
		for i := 0; refused == nil && failure == nil && i < len(needs); i++ {
			if found[i] == (c == vacant) {
				unmet = append(unmet, needs[i])
			}
		}
		err = failure
	}
	for n, u := range w.uniques {
		if u.exact && err == nil {
			ask(vacant, n, u.columns, u.columns)
		}
	}
	for n, l := range w.links {
		alike := slices.EqualFunc(l.from, l.to, func(a, b int) bool { return w.slots[a].kind == w.slots[b].kind })
		if alike && err == nil {
			ask(present, n, l.from, l.to)
		}
	}
	return unmet, err
}

func (w *writer) unmetCause(k tie, e edit) error {
	describe := func(columns, values []int) string {
		var names []string
		for _, at := range columns {
			names = append(names, w.Columns[at].Name)
		}
		return fmt.Sprintf("(%v) = (%.200v)", row.Of(names...), w.pick(e.next, values))
	}
	if k.condition == vacant {
		columns := w.uniques[k.constraint].columns
		return fmt.Errorf("a unique index already has another row with %s", describe(columns, columns))
	}
	l := w.links[k.constraint]
	return fmt.Errorf("a foreign key needs a row with %s for %s to refer to, and the table has none", describe(l.to, l.from), w.Names(w.session, l.from))
}
