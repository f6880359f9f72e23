package engine

import (
	"bytes"
	"context"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/spill"
)

// comparison finds the keys on which two sides differ.
type comparison struct {
	*run
	old, new side
	// keys binds the bytes that a list keeps of its keys.
	keys *digest.Binding
	// partial leaves alone the old keys that the new side does not mention.
	partial bool
	// same decides on a key that both sides have, and that is not in doubt.
	same func(was, now *shard.Entry) bool
	// respelling is set if a changed key may be spelt otherwise than it was
	// delivered, and that may matter to the target.
	respelling bool
	// countOnly keeps nothing of the keys that differ.
	countOnly bool

	// oldRows and newRows are nil for a side that has the bytes of its keys and
	// no rows to gather.
	oldRows, newRows *wanted
	changes          *changeLog
	tally            tally
}

// tally counts what a comparison met.
type tally struct {
	added, changed, deleted, unchanged int64
	// oldKeys, of which settled are not in doubt, have oldRows. Of those, heldRows
	// belong to keys that the new side has, and deletedRows to deleted keys.
	oldKeys, settled               int64
	oldRows, heldRows, deletedRows int64
	// newRows belong to the new side's keys.
	newRows int64
	// respelt keys have their old spellings in the change log.
	respelt int64
}

func (t *tally) add(u tally) {
	*t = tally{t.added + u.added, t.changed + u.changed, t.deleted + u.deleted, t.unchanged + u.unchanged,
		t.oldKeys + u.oldKeys, t.settled + u.settled, t.oldRows + u.oldRows, t.heldRows + u.heldRows,
		t.deletedRows + u.deletedRows, t.newRows + u.newRows, t.respelt + u.respelt}
}

func sameDigest(was, now *shard.Entry) bool { return was.Sum == now.Sum }

func (c *comparison) compare(ctx context.Context) error {
	space := c.space(c.budget.spool)
	c.oldRows, c.newRows = c.wantedOf(c.old), c.wantedOf(c.new)
	if _, first := c.old.(noKeys); first && c.newRows != nil {
		c.newRows.all = true
	}
	c.changes = c.newChangeLog(len(c.keys.Keys))
	comparers := make([]*comparer, c.budget.workers)
	n := c.bits.Shards()
	err := c.phase(ctx, PhaseCompare, int64(n), func(ctx context.Context, m *meter) error {
		return c.eachShard(ctx, m, n, []side{c.old, c.new}, func(w *shardWorker) func(int) error {
			comparers[w.id] = &comparer{comparison: c, shardWorker: w, keyer: c.keys.Keyer(), log: space.NewLog()}
			return comparers[w.id].compareShard
		})
	})
	for _, w := range comparers {
		if w != nil {
			c.tally.add(w.counts)
		}
	}
	return err
}

// comparer is one worker's part in a comparison.
type comparer struct {
	*comparison
	*shardWorker
	matcher shard.Matcher
	// newList holds the shard of a new side that is a list.
	newList shard.Partition
	keyer   *digest.Keyer
	log     *spill.Log
	counts  tally

	oldWanted, newWanted wantedShard
}

func (w *comparer) compareShard(i int) error {
	if err := w.old.Load(i, &w.partition, &w.buf); err != nil {
		return err
	}
	w.matcher.Start(&w.partition.Table)
	if w.newRows != nil {
		if err := w.newRows.Entries(i, &w.buf, w.matcher.Add); err != nil {
			return err
		}
	} else {
		if err := w.new.Load(i, &w.newList, &w.buf); err != nil {
			return err
		}
		w.matcher.Add(w.newList.Entries)
	}
	if err := w.finishShard(w.judge); err != nil {
		return err
	}
	if err := w.oldRows.put(i, &w.oldWanted, w.log); err != nil {
		return err
	}
	return w.newRows.put(i, &w.newWanted, w.log)
}

// finishShard passes judge the keys that may differ, and counts the others.
func (w *comparer) finishShard(judge func(at int, e *shard.Entry) error) error {
	keys, rows, err := w.matcher.Finish(judge)
	w.counts.add(tally{unchanged: keys, oldKeys: keys, settled: keys, oldRows: rows, heldRows: rows, newRows: rows})
	return err
}

// judge takes a key's position in the old shard or -1, and its new entry or nil.
func (w *comparer) judge(at int, e *shard.Entry) error {
	t, present := &w.counts, e != nil && e.Count != 0
	if present {
		t.newRows += e.Rows()
	}
	if at < 0 {
		if !present {
			return nil
		}
		t.added++
		return w.keep(Added, at, e)
	}
	old := &w.partition.Entries[at]
	t.oldKeys, t.oldRows = t.oldKeys+1, t.oldRows+old.Rows()
	if !old.InDoubt() {
		t.settled++
	}
	switch {
	case e == nil && w.partial:
		return nil
	case !present:
		t.deleted, t.deletedRows = t.deleted+1, t.deletedRows+old.Rows()
		return w.keep(Deleted, at, nil)
	}
	t.heldRows += old.Rows()
	if !old.InDoubt() && !e.InDoubt() && w.same(old, e) {
		t.unchanged++
		return nil
	}
	t.changed++
	return w.keep(Changed, at, e)
}

// keep notes a differing key on each side: as one whose rows are wanted, or by
// the bytes that a list has.
func (w *comparer) keep(op Op, at int, e *shard.Entry) error {
	if w.countOnly {
		return nil
	}
	switch {
	case op == Added:
	case w.oldRows != nil:
		if op == Deleted || w.options.OldRows {
			w.oldWanted.add(op, &w.partition.Entries[at])
		}
	case op == Deleted || w.respelling:
		if err := w.keepSpellings(op, &w.partition, at, true); err != nil {
			return err
		}
	}
	switch {
	case op == Deleted:
	case w.newRows != nil:
		w.newWanted.add(op, e)
	default:
		return w.keepSpellings(op, &w.newList, w.newList.Find(e), false)
	}
	return nil
}

func (w *comparer) keepSpellings(op Op, p *shard.Partition, at int, old bool) error {
	spellings, err := spellingsAt(p, at, len(w.keys.Keys))
	if err != nil {
		return err
	}
	first, _ := spellings.Cut(len(w.keys.Keys))
	_, key := w.keyer.Key(first)
	if op == Changed && old {
		if w.newRows.plainKeys && bytes.Equal(key, spellings) {
			return nil // neither side has any other spelling
		}
		w.counts.respelt++
	}
	return w.changes.writer(w.id).add(key, 0, &record{op: op, old: old, entry: p.Entries[at], spellings: spellings})
}
