package engine

import (
	"context"
	"errors"
	"iter"
	"math"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/cutoff"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/state"
)

var errClosed = errors.New("the changes have been closed")

// found is the result of a comparison.
type found struct {
	output
	summary Summary
	tally   compare.Tally
	// oldRows and newRows are nil for a side without rows.
	oldRows, newRows *digest.Binding
	log              *compare.Log
	// reach is how far the source was read.
	reach cutoff.Plan
	// base has the old keys, if they are to replace those of the list.
	base compare.Side
	// history is the list's, with this dump in it.
	history settings.History
}

// Changes are the keys on which two sides differ, with their rows. They are for
// one goroutine, and must be closed.
type Changes struct {
	found
	options Options
	run     *compare.Run
	course  course
	// list is nil for a Diff, and ledger also where no list is to be advanced.
	list   *state.List
	ledger *ledger
	// release is nil once the changes are closed.
	release func()
	// hidesLast leaves out the last cell of each row.
	hidesLast bool

	// The latest call of Batches has handed out the first read keys, of which the
	// first committed are committed.
	read, committed int64
	// staged keys have been handed out or written, and not yet committed.
	staged   int64
	iterated bool
	applied  bool
}

// preview returns the changes for looking only. They last as long as c.
func (c *Changes) preview() *Changes {
	view := *c
	view.ledger, view.release = nil, func() {}
	view.options.DryRun, view.options.Rejects, view.options.MaxBatches = true, nil, 0
	view.layout, view.hidesLast = c.layout.withoutClasses()
	view.layout.DryRun = true
	return &view
}

// Summary returns the counts so far.
func (c *Changes) Summary() Summary { return c.summary }

// Layout describes the rows.
func (c *Changes) Layout() Layout { return c.layout }

// Close frees the changes. Keys that were read and not committed stay in doubt.
func (c *Changes) Close() error {
	if c.release != nil {
		c.release()
		c.release = nil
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

// newBatcher returns one for batches of the chosen size, or else of this many bytes.
func (c *Changes) newBatcher(size int64, inPlace bool) *batcher {
	b := &batcher{log: c.log, output: c.output, size: min(size, c.run.Budget.Batch), inPlace: inPlace}
	b.most.Store(math.MaxInt64)
	if n := c.options.BatchSize; n > 0 {
		b.size = c.run.Budget.Batch
		b.most.Store(int64(n))
	}
	return b
}

// Batches yields the changes in order, from the start each time that it is
// called. An error ends them, as ErrStopped does after Options.MaxBatches.
//
// The caller is assumed to pass them on, so the keys of a list are put in doubt
// before they are yielded, and stay so until Commit. To look without that, open
// the list with DryRun.
func (c *Changes) Batches(ctx context.Context) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		for h, err := range c.handOut(ctx, c.options.MaxBatches) {
			var b *Batch
			if err == nil {
				b, err = c.batch(ctx, h.changes)
			}
			if err == nil && c.hidesLast {
				dropLastCells(b.Changes)
			}
			if !yield(b, err) || err != nil {
				return
			}
		}
	}
}

// handOut yields up to most batches, if that is positive, each with its keys in doubt.
func (c *Changes) handOut(ctx context.Context, most int) iter.Seq2[*heldBatch, error] {
	return func(yield func(*heldBatch, error) bool) {
		if c.release == nil {
			yield(nil, errClosed)
			return
		}
		size, recording := int64(streamSize), c.ledger != nil && !c.applied
		if recording {
			size = 8 << 20 // each batch costs a sync
			c.iterated, c.read, c.staged = true, c.committed, 0
			c.ledger.forget()
		}
		position, batches := int64(0), 0
		for h, err := range c.newBatcher(size, false).batches(ctx) {
			if err == nil && most > 0 && batches == most {
				err = ErrStopped
			}
			batches++
			if err == nil && recording {
				position += int64(len(h.keys))
				err = c.doubt(ctx, h, position)
			}
			if !yield(h, err) || err != nil {
				return
			}
		}
	}
}

// doubt puts the keys of a batch that ends at a position in doubt, unless they are
// committed already.
func (c *Changes) doubt(ctx context.Context, h *heldBatch, position int64) error {
	if position <= c.read {
		return nil
	}
	c.read = position
	c.staged += int64(h.whole)
	if err := c.ledger.note(ctx, h.keys); err != nil {
		return err
	}
	return c.ledger.mark(ctx)
}

// Commit advances the list past the batches that the latest call of Batches has
// yielded, or past all the changes if there was none. Call it once they are safe
// in their destination: at the end, or after each batch. It does nothing in a
// DryRun or after Apply.
func (c *Changes) Commit(ctx context.Context) error {
	switch {
	case c.release == nil:
		return errClosed
	case c.list == nil:
		return errors.New("the changes of a Diff have no list to commit to")
	case c.ledger == nil || c.applied:
		return nil
	}
	if !c.iterated {
		for _, err := range c.handOut(ctx, 0) {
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
	return c.ledger.finish(ctx, &c.summary)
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
	case c.release == nil:
		return errClosed
	case c.applied || c.summary.Delivered > 0:
		return errors.New("these changes have been delivered already; compare again")
	}
	if err := checkScope(c.course.plan, c.layout.Schema, target); err != nil && c.list != nil {
		return err
	}
	info, err := target.Open(ctx, c.layout)
	if err == nil {
		err = c.admit(target, info)
	}
	if err != nil {
		return err
	}
	return c.deliver(ctx, target, info)
}

// admit makes the checks of Sync that had to wait for a target.
func (c *Changes) admit(target Target, info TargetInfo) error {
	if c.list == nil {
		return checkRename(c.options, info)
	}
	plan := *c.course.plan
	origin, err := admit(c.list, course{plan: &plan, target: target, info: info}, c.options)
	if err != nil {
		return err
	}
	if origin != c.course.origin || plan.TableChanged(c.newRows.Schema, info.Types) {
		return &GuardError{Reason: "the changes for " + info.ID + " depend on what it holds", Remedy: "call List.Sync, which looks at it first"}
	}
	if c.ledger != nil {
		c.ledger.settings.Rename = plan.Rename
	}
	return checkEmptied(info, c.tally.Confirmed)
}
