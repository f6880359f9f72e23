package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/excerpt"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/state"
)

// origin is where the old keys of a run come from.
type origin uint8

const (
	// noList has none.
	noList origin = iota
	// theList has them as they are.
	theList
	// outdatedList has them under other settings, so all are in doubt.
	outdatedList
	// targetRows are hashed as a source is.
	targetRows
	// targetDigests are kept by the target itself.
	targetDigests
)

// course is what a run with a list decides before it reads a row.
type course struct {
	plan   *settings.Plan
	origin origin
	// target is nil, and info zero, if the run has none yet.
	target Target
	info   TargetInfo
	// former, if set, is the spec of a list whose types the run changes.
	former *digest.Spec
	// retyped is set if the list is built from its own table, whose types have changed.
	retyped bool
}

// chooseCourse opens the target, if there is one, and refuses a source, options or
// a target that the list does not suit.
func chooseCourse(ctx context.Context, list *state.List, src Source, target Target, o Options) (course, error) {
	given := o.given()
	_, given.Members = src.(feed.Objects)
	p, err := settings.NewPlan(list.Settings, given, names.Of(src.Schema()))
	if err != nil {
		return course{}, settings.InSource(feed.NameOf(src), err)
	}
	c := course{plan: p, target: target}
	if err := checkScope(p, src.Schema(), target); err != nil {
		return c, err
	}
	if target != nil {
		c.info, err = openTarget(ctx, target, p, src, o)
	}
	if err == nil {
		c.origin, err = admit(list, c, o)
	}
	if err != nil {
		return c, err
	}
	if p.Changes(settings.Digests | settings.Filter | settings.Tombstones) {
		p.History.Contents, p.History.Filled = nil, nil // they describe other rows or cells
	}
	c.chooseTypes(src, o)
	return c, nil
}

// chooseTypes makes the plan's types follow those of the source and the table.
func (c *course) chooseTypes(src Source, o Options) {
	p := c.plan
	_, readable := c.target.(ReadableTarget)
	changed := p.Stored != nil && p.TableChanged(src.Schema(), c.info.Types)
	switch {
	case c.origin == theList && changed && readable:
		c.origin, c.retyped = targetRows, true
	case c.origin == theList:
		c.former = p.FollowTypes(settings.Tonight{Source: src.Schema(), Table: c.info.Types, Untyped: feed.TraitsOf(src).Untyped, Partial: o.Partial})
		return
	case c.origin == targetDigests && p.Stored != nil && !changed && !o.AcceptSchema:
		p.Listed = new(p.Spec)
	}
	p.InferTypes(src.Schema(), c.info.Types, digest.FromTarget)
}

// checkScope refuses a scope that would not be applied, and so would let every row
// through. Only a table can fill in a column that its source lacks.
func checkScope(p *settings.Plan, source *arrow.Schema, target Target) error {
	_, table := target.(ReadableTarget)
	proven := target == nil && p.Target != "" && maps.Equal(p.Scope, p.Stored.Scope)
	if table || proven {
		return nil
	}
	return settings.CheckScope(p.Scope, names.Of(source))
}

func openTarget(ctx context.Context, target Target, p *settings.Plan, src Source, o Options) (TargetInfo, error) {
	if !p.Collapse {
		feed.OfferClasses(src, target)
	}
	rows, err := p.Bind(src.Schema())
	if err != nil {
		return TargetInfo{}, err
	}
	out, err := newOutput(p, rows, o, 1)
	if err != nil {
		return TargetInfo{}, err
	}
	out.layout.HashColumn = o.HashColumn
	info, err := target.Open(ctx, out.layout)
	if out.collapser != nil {
		info.Types = out.collapser.Types(info.Types)
	}
	return info, err
}

// admit checks a plan and its target against the list, for Sync and Apply alike,
// and says where the old keys must come from. The plan takes the target's names.
func admit(list *state.List, c course, o Options) (origin, error) {
	p, info, stored := c.plan, c.info, list.Settings
	_, readable := c.target.(ReadableTarget)
	foreign := c.target != nil && stored != nil && stored.Target != "" && stored.Target != info.ID
	// A list whose only run failed at once knows no more than none.
	blank := stored == nil || stored.Target == "" && len(stored.Runs) == 0
	unknown := blank && info.Contents == Occupied
	if err := checkTarget(c, o); err != nil {
		return 0, err
	}
	switch {
	case foreign && !o.Retarget:
		return 0, &GuardError{
			Reason: fmt.Sprintf("the hash list belongs to %s, not %s", stored.Target, info.ID),
			Remedy: "use diff for a preview, or pass --retarget to move the list for good",
		}
	case unknown && !readable && !o.Init:
		return 0, &GuardError{
			Reason: fmt.Sprintf("there is no hash list, and %s may already have been sent keys, whose deletes would be lost", info.ID),
			Remedy: "check --state, or pass --init to start a new list",
		}
	}
	// The list says nothing of the rows of a target that it is about to learn.
	stranger := readable && (unknown || foreign && info.Contents != Untracked)
	terms := settings.Terms{Rebuilt: o.Rebuild || stranger || info.Digests, AcceptSchema: o.AcceptSchema || blank && stranger, Partial: o.Partial}
	if err := list.CheckKeys(); err != nil && !terms.Rebuilt {
		return 0, err
	}
	if c.target != nil {
		p.Rename, p.KeysInTarget = info.Rename, info.Digests
	}
	if p.Target != "" && info.Contents != Untracked && !stranger {
		terms.Kept = settings.Records | settings.Places
	}
	outdated, err := p.Check(terms)
	switch {
	case info.Digests:
		return targetDigests, err
	case terms.Rebuilt || readable && p.Changes(terms.Kept&settings.Places):
		return targetRows, err
	case outdated:
		return outdatedList, err
	case stored == nil && o.Partial && !o.Init && err == nil:
		return 0, &GuardError{
			Reason: "there is no hash list, so a partial source would lose its tombstones and stand for all the keys",
			Remedy: "check --state, run once with a whole dump, or pass --init to start a new list",
		}
	case stored == nil:
		return noList, err
	}
	return theList, err
}

// checkTarget refuses options that a target has no use for.
func checkTarget(c course, o Options) error {
	_, readable := c.target.(ReadableTarget)
	switch {
	case c.target == nil && (o.Rebuild || o.HashColumn != ""):
		return errors.New("a list can be built from a target only if there is one")
	case c.target == nil:
		return nil
	case (o.Rebuild || c.info.Digests) && !readable:
		return fmt.Errorf("a list cannot be built from %s, which cannot be read", c.info.ID)
	case o.HashColumn != "" && !c.info.Digests:
		return fmt.Errorf("engine.Options.HashColumn has no effect, since %s keeps no digests", c.info.ID)
	}
	return checkRename(o, c.info)
}

func checkRename(o Options, info TargetInfo) error {
	if len(o.Rename) > 0 && !maps.Equal(o.Rename, info.Rename) {
		return fmt.Errorf("engine.Options.Rename has no effect, since %s does not take those names", info.ID)
	}
	return nil
}

// checkEmptied takes the number of keys that a list is sure of.
func checkEmptied(info TargetInfo, confirmed int64) error {
	if info.Contents != Empty || confirmed == 0 {
		return nil
	}
	return &GuardError{
		Reason: fmt.Sprintf("%s is empty or missing, but the hash list says that it has %s", info.ID, excerpt.Count(confirmed, "key")),
		Remedy: "pass --rebuild to fill it again",
	}
}
