package table

import (
	"slices"

	"github.com/keydiff/keydiff/row"
)

// editKind is what happens to one row. Edits that do not depend on each other go
// in this order, so the rows of deleted keys are the last to go.
type editKind uint8

const (
	deleteRow editKind = iota
	updateRow
	insertRow
	deleteKey
	editKinds
)

// form is what the edits of one statement have in common.
type form struct {
	kind editKind
	// step is its place in a schedule.
	step int32
	// one is set if other rows have the old row's id, and detour for a write that
	// only gets a row out of the way, or puts it back with its own columns. No action
	// may fire for that.
	one, detour bool
}

// edit is a write of one row.
type edit struct {
	form
	item *item
	old  stored  // unless it inserts
	next row.Row // unless it deletes
}

func (f form) deletes() bool { return f.kind == deleteRow || f.kind == deleteKey }

// pair returns the edits that turn the old rows of items into their new ones.
func (w *writer) pair(items []*item) []edit {
	edits := make([]edit, 0, len(items))
	for _, it := range items {
		switch {
		case len(it.rows) == 0:
			for _, old := range it.old {
				edits = append(edits, edit{kind: deleteKey, item: it, old: old})
			}
		case len(it.old) == 0:
			for _, next := range it.rows {
				edits = w.appendEdits(edits, it, stored{}, next)
			}
		case len(it.old) == 1 && len(it.rows) == 1:
			edits = w.appendEdits(edits, it, it.old[0], it.rows[0])
		default:
			edits = w.pairMany(edits, it)
		}
	}
	return edits
}

// appendEdits appends what turns old into next, either of which may be missing. A
// cell whose value stays keeps the table's spelling of it.
func (w *writer) appendEdits(edits []edit, it *item, old stored, next row.Row) []edit {
	update, replace := edit{kind: updateRow, item: it, old: old}, old.cells == nil || next == nil
	differs := false
	w.line = w.line[:0]
	for at, was, now := 0, old.cells, next; !replace && at < len(w.slots); at++ {
		var a, b []byte
		a, was = was.Cut()
		b, now = now.Cut()
		s := &w.slots[at]
		if s.equal(b, a, s.classed) || s.column.Fixed && !s.verified {
			w.line = row.AppendCell(w.line, a)
			continue
		}
		w.line = row.AppendCell(w.line, b)
		// Of a column that is neither compared nor read back, nothing is known.
		differs = differs || s.compared || s.verified
		replace = s.column.Fixed
	}
	if !replace && differs {
		update.next = w.try.Hold(w.line)
		edits = append(edits, update)
	}
	if replace && old.cells != nil {
		edits = append(edits, edit{kind: deleteRow, item: it, old: old})
	}
	if replace && next != nil {
		edits = append(edits, edit{kind: insertRow, item: it, next: next})
	}
	return edits
}

// partners returns for each of some stored rows the position of the sent row that
// it pairs with, or -1, and for each sent row whether it has a partner.
func (w *writer) partners(old []stored, sent []row.Row, pairings []pairing) (partner []int, taken []bool) {
	partner, taken = slices.Repeat([]int{-1}, len(old)), make([]bool, len(sent))
	var values []byte
	var null bool
	left := min(len(old), len(sent))
	for _, p := range pairings {
		if left == 0 {
			break
		}
		// The rows that have the same values are a list, in their order.
		first, next := make(map[string]int, left), make([]int, len(sent))
		for i, r := range slices.Backward(sent) {
			if taken[i] {
				continue
			}
			values, null = w.appendValues(values[:0], r, p)
			if p.nulls || !null {
				next[i], first[string(values)] = first[string(values)], i+1
			}
		}
		rivals := map[string]int{}
		for i := 0; p.sole && i < len(old); i++ {
			if partner[i] < 0 {
				values, _ = w.appendValues(values[:0], old[i].cells, p)
				rivals[string(values)]++
			}
		}
		for i, r := range old {
			if partner[i] >= 0 {
				continue
			}
			values, _ = w.appendValues(values[:0], r.cells, p)
			if at := first[string(values)] - 1; at >= 0 && (!p.sole || next[at] == 0 && rivals[string(values)] == 1) {
				partner[i], taken[at], first[string(values)] = at, true, next[at]
				left--
			}
		}
	}
	return partner, taken
}

func (w *writer) pairMany(edits []edit, it *item) []edit {
	partner, taken := w.partners(it.old, it.rows, w.pairings)
	start := len(edits)
	for i, old := range it.old {
		var next row.Row
		if partner[i] >= 0 {
			next = it.rows[partner[i]]
		}
		edits = w.appendEdits(edits, it, old, next)
	}
	if !w.table.IDSeeks {
		edits = w.separateTwins(edits, start, it, partner)
	}
	for i, next := range it.rows {
		if !taken[i] {
			edits = w.appendEdits(edits, it, stored{}, next)
		}
	}
	return edits
}

// separateTwins corrects the edits from position start on, for old rows that share
// an id. Where no statement can stop at one of them, they are all replaced.
func (w *writer) separateTwins(edits []edit, start int, it *item, partner []int) []edit {
	rows := map[string]int{}
	for _, old := range it.old {
		rows[string(old.id)]++
	}
	edited := map[string]bool{}
	for i := range edits[start:] {
		e := &edits[start+i]
		e.one = rows[string(e.old.id)] > 1
		if e.one {
			edited[string(e.old.id)] = true
		}
	}
	if w.table.Singles || len(edited) == 0 {
		return edits
	}
	edits = edits[:start]
	for i, old := range it.old {
		var next row.Row
		if partner[i] >= 0 {
			next = it.rows[partner[i]]
		}
		if edited[string(old.id)] {
			edits, old = w.appendEdits(edits, it, old, nil), stored{}
		}
		edits = w.appendEdits(edits, it, old, next)
	}
	return edits
}
