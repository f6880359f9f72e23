package table

import (
	"bytes"
	"context"
	"slices"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/row"
)

// execute writes edits in their order, with a few statements for each run of a form.
func (w *writer) execute(ctx context.Context, edits []edit) error {
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && edits[n].form == edits[0].form {
			n++
		}
		if err := w.executeAlike(ctx, edits[:n]); err != nil {
			return err
		}
		edits = edits[n:]
	}
	return nil
}

func (w *writer) executeAlike(ctx context.Context, edits []edit) error {
	alike := edits[0].form
	if alike.kind == insertRow {
		return w.insert(ctx, edits)
	}
	return w.guarded(ctx, edits, func() error {
		if alike.deletes() {
			return w.change(ctx, w.session.Delete, edits, nil)
		}
		for _, group := range w.byColumns(edits) {
			if err := w.change(ctx, w.session.Update, group.edits, group.set); err != nil {
				return err
			}
		}
		return nil
	})
}

// insert runs inserts. An edit is proven if the table's newest rows show its own.
func (w *writer) insert(ctx context.Context, edits []edit) error {
	s := database.Statement{Columns: w.Written, List: w.Written, Rows: make([]row.Row, len(edits))}
	if edits[0].detour {
		s.Columns = slices.Concat(w.Written, w.own)
	}
	for i, e := range edits {
		s.Rows[i] = e.next
	}
	proven, next := make([]bool, len(edits)), 0
	proves := func(i int, cells [][]byte) bool {
		if i >= len(edits) || proven[i] || !w.holdsRow(cells, edits[i].next) {
			return false
		}
		proven[i], next = true, i+1
		edits[i].item.unproven--
		return true
	}
	// A page starts with older rows. Only after more than that is it worth finding
	// the place again.
	const pageRows = 300
	var places map[string]int
	misses := 0
	for part := range split(s) {
		err := w.session.Insert(ctx, part, func(cells [][]byte) {
			if proves(next, cells) {
				return
			}
			misses++
			if misses == pageRows {
				places = make(map[string]int, len(edits))
				for i, e := range slices.Backward(edits) {
					places[string(w.pick(e.next, w.Key))] = i
				}
			}
			w.key = w.key[:0]
			for _, at := range w.Key {
				w.key = row.AppendCell(w.key, cells[at])
			}
			if i, known := places[string(w.key)]; known {
				proves(i, cells)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// change runs deletes, or updates of some columns. An edit is proven if the
// statement returns its row, with the values that were sent.
func (w *writer) change(ctx context.Context, write operation, edits []edit, set []int) error {
	s := w.locate(edits, set)
	s.Set, s.List, s.One = set, set, edits[0].one
	return run(ctx, write, s, func(i int, cells [][]byte) {
		e := edits[i]
		w.cells = e.next.Cells(w.cells[:0])
		for n, at := range set {
			if s := &w.slots[at]; s.verified && !s.equal(w.cells[at], cells[n], s.classed) {
				return
			}
		}
		e.item.unproven--
	})
}

// updates are edits that one statement can make by setting some columns.
type updates struct {
	set   []int
	edits []edit
}

// byColumns groups updates by the columns that they change, so that little else is
// sent. Those that too few share go together.
func (w *writer) byColumns(edits []edit) (groups []updates) {
	const few = 50
	var masks []string
	members := map[string][]edit{}
	mask := make([]byte, len(w.slots))
	for _, e := range edits {
		was, now := e.old.cells, e.next
		for at := range mask {
			a, b := bytes.IndexByte(was, row.End)+1, bytes.IndexByte(now, row.End)+1
			mask[at] = 0
			if !bytes.Equal(was[:a], now[:b]) || w.Columns[at].Restless {
				mask[at] = 1
			}
			was, now = was[a:], now[b:]
		}
		if members[string(mask)] == nil {
			masks = append(masks, string(mask))
		}
		members[string(mask)] = append(members[string(mask)], e)
	}
	// Setting a link's column, even to its own value, makes SQLite count references
	// anew, which it gets wrong for a row that refers to itself.
	rests := map[string]int{}
	for _, m := range masks {
		set := slices.DeleteFunc(slices.Clone(w.Written), func(at int) bool { return m[at] == 0 })
		if len(members[m]) >= few {
			groups = append(groups, updates{set, members[m]})
			continue
		}
		var linked []byte
		for _, l := range w.links {
			for _, at := range slices.Concat(l.from, l.to) {
				linked = append(linked, m[at])
			}
		}
		if _, known := rests[string(linked)]; !known {
			rests[string(linked)], groups = len(groups), append(groups, updates{})
		}
		rest := &groups[rests[string(linked)]]
		rest.set = slices.Compact(slices.Sorted(slices.Values(append(rest.set, set...))))
		rest.edits = append(rest.edits, members[m]...)
	}
	return groups
}
