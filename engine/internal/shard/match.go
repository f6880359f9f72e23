package shard

import "github.com/keydiff/keydiff/engine/internal/spill"

// Matcher compares the new entries of a shard with its old ones. It keeps its
// memory from one shard to the next.
type Matcher struct {
	old *Table
	// An old entry is met once a new one equals it, which settles most keys of one
	// row with no arithmetic. All other new entries are folded into rest.
	met  []bool
	rest Table
}

// Start begins a shard.
func (m *Matcher) Start(old *Table) {
	m.old, m.met = old, spill.Resize(m.met, len(old.Entries))
	clear(m.met)
	m.rest.Reset(old.bits, len(m.rest.Entries))
}

// Add takes new entries, of which a key may have any number.
func (m *Matcher) Add(entries []Entry) {
	old, met := m.old, m.met
	for i := range entries {
		e := &entries[i]
		if at := old.Find(e); at >= 0 {
			if o := &old.Entries[at]; o.Sum == e.Sum && o.Count == e.Count && int32(e.Count) > 0 && !met[at] {
				met[at] = true
				continue
			}
		}
		m.rest.Fold(entries[i : i+1])
	}
}

// Finish passes to visit each key that may differ: its position among the old
// entries, or -1 if it was absent, and its new entry, or nil if it has none. It
// returns the number of the other keys, which are unchanged, and their rows.
func (m *Matcher) Finish(visit func(old int, e *Entry) error) (keys, rows int64, err error) {
	old := m.old.Entries
	for i := range m.rest.Entries {
		e := &m.rest.Entries[i]
		at := m.old.Find(e)
		switch {
		case at < 0:
		case old[at].Count == 0:
			at = -1
		case m.met[at]:
			e.Add(&old[at])
		}
		if at >= 0 {
			m.met[at] = true
			keys, rows = keys-1, rows-old[at].Rows() // it is counted below
		}
		if err := visit(at, e); err != nil {
			return 0, 0, err
		}
	}
	for at, met := range m.met {
		if met {
			keys, rows = keys+1, rows+old[at].Rows()
		} else if old[at].Count != 0 {
			if err := visit(at, nil); err != nil {
				return 0, 0, err
			}
		}
	}
	return keys, rows, nil
}
