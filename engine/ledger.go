package engine

import (
	"context"
	"fmt"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/cutoff"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/state"
	"github.com/keydiff/keydiff/internal/store"
)

// frameSize bounds the records that wait in memory for the journal.
const frameSize = 4 << 20

// ledger keeps a list true to its target during a delivery: keys are noted,
// marked as in doubt before they are sent, and confirmed once they are
// committed. A nil ledger records nothing, and one whose target keeps the digests
// records only settings.
type ledger struct {
	run  *compare.Run
	list *state.List
	// settings are saved with each step, and final are the cutoffs to save once
	// no key is left.
	settings settings.Settings
	final    cutoff.State
	// base, if set, must replace the stored keys before anything else is saved.
	base compare.Side
	kind string

	noted, rejected store.Frame
	// unconfirmed is where the frames start that the next confirm covers.
	unconfirmed           int64
	marked, cannotCompact bool
	// err is the first failure, after which the store must not be touched.
	err error
}

func newLedger(run *compare.Run, list *state.List, c course, f found) *ledger {
	l := &ledger{run: run, list: list, settings: c.plan.Settings, final: f.reach.After, base: f.base, kind: "sync"}
	l.settings.Cutoffs, l.settings.History, l.settings.ExactKeys = f.reach.During, f.history, true
	switch {
	case c.origin == targetRows:
		l.kind = "rebuild"
	case c.origin == targetDigests && (list.Settings == nil || !list.Settings.KeysInTarget):
		l.base = compare.NoKeys{Bits: run.Bits} // or the target would leave the list's keys behind
	}
	const typicalRecord = 48
	l.noted.Reserve(run.Bits, int(min(typicalRecord*f.summary.Differing(), frameSize)))
	return l
}

// step runs one change to the store, unless an earlier one failed.
func (l *ledger) step(ctx context.Context, change func() error) error {
	if l.err == nil {
		l.err = l.list.BeginWrite()
	}
	if l.err != nil {
		return l.err
	}
	var err error
	if l.base != nil {
		err = l.replace(ctx, l.base, l.settings)
		compare.Free(l.base)
		l.base = nil
	}
	if err == nil {
		err = change()
	}
	if err != nil {
		l.err = l.list.Folder.Blame(fmt.Errorf("saving the hash list: %w", err))
	}
	return l.err
}

func (l *ledger) replace(ctx context.Context, keys compare.Side, s settings.Settings) error {
	err := l.run.Write(ctx, l.list.Store, keys, len(s.Key), func(int64) any { return s })
	l.forget()
	return err
}

// note records what the target will hold once it has committed these keys.
func (l *ledger) note(ctx context.Context, keys []heldKey) error {
	if l == nil || l.settings.KeysInTarget {
		return nil
	}
	for i := range keys {
		k := &keys[i]
		e, spellings := k.Entry, k.Now
		if k.Op == compare.Deleted {
			spellings = k.Was
		} else if k.respelling {
			e.Count |= shard.Doubt // its rows are still to come
		}
		l.noted.Add(l.run.Bits, &e, spellings)
	}
	if l.noted.Size() < frameSize {
		return nil
	}
	return l.step(ctx, func() error { return l.list.Append(&l.noted) })
}

// reject keeps a noted key in doubt past the next confirm, under all its spellings.
func (l *ledger) reject(k *heldKey) {
	if l != nil && !l.settings.KeysInTarget {
		l.rejected.Add(l.run.Bits, &k.Entry, k.Was.With(k.Now, len(l.settings.Key)))
	}
}

// mark puts the noted keys in doubt, durably.
func (l *ledger) mark(ctx context.Context) error {
	if l == nil || l.marked && l.settings.KeysInTarget {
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
	l.settings.Target = ""
	if !l.marked {
		return nil
	}
	return l.step(ctx, func() error { return l.list.Save(l.settings) })
}

// confirm gives the marked keys their new digests. That becomes durable with the
// next mark or finish, and until then they are merely in doubt.
func (l *ledger) confirm(ctx context.Context) error {
	if l == nil || l.settings.KeysInTarget {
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
// The list is whole whether or not that works, so a failure is only a warning.
func (l *ledger) finish(ctx context.Context, summary *Summary) error {
	if l == nil {
		return nil
	}
	s := l.settings.WithRun(l.kind, l.run.Started, summary)
	if summary.Remaining == 0 {
		s.Cutoffs = l.final
	}
	err := l.step(ctx, func() error { return l.list.Save(s) })
	if err != nil || ctx.Err() != nil || l.cannotCompact || !l.list.Overgrown() {
		return err
	}
	if failure := l.replace(ctx, l.list, s); failure != nil {
		summary.Warnings = append(summary.Warnings, fmt.Sprintf("the hash list was not compacted, and the next run will try again: %v", failure))
		l.cannotCompact = true
		l.err = l.list.Reopen()
		l.forget()
	}
	return nil
}
