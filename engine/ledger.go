package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/store"
)

// frameSize bounds the records that wait in memory for the journal.
const frameSize = 4 * mib

var errOutdated = errors.New("the hash list has changed since these changes were found; compare again")

// ledger keeps a list true to its target during a delivery: keys are noted,
// marked as in doubt before they are sent, and confirmed once they are
// committed. A nil ledger records nothing.
type ledger struct {
	run  *run
	list *openList
	// settings are saved with each step, and final are the cutoffs to save once
	// no key is left.
	settings settings
	final    cutoffs
	// base, if set, must replace the stored keys before anything else is saved.
	base side
	kind string

	noted, rejected store.Frame
	// unconfirmed is where the frames start that the next confirm covers.
	unconfirmed int64
	marked      bool
	// err is the first failure, after which the store must not be touched.
	err error
}

// step runs one change to the store, unless an earlier one failed.
func (l *ledger) step(ctx context.Context, change func() error) error {
	if l.err == nil && l.list.owner.writes != l.list.writes {
		l.err = errOutdated
	}
	if l.err != nil {
		return l.err
	}
	l.list.owner.writes++
	l.list.writes++
	var err error
	if l.base != nil {
		err = l.replace(ctx, l.base, l.settings)
		freeEntries(l.base)
		l.base = nil
	}
	if err == nil {
		err = change()
	}
	if err != nil {
		l.err = l.list.owner.fault(fmt.Errorf("saving the hash list: %w", err))
	}
	return l.err
}

func (l *ledger) replace(ctx context.Context, keys side, s settings) error {
	err := l.run.write(ctx, l.list.Store, keys, len(s.Key), func(int64) settings { return s })
	if l.unconfirmed = l.list.JournalSize(); err == nil {
		l.list.owner.key = s.Key
	}
	return err
}

// note records what the target will hold once it has committed these keys.
func (l *ledger) note(ctx context.Context, keys []parcelKey) error {
	if l == nil {
		return nil
	}
	for i := range keys {
		k := &keys[i]
		e, spellings := k.entry, k.now
		if k.op == Deleted {
			spellings = k.was
		} else if k.respelling {
			e.Count |= shard.Doubt // its rows are still to come
		}
		l.noted.Add(l.run.bits, &e, spellings)
	}
	if l.noted.Size() < frameSize {
		return nil
	}
	return l.step(ctx, func() error { return l.list.Append(&l.noted) })
}

// reject keeps a noted key in doubt past the next confirm, under all its spellings.
func (l *ledger) reject(k *parcelKey) {
	if l != nil {
		l.rejected.Add(l.run.bits, &k.entry, k.was.With(k.now, len(l.settings.Key)))
	}
}

// mark puts the noted keys in doubt, durably.
func (l *ledger) mark(ctx context.Context) error {
	if l == nil {
		return nil
	}
	l.marked = true
	return l.step(ctx, func() error {
		if err := l.list.Append(&l.noted); err != nil {
			return err
		}
		return l.list.Save(l.settings)
	})
}

// forget leaves the keys that are marked now out of the next confirm.
func (l *ledger) forget() {
	if l != nil {
		l.unconfirmed = l.list.JournalSize()
	}
}

// unbind frees a list from a first target that committed nothing, such as a
// mistyped command. What was marked stays in doubt.
func (l *ledger) unbind(ctx context.Context) error {
	if l.settings.Target = ""; !l.marked {
		return nil
	}
	return l.step(ctx, func() error { return l.list.Save(l.settings) })
}

// confirm gives the marked keys their new digests. That becomes durable with the
// next mark or finish, and until then they are merely in doubt.
func (l *ledger) confirm(ctx context.Context) error {
	if l == nil {
		return nil
	}
	return l.step(ctx, func() error {
		end := l.list.JournalSize()
		if err := l.list.Append(&l.rejected); err != nil {
			return err
		}
		l.list.Confirm(l.unconfirmed, end)
		l.unconfirmed = l.list.JournalSize()
		return nil
	})
}

// finish saves the outcome of a delivery, and compacts the list if that is due.
func (l *ledger) finish(ctx context.Context, summary Summary) error {
	if l == nil {
		return nil
	}
	return l.step(ctx, func() error {
		s := l.settings
		if s.addRun(l.kind, l.run.started, summary); summary.Remaining == 0 {
			s.Cutoffs = l.final
		}
		if err := l.list.Save(s); err != nil || ctx.Err() != nil || !l.list.Overgrown() {
			return err
		}
		return l.replace(ctx, l.list, s)
	})
}
