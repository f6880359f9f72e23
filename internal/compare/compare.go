package compare

import (
	"bytes"
	"context"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/spill"
)

// Op is engine.Op: what happened to a key. A Spark list stores these numbers.
type Op uint8

// The ways in which a key can differ.
const (
	Added Op = iota + 1
	Changed
	Deleted
)

// Sides says what to compare, and what to keep of the keys that differ.
type Sides struct {
	Old, New Side
	// Keys binds the bytes that a list keeps of its keys.
	Keys *digest.Binding
	// Partial leaves alone the old keys that the new side does not mention.
	Partial bool
	// Same, if set, decides on a key that both sides have, and that is not in
	// doubt. By default their digests must be equal.
	Same func(was, now *shard.Entry) bool
	// OldSpellings keeps those of a changed key, where they may not be its new ones.
	OldSpellings bool
	// Collapsed keys are delivered under the spelling of their first row alone.
	Collapsed bool
	// CountOnly keeps nothing, so that there is nothing to gather.
	CountOnly bool
	// Tail, if set, is told of each deleted key.
	Tail *Tail
}

// Comparison is what Compare found.
type Comparison struct {
	Tally Tally

	run   *Run
	sides Sides
	// oldRows and newRows are nil for a side that has the bytes of its keys and
	// no rows to gather.
	oldRows, newRows *wanted
	log              *Log
}

// Compare finds the keys on which two sides differ, and frees the entries of the
// new one.
func (r *Run) Compare(ctx context.Context, sides Sides) (*Comparison, error) {
	c := &Comparison{run: r, sides: sides, oldRows: r.wantedOf(sides.Old), newRows: r.wantedOf(sides.New),
		log: r.NewLog(len(sides.Keys.Keys), sides.Collapsed)}
	if _, first := sides.Old.(NoKeys); first && c.newRows != nil {
		c.newRows.all = true
	}
	space, n := r.space(r.Budget.Spool), r.Bits.Shards()
	comparers := make([]*comparer, r.Budget.Workers)
	err := r.Phase(ctx, PhaseCompare, int64(n), func(ctx context.Context, m *Meter) error {
		return r.eachShard(ctx, m, n, []Side{sides.Old, sides.New}, func(worker *shardWorker) func(int) error {
			w := &comparer{Comparison: c, shardWorker: worker, keyer: sides.Keys.Keyer(), members: space.NewLog()}
			w.classifier = classifier{old: &w.partition, partial: sides.Partial, same: sides.Same, differs: w.keep}
			comparers[w.id] = w
			return w.compareShard
		})
	})
	if err != nil {
		return nil, err
	}
	for _, w := range comparers {
		if w != nil {
			c.Tally.Add(w.counts)
		}
	}
	Free(sides.New)
	return c, nil
}

// comparer is one worker's part in a comparison.
type comparer struct {
	*Comparison
	*shardWorker
	classifier
	// newList holds the shard of a new side that is a list.
	newList shard.Partition
	keyer   *digest.Keyer
	members *spill.Log
	room    []byte

	oldWanted, newWanted wantedShard
}

func (w *comparer) compareShard(i int) error {
	if err := w.sides.Old.Load(i, &w.partition, &w.buf); err != nil {
		return err
	}
	w.matcher.Start(&w.partition.Table)
	if w.newRows != nil {
		if err := w.newRows.Entries(i, &w.buf, w.matcher.Add); err != nil {
			return err
		}
	} else {
		if err := w.sides.New.Load(i, &w.newList, &w.buf); err != nil {
			return err
		}
		w.matcher.Add(w.newList.Entries)
	}
	if err := w.finish(); err != nil {
		return err
	}
	if err := w.oldRows.put(i, &w.oldWanted, w.members); err != nil {
		return err
	}
	return w.newRows.put(i, &w.newWanted, w.members)
}

// keep notes a differing key on each side: as one whose rows are wanted, or by
// the bytes that a list has.
func (w *comparer) keep(op Op, at int, e *shard.Entry) error {
	if op == Deleted && w.sides.Tail.watching() {
		spellings, err := spellingsAt(&w.partition, at, len(w.sides.Keys.Keys))
		if err != nil {
			return err
		}
		first, _ := spellings.Cut(len(w.sides.Keys.Keys))
		_, key := w.keyer.Key(first)
		w.sides.Tail.noteDeleted(&w.room, key)
	}
	if w.sides.CountOnly {
		return nil
	}
	switch {
	case op == Added:
	case w.oldRows != nil:
		if op == Deleted || w.run.config.OldRows || w.sides.OldSpellings {
			w.oldWanted.add(op, &w.partition.Entries[at])
		}
	case op == Deleted || w.sides.OldSpellings:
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
	spellings, err := spellingsAt(p, at, len(w.sides.Keys.Keys))
	if err != nil {
		return err
	}
	first, _ := spellings.Cut(len(w.sides.Keys.Keys))
	_, key := w.keyer.Key(first)
	if op == Changed && old {
		if w.newRows.plainKeys && bytes.Equal(key, spellings) {
			return nil // neither side has any other spelling
		}
		w.counts.Respelt++
	}
	return w.log.Writer(w.id).Add(key, 0, &Record{Op: op, Old: old, Entry: p.Entries[at], Spellings: spellings})
}
