package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
)

// Sync does the whole job: it checks the target, compares the source with the
// list, applies the guards, and delivers the changes, advancing the list as the
// target commits. The summary counts what was done before any error. In a DryRun
// the target may be nil.
func (l *List) Sync(ctx context.Context, src Source, target Target) (Summary, error) {
	if target == nil && !l.options.DryRun {
		return Summary{}, errors.New("there is no target to deliver to")
	}
	checker, checks := target.(CheckingTarget)
	s := &syncing{src: src, target: target, countOnly: l.options.DryRun && l.options.Inspect == nil && !checks}
	defer s.Close()
	err := s.compare(ctx, l)
	if err == nil && l.options.Inspect != nil {
		ledger := s.ledger
		s.ledger = nil
		err = l.options.Inspect(ctx, &s.Changes)
		s.ledger = ledger
	}
	switch {
	case err != nil || l.options.DryRun && !checks:
	case s.run == nil:
		err = errClosed
	case l.options.DryRun:
		err = s.check(ctx, checker, s.info)
	default:
		err = s.deliver(ctx, target, s.info)
	}
	return s.summary, err
}

// Compare finds the keys on which a source differs from the list, applies the
// guards, and gathers those keys' rows. It changes nothing.
func (l *List) Compare(ctx context.Context, src Source) (*Changes, error) {
	s := &syncing{src: src}
	if err := s.compare(ctx, l); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return &s.Changes, nil
}

// syncing is a comparison of a source with a list, on its way to being Changes.
type syncing struct {
	Changes
	src       Source
	countOnly bool
	// target is nil if it is not known yet.
	target Target
	info   TargetInfo

	plan *plan
	// At most one of these is set. With rebuild the old keys come from the target,
	// and with redo they are the list's, all in doubt.
	rebuild, redo bool
}

func (s *syncing) compare(ctx context.Context, l *List) (err error) {
	o := l.options
	if s.run, err = newRun(o); err != nil {
		return err
	}
	if s.list, err = l.open(o.Rebuild); err != nil {
		return err
	}
	if s.plan, err = newPlan(s.list.settings, o, names.Of(s.src.Schema())); err != nil {
		return inSource(s.src, err)
	}
	if err := s.inspectTarget(ctx); err != nil {
		return err
	}
	if err := s.settlePlan(); err != nil {
		return err
	}
	p := s.plan
	b, err := p.bind(s.src, o)
	if err != nil {
		return err
	}
	c, err := s.prepare(p, b.Binding)
	if err != nil {
		return err
	}
	final, err := s.chooseKeys(ctx, b, c)
	if err != nil {
		return err
	}

	g := guards{partial: c.partial, chosen: o.Partial}
	if err := s.findOld(ctx, c, &g); err != nil {
		return err
	}
	d, err := s.run.read(ctx, reading{src: s.src, binding: b.Binding, phase: PhaseRead, indexed: true, touched: c.partial, paired: s.rebuild || s.redo})
	if err != nil {
		return err
	}
	c.new, c.countOnly, c.respelling = d, s.countOnly, mayRespell(p.Spec)
	if err := s.count(ctx, c); err != nil {
		return err
	}
	if err := checkEmptied(s.info, s.settled); err != nil {
		return err
	}
	if g.tally, g.read = c.tally, d.rows; !o.DryRun && !s.info.Digests {
		s.openLedger(c.old, final)
	} else {
		freeEntries(c.old)
	}
	if err := g.check(o); err != nil || s.countOnly {
		return err
	}
	return s.gather(ctx, c)
}

func (s *syncing) inspectTarget(ctx context.Context) error {
	o := s.run.options
	if s.target == nil {
		if o.Rebuild {
			return errors.New("a list can be rebuilt only from a target, by Sync")
		}
		return nil
	}
	if _, table := s.target.(ReadableTarget); !table {
		if err := checkScope(s.plan.Scope, names.Of(s.src.Schema())); err != nil {
			return err
		}
	}
	if !s.plan.Collapse {
		feed.OfferClasses(s.src, s.target)
	}
	b, err := s.plan.bind(s.src, o)
	if err != nil {
		return err
	}
	layout, collapser, err := s.plan.layout(b.Binding, 1)
	if err != nil {
		return err
	}
	if s.info, err = s.target.Open(ctx, layout); err != nil {
		return err
	}
	s.plan.Rename = s.info.Rename
	if collapser != nil {
		s.info.Types = collapser.types(s.info.Types)
	}
	s.rebuild, err = checkTarget(s.list.settings, s.target, s.info, o)
	return err
}

// settlePlan fixes the types, and refuses a plan that the list does not suit.
func (s *syncing) settlePlan() error {
	p, o := s.plan, s.run.options
	if stored := p.stored; stored != nil && !s.rebuild {
		mismatch := p.mismatch()
		if reshaped := p.Collapse != stored.Collapse || !slices.Equal(p.Lists, stored.Lists); mismatch == "" && reshaped && stored.Target == s.info.ID && s.info.Contents != Untracked {
			mismatch = "the target's records were not collapsed in this way"
		}
		switch {
		case mismatch == "":
			s.run.bits = s.list.PartitionBits()
			return nil
		case p.otherKey:
			return &GuardError{Reason: mismatch, Remedy: "use that key, or make a new list with sync --rebuild or snapshot --overwrite"}
		case !o.AcceptSchema || o.Partial:
			return &GuardError{Reason: mismatch, Remedy: "pass --accept-schema, with a whole dump, to deliver every key again"}
		}
		s.redo = true
	}
	p.inferTypes(s.src.Schema(), s.info.Types, digest.FromTarget)
	return nil
}

// chooseKeys decides whether the source is read in full, and returns the cutoffs
// to store once all its changes are delivered.
func (s *syncing) chooseKeys(ctx context.Context, b binding, c *comparison) (final cutoffs, err error) {
	p, o := s.plan, s.run.options
	refiltered := p.stored != nil && !p.sameFilter(*p.stored)
	// Tombstones mark rows of this source, so naming them changes no earlier key.
	if o.Partial && refiltered && (p.Where != p.stored.Where || !maps.Equal(p.Scope, p.stored.Scope)) {
		return final, &GuardError{
			Reason: "the filter is not the list's, and a partial source cannot show which other keys that affects",
			Remedy: "run once with the new filter on a whole dump",
		}
	}
	mustBeFull := p.stored == nil || refiltered || s.rebuild || s.redo || o.Retarget || b.volatile || b.MergesKeys()
	narrowed, final, err := p.Cutoffs.plan(ctx, s.src, pick(names.Of(b.Schema), b.Keys), o.FullEvery, mustBeFull, s.run.started)
	p.Cutoffs = p.Cutoffs.begin(narrowed, final)
	if c.partial = narrowed || o.Partial; o.Partial {
		p.Cutoffs, final = cutoffs{}, cutoffs{} // it was no full comparison, whatever was read
	}
	return final, err
}

// findOld gives the comparison its old side.
func (s *syncing) findOld(ctx context.Context, c *comparison, g *guards) (err error) {
	switch {
	case s.rebuild && s.info.Contents != Empty:
		return s.readTarget(ctx, c, g)
	case s.redo:
		c.old, err = s.run.rekey(ctx, s.list, s.plan.Spec, s.info.InPlace)
	case s.rebuild || s.plan.stored == nil:
		c.old = noKeys{s.run.bits}
	default:
		c.old = s.list
	}
	return err
}

func (s *syncing) openLedger(old side, final cutoffs) {
	s.ledger = &ledger{run: s.run, list: s.list, settings: s.plan.settings, final: final, kind: "sync"}
	const typicalRecord = 48
	s.ledger.noted.Reserve(s.run.bits, int(min(typicalRecord*s.summary.Differing(), frameSize)))
	if old != side(s.list) {
		s.ledger.base = old
	}
	if s.rebuild {
		s.ledger.kind = "rebuild"
	}
}
