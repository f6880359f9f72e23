package cells

import (
	"bytes"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/row"
)

// mostDeleted is how many deleted keys a keyMatcher remembers.
const mostDeleted = 10_000

// keyMatcher finds added keys that are deleted keys in another spelling. It
// counts them in a tally of its own, as if their key cells had changed.
type keyMatcher struct {
	tally *tally
	// Every step-th deleted key is remembered.
	step, seen int64
	deleted    map[uint64]row.Row
	differing  int64

	// unfit holds, for each key column, the types that a cell was not of.
	unfit []spellingSet
	loose []byte
	edits []edit
}

func newKeyMatcher(t *table, summary engine.Summary) *keyMatcher {
	return &keyMatcher{
		tally:     newTally(t),
		step:      (summary.Deleted-1)/mostDeleted + 1,
		deleted:   map[uint64]row.Row{},
		differing: min(summary.Added, summary.Deleted),
		unfit:     make([]spellingSet, len(t.key)),
	}
}

func (m *keyMatcher) offer(c *engine.Change) {
	if m.differing == 0 || c.Op == engine.Changed {
		return
	}
	m.seen++
	if c.Op == engine.Deleted {
		if (m.seen-1)%m.step == 0 {
			m.deleted[m.hash(c.Key)] = slices.Clone(c.Key)
		}
		return
	}
	h := m.hash(c.Key)
	before, ok := m.deleted[h]
	if !ok {
		return
	}
	delete(m.deleted, h)
	m.edits = m.edits[:0]
	after := c.Key
	for _, column := range m.tally.key {
		var cells [2][]byte
		cells[oldSide], before = before.Cut()
		cells[newSide], after = after.Cut()
		if !bytes.Equal(cells[oldSide], cells[newSide]) || (cells[oldSide] == nil) != (cells[newSide] == nil) {
			m.edits = append(m.edits, edit{column, cells, cells})
		}
	}
	m.tally.begin(c, m.seen)
	m.tally.row(pair{0, 0}, m.edits)
}

// hash is equal for keys that one of the spellings makes equal.
func (m *keyMatcher) hash(key row.Row) uint64 {
	s := m.tally.speller
	m.loose = m.loose[:0]
	for i := range m.unfit {
		var cell []byte
		cell, key = key.Cut()
		cell = bytes.TrimSpace(cell)
		if len(cell) > 0 && s.nullText(cell) == none {
			for typ := range (s.types &^ m.unfit[i]).each {
				if s.read(typ, cell, newSide) {
					cell = s.forms[newSide]
					break
				}
				m.unfit[i] |= 1 << typ
			}
			m.loose = appendLoose(m.loose, cell)
		}
		m.loose = append(m.loose, row.End)
	}
	return xxh3.Hash(m.loose)
}

func (m *keyMatcher) causes() []Cause {
	for i, column := range m.tally.key {
		m.tally.byColumn[column].unfit |= m.unfit[i]
	}
	causes := m.tally.spellingCauses((m.differing-1)/m.step + 1)
	for i := range causes {
		c := &causes[i]
		c.InKey, c.Estimated, c.Keys = true, m.step > 1, min(c.Keys*m.step, m.differing)
	}
	return causes
}
