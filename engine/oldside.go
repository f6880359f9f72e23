package engine

import (
	"context"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/state"
)

// oldSide is the keys that a source is compared with.
type oldSide struct {
	compare.Side
	// same is as in compare.Sides, and adopted and uncounted as in compare.Findings.
	same               func(was, now *shard.Entry) bool
	adopted, uncounted bool
	// listed is how many of the keys that a target holds are known to be the run's own.
	listed int64
}

// readOld reads the old keys from their origin.
func (c course) readOld(ctx context.Context, run *compare.Run, list *state.List, src Source, o Options) (oldSide, error) {
	p := c.plan
	switch {
	case c.origin == theList:
		return oldSide{Side: list}, nil
	case c.origin == outdatedList:
		keys, err := run.Rekey(ctx, list, p.Spec, c.info.InPlace)
		return oldSide{Side: keys}, err
	case c.origin == noList || c.info.Contents == Empty:
		return oldSide{Side: compare.NoKeys{Bits: run.Bits}}, nil
	}
	held, err := c.target.(ReadableTarget).Read(ctx)
	if err != nil {
		return oldSide{}, err
	}
	defer held.Release()
	if c.origin == targetRows {
		old, err := readTargetRows(ctx, run, p, held)
		if err != nil || !c.retyped {
			return old, err
		}
		listed, err := run.Count(ctx, list, len(p.Key))
		old.listed = listed.OldKeys
		return old, err
	}
	digests, err := run.ReadDigests(ctx, held, held.Schema(), p, held.Schema().NumFields()-1)
	if err != nil {
		return oldSide{}, err
	}
	if !p.Recognize(digests.Fingerprints, src.Schema(), c.info.Types) && (!o.AcceptSchema || o.Partial) {
		return oldSide{}, settings.Unaccepted(otherDigests(c.info.ID))
	}
	if p.Changes(settings.Records | settings.Places) {
		digests.Side = compare.Doubted{Side: digests.Side} // a digest covers neither
	}
	collapsed := p.Collapse || c.info.Documents
	return oldSide{Side: digests.Side, same: digests.Same(p.Fingerprint(), collapsed), adopted: digests.Missing, uncounted: collapsed}, nil
}

func otherDigests(place string) string {
	return "the digests in " + place + " were made with other columns, types or rules, or another --rename or --collapse"
}

func readTargetRows(ctx context.Context, run *compare.Run, p *settings.Plan, held Source) (oldSide, error) {
	// A target may hold anything, and what does not fit its type merely differs.
	spec := p.Lenient()
	if p.Collapse {
		spec = spec.KeyOnly() // a record does not tell how its values made up rows
	}
	rows, err := spec.Bind(held.Schema())
	if err != nil {
		return oldSide{}, settings.InSource(feed.NameOf(held), err)
	}
	read, err := run.Read(ctx, compare.Reading{Source: held, Binding: rows, Old: true, Paired: true})
	if p.Collapse {
		return oldSide{Side: compare.Doubted{Side: read}, adopted: true, uncounted: true}, err
	}
	return oldSide{Side: read, adopted: true}, err
}
