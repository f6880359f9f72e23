package cells

import (
	"slices"

	"github.com/keydiff/keydiff/engine"
)

// count is how often something was seen, in keys.
type count struct {
	// keys show it, and settled keys show nothing else.
	keys, settled int64
	// first and last are the positions of keys that show it, from 1.
	first, last int64
	example     Example
}

func (n *count) see(c *engine.Change, position int64, cells [2][]byte) {
	if n.last == position {
		return
	}
	if n.keys == 0 {
		n.first, n.example = position, Example{copyKey(c.Key), copyCell(cells[oldSide]), copyCell(cells[newSide])}
	}
	n.keys++
	n.last = position
}

func (n *count) add(other count) {
	if other.keys > 0 && (n.keys == 0 || other.first < n.first) {
		n.first, n.example = other.first, other.example
	}
	n.keys += other.keys
	n.settled += other.settled
}

// columnTally counts the changes in one column.
type columnTally struct {
	count
	// unfit holds the types that some cell was not of.
	unfit spellingSet
	// spelt has a count for each known spelling, once any is seen.
	spelt []count
}

// tally counts what one worker sees. Positions must ascend.
type tally struct {
	*table
	speller *speller

	byColumn []columnTally
	// spelt counts the spellings across all columns.
	spelt        []count
	gained, lost int64
	// oneSided is set once a changed key lacks the rows of a side.
	oneSided bool

	// The rest describe the current key.
	change       *engine.Change
	position     int64
	came, went   bool
	edited, only int         // how many columns changed, and one of them
	common       spellingSet // the spellings whose flags settle every edit
}

func newTally(t *table) *tally {
	s := newSpeller()
	return &tally{table: t, speller: s, byColumn: make([]columnTally, len(t.columns)), spelt: make([]count, len(s.known))}
}

func (t *tally) begin(c *engine.Change, position int64) {
	t.change, t.position = c, position
	t.came, t.went, t.edited, t.common = false, false, 0, ^spellingSet(0)
}

func (t *tally) row(p pair, edits []edit) {
	t.came = t.came || p[oldSide] == none
	t.went = t.went || p[newSide] == none
	for i := range edits {
		e := &edits[i]
		column := &t.byColumn[e.column]
		if column.last != t.position {
			t.edited, t.only = t.edited+1, e.column
		}
		column.see(t.change, t.position, e.cell)
		found := t.speller.explain(e.compared, &column.unfit)
		t.common &= found.widened()
		for s := range found.each {
			t.spellingIn(column, s).see(t.change, t.position, e.cell)
			t.spelt[s].see(t.change, t.position, e.cell)
		}
	}
}

func (t *tally) spellingIn(column *columnTally, s int) *count {
	if column.spelt == nil {
		column.spelt = make([]count, len(t.spelt))
	}
	return &column.spelt[s]
}

func (t *tally) end() {
	switch {
	case t.change.Op != engine.Changed:
	case len(t.change.Old) == 0 || len(t.change.Rows) == 0:
		t.oneSided = true
	case t.came || t.went:
		if t.came {
			t.gained++
		}
		if t.went {
			t.lost++
		}
	case t.edited > 0:
		if t.edited == 1 {
			t.byColumn[t.only].settled++
		}
		for s := range t.common.each {
			if t.spelt[s].last != t.position {
				continue
			}
			t.spelt[s].settled++
			if t.edited == 1 {
				t.byColumn[t.only].spelt[s].settled++
			}
		}
	}
}

func (t *tally) add(other *tally) {
	t.gained += other.gained
	t.lost += other.lost
	t.oneSided = t.oneSided || other.oneSided
	for s, n := range other.spelt {
		t.spelt[s].add(n)
	}
	for i, theirs := range other.byColumn {
		column := &t.byColumn[i]
		column.add(theirs.count)
		column.unfit |= theirs.unfit
		for s, n := range theirs.spelt {
			t.spellingIn(column, s).add(n)
		}
	}
}

func (t *tally) result(summary engine.Summary) *Result {
	r := &Result{
		Summary:    summary,
		Detailed:   t.hasOld && !t.oneSided,
		Columns:    slices.Clone(t.columns),
		GainedRows: t.gained,
		LostRows:   t.lost,
	}
	for _, i := range t.key {
		r.Key = append(r.Key, t.columns[i].Name)
	}
	for i, column := range t.byColumn {
		if column.keys > 0 {
			r.Columns[i].Changed, r.Columns[i].Example = column.keys, &column.example
		}
	}
	return r
}
