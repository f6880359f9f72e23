package shard

import "github.com/keydiff/keydiff/internal/spill"

// Matcher compares the new entries of a shard with its old ones. It keeps its
// memory from one shard to the next.
type Matcher struct {
	old *Table
	// An old entry is met once a new one equals it, which settles most keys of one
	// row with no arithmetic. All other new entries are folded into rest.
	met  []uint8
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
	if len(m.old.Entries) == 0 {
		m.rest.Fold(entries)
		return
	}
	for len(entries) > 0 {
		n := min(len(entries), chunkEntries)
		m.addChunk(entries[:n])
		entries = entries[n:]
	}
}

// addChunk probes for all its entries at once, a slot at a time, with no branch
// on what is found. So the cache misses overlap, and nothing is mispredicted.
func (m *Matcher) addChunk(entries []Entry) {
	const rounds = 3
	var slots [2 * chunkEntries]uint32
	var pending [2 * chunkEntries]uint8
	old, index, met := m.old.Entries, m.old.index, m.met
	n := len(entries)
	for i := range n {
		pending[i] = uint8(i)
	}
	for round := range rounds {
		for k, i := range pending[:n] {
			slots[uint8(k)] = max(index[(m.old.home(entries[i].Hi)+round)&(len(index)-1)], 1) - 1
		}
		left := uint8(0)
		for k, i := range pending[:n] {
			at := slots[uint8(k)]
			e, o := &entries[i], &old[at]
			was := met[at]
			var now uint8
			unsure := ((e.Count - 1) | e.Count) >> 31 // absent, or in doubt
			if (e.Hi^o.Hi)|(e.Sum.Lo^o.Sum.Lo)|(e.Sum.Hi^o.Sum.Hi)|uint64((e.Lo^o.Lo)|(e.Count^o.Count)|unsure|uint32(was)) == 0 {
				now = 1
			}
			met[at], pending[left] = was|now, i
			left += 1 - now
		}
		n = int(left)
	}
	for _, i := range pending[:n] {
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
		case m.met[at] != 0:
			e.Add(&old[at])
		}
		if at >= 0 {
			m.met[at] = 1
			keys, rows = keys-1, rows-old[at].Rows() // it is counted below
		}
		if err := visit(at, e); err != nil {
			return 0, 0, err
		}
	}
	for at, met := range m.met {
		if met != 0 {
			keys, rows = keys+1, rows+old[at].Rows()
		} else if old[at].Count != 0 {
			if err := visit(at, nil); err != nil {
				return 0, 0, err
			}
		}
	}
	return keys, rows, nil
}
