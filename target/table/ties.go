package table

import (
	"bytes"
	"unicode"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"

	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// condition is something about a value that one edit brings about, and for which
// another must wait.
type condition uint8

const (
	vacant   condition = iota // no row has this value of a unique index
	present                   // a row has this value, which a link refers to
	released                  // a row no longer refers to this value
)

// emptyRange overlaps no other.
const emptyRange = "empty"

// tie says that an edit gives, or needs, a condition of one value.
type tie struct {
	edit int
	// fact numbers the condition, the constraint and the value.
	fact       int
	condition  condition
	constraint int // in uniques or links
}

// ties are how some edits depend on each other. Texts that any collation is likely
// to call equal are one value, so there may be more ties than the server needs.
type ties struct {
	edits        []edit
	gives, needs []tie
	facts        map[uint64]int
}

// tie finds the ties of edits. Unless all is set, it leaves out the needs that no
// edit gives.
func (w *writer) tie(edits []edit, all bool) *ties {
	t := &ties{edits: edits, facts: map[uint64]int{}}
	for _, giving := range []bool{true, false} {
		if !giving && len(t.gives) == 0 && !all {
			break
		}
		// note ties an edit to the value of some columns in one of its rows.
		// An update that leaves them alone is tied only if their meaning shifts.
		note := func(i int, c condition, constraint int, r row.Row, columns []int, nulls, shifts bool) {
			e := &edits[i]
			if r == nil || e.kind == updateRow && !shifts && !w.differ(e.old.cells, e.next, columns) {
				return
			}
			hash, null := w.fact(c, constraint, r, columns)
			fact, known := t.facts[hash]
			if null && !nulls || !known && !giving && !all {
				return
			}
			if !known {
				fact = len(t.facts)
				t.facts[hash] = fact
			}
			if giving {
				t.gives = append(t.gives, tie{i, fact, c, constraint})
			} else {
				t.needs = append(t.needs, tie{i, fact, c, constraint})
			}
		}
		for i := range edits {
			old, next := edits[i].old.cells, edits[i].next
			for n, u := range w.uniques {
				if giving {
					note(i, vacant, n, old, u.columns, !u.exact, false)
				} else {
					note(i, vacant, n, next, u.columns, !u.exact, false)
				}
			}
			for n, l := range w.links {
				shifts := w.succeedsParent(edits[i], l) || w.yieldsToParent(edits[i], l)
				if giving {
					note(i, present, n, next, l.to, false, shifts)
					note(i, released, n, old, l.from, false, shifts)
				} else {
					note(i, present, n, next, l.from, false, shifts)
					note(i, released, n, old, l.to, false, shifts)
				}
			}
		}
	}
	return t
}

// succeedsParent reports whether an update gives a row the value that it referred to.
func (w *writer) succeedsParent(e edit, l link) bool {
	return e.kind == updateRow && w.differ(e.old.cells, e.next, l.to) && w.refers(e.old.cells, e.next, l)
}

// yieldsToParent reports whether an update leaves a row referring to the value that
// it gives up.
func (w *writer) yieldsToParent(e edit, l link) bool {
	return e.kind == updateRow && w.differ(e.old.cells, e.next, l.to) && w.refers(e.next, e.old.cells, l)
}

func (w *writer) refers(child, parent row.Row, l link) bool {
	from, null := w.fact(present, 0, child, l.from)
	to, _ := w.fact(present, 0, parent, l.to)
	return !null && from == to
}

// fact hashes a condition of a row's value in some columns, and reports whether any
// of those is NULL.
func (w *writer) fact(c condition, constraint int, r row.Row, columns []int) (hash uint64, null bool) {
	w.cells, w.key = r.Cells(w.cells[:0]), w.key[:0]
	for _, at := range columns {
		s, cell := &w.slots[at], w.cells[at]
		if cell == nil {
			w.key, null = row.AppendNull(w.key), true
			continue
		}
		if s.column.Range && string(cell) != emptyRange { // it may overlap any other
			continue
		}
		cell = s.spelling(&s.a, cell, false)
		if s.kind == value.Text {
			cell = bytes.Map(loosely, norm.NFD.Bytes(bytes.TrimSpace(cell)))
		}
		w.key = row.Append(w.key, cell)
	}
	return xxh3.HashSeed(w.key, uint64(constraint)<<8|uint64(c)), null
}

// loosely drops accents and letter case from decomposed text.
func loosely(r rune) rune {
	if r > unicode.MaxASCII && unicode.Is(unicode.Mn, r) {
		return -1
	}
	return unicode.ToLower(r)
}
