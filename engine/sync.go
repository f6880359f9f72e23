package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/cutoff"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/state"
)

// Sync does the whole job: it checks the target, compares the source with the
// list, applies the guards, and delivers the changes, advancing the list as the
// target commits. The summary counts what was done before any error. In a DryRun
// the target may be nil.
func (l *List) Sync(ctx context.Context, src Source, target Target) (Summary, error) {
	o := l.options
	if err := o.check("Sync"); err != nil {
		return Summary{}, err
	}
	if target == nil && !o.DryRun {
		return Summary{}, errors.New("there is no target to deliver to")
	}
	_, checks := target.(CheckingTarget)
	changes, summary, err := l.compare(ctx, src, target, o.DryRun && o.Inspect == nil && !checks)
	if err != nil {
		return summary, err
	}
	defer changes.Close()
	if o.Inspect != nil {
		if err := o.Inspect(ctx, changes.preview()); err != nil {
			return summary, err
		}
	}
	err = changes.deliver(ctx, target, changes.course.info)
	return changes.summary, err
}

// Compare finds the keys on which a source differs from the list, applies the
// guards, and gathers those keys' rows. It changes nothing.
func (l *List) Compare(ctx context.Context, src Source) (*Changes, error) {
	if err := l.options.check("Compare"); err != nil {
		return nil, err
	}
	changes, _, err := l.compare(ctx, src, nil, false)
	return changes, err
}

// compare also returns the counts of a run that a guard refuses. With countOnly
// the changes have no rows to read.
func (l *List) compare(ctx context.Context, src Source, target Target, countOnly bool) (_ *Changes, _ Summary, err error) {
	o := l.options
	list, err := l.folder.Open(o.Rebuild)
	if err != nil {
		return nil, Summary{}, err
	}
	src = withListMembers(src, list.Settings)
	c, err := chooseCourse(ctx, list, src, target, o)
	if err != nil {
		list.Close()
		return nil, Summary{}, err
	}
	var loaded *state.List
	if c.origin == theList || c.retyped {
		loaded = list
	}
	run := o.newRun(loaded)
	release := func() {
		run.Close()
		list.Close()
	}
	f, err := c.find(ctx, run, list, withKinds(src, c.plan), o, countOnly)
	if err != nil {
		release()
		return nil, f.summary, l.folder.Blame(err)
	}
	changes := &Changes{found: f, options: o, run: run, course: c, list: list, release: release}
	if !o.DryRun {
		changes.ledger = newLedger(run, list, c, f)
	}
	return changes, f.summary, nil
}

// find reads both sides, compares them, applies the guards and gathers the rows.
func (c course) find(ctx context.Context, run *compare.Run, list *state.List, src Source, o Options, countOnly bool) (found, error) {
	p := c.plan
	// The old side comes first, since its digests may settle the order of the columns.
	old, err := c.readOld(ctx, run, list, src, o)
	if err != nil {
		return found{}, err
	}
	rows, err := p.Bind(src.Schema())
	if err != nil {
		return found{}, err
	}
	out, err := newOutput(p, rows, o, run.Budget.Workers)
	if err != nil {
		return found{}, err
	}
	reach, err := c.narrow(ctx, src, rows, o, run.Started)
	if err != nil {
		return found{}, err
	}
	partial, limits := o.Partial || reach.Since != "", o.limits()
	read, err := c.readNew(ctx, run, compare.Reading{Source: src, Binding: rows, Touched: partial, Partial: o.Partial}, o)
	if err != nil {
		return found{}, err
	}
	followed := c.origin == theList && (c.former != nil || p.MayMisfileKeys())
	if followed {
		old.Side, err = run.Follow(ctx, list, read)
	}
	if err != nil {
		return found{}, err
	}
	var tail *compare.Tail
	if !partial && limits.WatchesTail(src) {
		tail = read.Tail()
	}
	compared, err := run.Compare(ctx, compare.Sides{Old: old.Side, New: read, Keys: out.keys, Partial: partial, Same: old.same,
		OldSpellings: compare.MayRespell(p.Spec), Collapsed: p.Collapse, CountOnly: countOnly, Tail: tail})
	if err != nil {
		return found{}, err
	}

	f := found{output: out, newRows: rows, tally: compared.Tally, reach: reach, summary: summarize(p, compared.Tally, read, partial),
		history: compare.Remember(p.History, read, !partial)}
	switch {
	case c.origin == theList && !followed:
		f.summary.ComparedAsText = f.summary.comparedAsText(rows)
	case c.origin == targetDigests || o.DryRun:
		compare.Free(old.Side)
	default:
		f.base = old.Side
	}
	findings := compare.Findings{Tally: f.tally, Read: read.Rows, Partial: partial, Chosen: o.Partial,
		Adopted: old.adopted && f.tally.OldKeys > old.listed, Uncounted: old.uncounted}
	err = cmp.Or(checkEmptied(c.info, f.tally.Confirmed), bothRefusals(limits.Guard(findings), limits.Suspect(ctx, f.tally, read, tail, p.History)))
	if err != nil || countOnly {
		return f, err
	}
	f.log, err = compared.Gather(ctx)
	if err == nil && f.tally.Respelt > 0 {
		err = f.log.DropStaleSpellings(ctx, p.Spec)
	}
	return f, err
}

// readNew completes the reading of the new side, and hashes it.
func (c course) readNew(ctx context.Context, run *compare.Run, how compare.Reading, o Options) (_ *compare.Dump, err error) {
	how.Indexed, how.Counted, how.Paired = true, true, c.origin != noList && c.origin != theList
	if !how.Touched && !o.limits().Lifts(compare.Blanked) {
		how.Watched = c.plan.History.Filled
	}
	if c.former != nil {
		how.Former, err = c.former.Lenient().Bind(how.Binding.Schema)
	}
	if err != nil {
		return nil, err
	}
	return o.read(ctx, run, how)
}

// narrow limits an incremental source to the keys that were touched, if that is safe.
func (c course) narrow(ctx context.Context, src Source, rows *digest.Binding, o Options, now time.Time) (cutoff.Plan, error) {
	at, err := cutoffOf(ctx, src)
	if err == nil && at == nil && o.FullEvery != 0 {
		err = errors.New("engine.Options.FullEvery has no effect unless the source is read incrementally")
	}
	if err != nil || at == nil {
		return cutoff.Plan{}, err
	}
	mustBeFull := c.origin != theList || c.former != nil || c.plan.Changes(settings.Filter|settings.Tombstones) || o.Retarget || rows.Volatile || rows.MergesKeys()
	reach, err := c.plan.Cutoffs.Plan(*at, o.FullEvery, mustBeFull, now)
	if err == nil && reach.Since != "" {
		err = src.(IncrementalSource).Narrow(ctx, names.Pick(names.Of(rows.Schema), rows.Keys), reach.Since)
	}
	if o.Partial { // it was no full comparison, whatever was read
		reach.During, reach.After = cutoff.State{}, cutoff.State{}
	}
	return reach, err
}
