package engine

import (
	"context"
	"errors"
	"iter"
	"math"

	"github.com/keydiff/keydiff/internal/digest"
)

var errClosed = errors.New("the changes have been closed")

// Changes are the keys on which two sides differ, with their rows. They are for
// one goroutine, and must be closed.
type Changes struct {
	run     *run
	summary Summary
	layout  Layout
	// oldRows and newRows are nil for a side without rows.
	oldRows, newRows *digest.Binding
	log              *changeLog
	collapser        *collapser
	fingerprint      uint32
	from             []byte

	// list is nil for a Diff, and ledger also where no list is to be advanced.
	list    *openList
	ledger  *ledger
	settled int64
	// The latest call of Batches has handed out the first read keys, of which the
	// first committed are committed.
	read, committed int64
	// staged keys have been handed out or written, and not yet committed.
	staged   int64
	iterated bool
	applied  bool
}

// Summary returns the counts so far.
func (c *Changes) Summary() Summary { return c.summary }

// Layout describes the rows.
func (c *Changes) Layout() Layout { return c.layout }

// Close frees the changes. Keys that were read and not committed stay in doubt.
func (c *Changes) Close() error {
	if c.run != nil {
		c.run.close()
		c.list.close()
		c.run = nil
	}
	return nil
}

// Normalizers returns, for the old side and the new, a function that gives the
// form in which a cell is compared. It takes a column of Layout.OldSchema or
// Layout.Schema, may use dst for room, and is for one goroutine. Nil is NULL. A
// function is nil if that side's cells are compared as they are.
func (c *Changes) Normalizers() (before, after func(dst []byte, column int, cell []byte) []byte) {
	if c.oldRows != nil && c.oldRows.Rewrites(c.oldRows.Compared) {
		before = c.oldRows.Normalizer()
	}
	if c.newRows != nil && c.newRows.Rewrites(c.newRows.Compared) {
		after = c.newRows.Normalizer()
	}
	return before, after
}

// streamSize is that of a batch which need not be a unit of commit: small enough
// to stay in cache.
const streamSize = 512 << 10

// packer returns one for batches of the chosen size, or else of this many bytes.
func (c *Changes) packer(size int64) *packer {
	k := &packer{log: c.log, fingerprint: c.fingerprint, from: c.from, size: min(size, c.run.budget.batch)}
	k.keys.Store(math.MaxInt64)
	if n := c.run.options.BatchSize; n > 0 {
		k.size = c.run.budget.batch
		k.keys.Store(int64(n))
	}
	return k
}

func (c *Changes) batch(p *parcel) (*Batch, error) {
	b := &Batch{Layout: c.layout, Changes: p.changes}
	if c.collapser != nil {
		return c.collapser.collapse(b)
	}
	return b, nil
}

// Batches yields the changes in order, from the start each time that it is
// called. An error ends them.
//
// The caller is assumed to pass them on, so the keys of a list are put in doubt
// before they are yielded, and stay so until Commit. To look without that, open
// the list with DryRun.
func (c *Changes) Batches(ctx context.Context) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		for p, err := range c.handOut(ctx) {
			var b *Batch
			if err == nil {
				b, err = c.batch(p)
			}
			if !yield(b, err) || err != nil {
				return
			}
		}
	}
}

// handOut yields the parcels, each with its keys in doubt.
func (c *Changes) handOut(ctx context.Context) iter.Seq2[*parcel, error] {
	return func(yield func(*parcel, error) bool) {
		if c.run == nil {
			yield(nil, errClosed)
			return
		}
		size, recording := int64(streamSize), c.ledger != nil && !c.applied
		if recording {
			size, c.iterated = 8*mib, true // each batch costs a sync
			c.read, c.staged = c.committed, 0
			c.ledger.forget()
		}
		position := int64(0)
		for p, err := range c.packer(size).parcels(ctx) {
			if err == nil && recording {
				if position += int64(len(p.keys)); position > c.read {
					if err = c.ledger.note(ctx, p.keys); err == nil {
						err = c.ledger.mark(ctx)
					}
					c.read, c.staged = position, c.staged+int64(p.whole)
				}
			}
			if !yield(p, err) || err != nil {
				return
			}
		}
	}
}

// Commit advances the list past the batches that the latest call of Batches has
// yielded, or past all the changes if there was none. Call it once they are safe
// in their destination: at the end, or after each batch. It does nothing in a
// DryRun or after Apply.
func (c *Changes) Commit(ctx context.Context) error {
	switch {
	case c.run == nil:
		return errClosed
	case c.list == nil:
		return errors.New("the changes of a Diff have no list to commit to")
	case c.ledger == nil || c.applied:
		return nil
	}
	if !c.iterated {
		for _, err := range c.handOut(ctx) {
			if err != nil {
				return err
			}
		}
	}
	if err := c.ledger.confirm(ctx); err != nil {
		return err
	}
	c.committed = c.read
	c.countStaged()
	return c.ledger.finish(ctx, c.summary)
}

func (c *Changes) countStaged() {
	c.summary.Delivered += c.staged
	c.summary.Remaining -= c.staged
	if c.staged > 0 {
		c.summary.Batches++
	}
	c.staged = 0
}

// Apply delivers the changes to a target, and advances their list, if any, as
// the target commits. It may be called once, and in a DryRun only checks the
// target. Unlike List.Sync, it cannot build a list from the target.
func (c *Changes) Apply(ctx context.Context, target Target) error {
	switch {
	case c.run == nil:
		return errClosed
	case c.applied || c.summary.Delivered > 0:
		return errors.New("these changes have been delivered already; compare again")
	}
	info, err := target.Open(ctx, c.layout)
	if err != nil {
		return err
	}
	if c.list != nil {
		rebuild, err := checkTarget(c.list.settings, target, info, c.run.options)
		if err == nil && rebuild {
			err = &GuardError{Reason: "the list must first be built from " + info.ID, Remedy: "call List.Sync, which does that"}
		}
		if err == nil {
			err = checkEmptied(info, c.settled)
		}
		if err != nil || c.ledger == nil {
			return err
		}
	}
	return c.deliver(ctx, target, info)
}
