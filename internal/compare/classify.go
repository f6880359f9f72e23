package compare

import "github.com/keydiff/keydiff/internal/shard"

// Tally counts what a comparison met.
type Tally struct {
	Added, Changed, Deleted, Unchanged int64
	// OldKeys, of which Confirmed are not in doubt, have OldRows. Of those, HeldRows
	// belong to keys that the new side has, and DeletedRows to deleted keys.
	OldKeys, Confirmed             int64
	OldRows, HeldRows, DeletedRows int64
	// NewRows belong to the new side's keys.
	NewRows int64
	// Respelt keys have their old spellings from a list in the log.
	Respelt int64
	// Doubled keys have twice the rows that they had.
	Doubled int64
}

// Add adds u to t.
func (t *Tally) Add(u Tally) {
	*t = Tally{t.Added + u.Added, t.Changed + u.Changed, t.Deleted + u.Deleted, t.Unchanged + u.Unchanged,
		t.OldKeys + u.OldKeys, t.Confirmed + u.Confirmed, t.OldRows + u.OldRows, t.HeldRows + u.HeldRows,
		t.DeletedRows + u.DeletedRows, t.NewRows + u.NewRows, t.Respelt + u.Respelt, t.Doubled + u.Doubled}
}

func (t *Tally) addOld(e *shard.Entry) {
	t.OldKeys++
	t.OldRows += e.Rows()
	if !e.InDoubt() {
		t.Confirmed++
	}
}

// Differs takes a key that differs, with its position in the old shard or -1, and
// its new entry unless it is deleted.
type Differs = func(op Op, at int, e *shard.Entry) error

// Shards compares one shard of each side, as Sides.Partial describes.
func Shards(old, now *shard.Partition, partial bool, differs Differs) (Tally, error) {
	c := classifier{old: old, partial: partial, differs: differs}
	c.matcher.Start(&old.Table)
	c.matcher.Add(now.Entries)
	err := c.finish()
	return c.counts, err
}

// classifier says what happened to each key of the shard in its matcher.
type classifier struct {
	matcher shard.Matcher
	old     *shard.Partition
	partial bool
	same    func(was, now *shard.Entry) bool // may be nil
	differs Differs
	counts  Tally
}

// finish classifies the keys that may differ, and counts the others.
func (c *classifier) finish() error {
	keys, rows, err := c.matcher.Finish(c.classify)
	c.counts.Add(Tally{Unchanged: keys, OldKeys: keys, Confirmed: keys, OldRows: rows, HeldRows: rows, NewRows: rows})
	return err
}

// classify takes a key's position in the old shard or -1, and its new entry or nil.
func (c *classifier) classify(at int, e *shard.Entry) error {
	t, present := &c.counts, e != nil && e.Count != 0
	if present {
		t.NewRows += e.Rows()
	}
	if at < 0 {
		if !present {
			return nil
		}
		t.Added++
		return c.differs(Added, at, e)
	}
	old := &c.old.Entries[at]
	t.addOld(old)
	switch {
	case e == nil && c.partial:
		return nil
	case !present:
		t.Deleted++
		t.DeletedRows += old.Rows()
		return c.differs(Deleted, at, nil)
	}
	t.HeldRows += old.Rows()
	if !old.InDoubt() && !e.InDoubt() && (c.same == nil && old.Sum == e.Sum || c.same != nil && c.same(old, e)) {
		t.Unchanged++
		return nil
	}
	t.Changed++
	if e.Rows() == 2*old.Rows() {
		t.Doubled++
	}
	return c.differs(Changed, at, e)
}
