package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// defaultFullEvery bounds how long a hard delete can go unseen.
const defaultFullEvery = 24 * time.Hour

// cutoffs decides how much of a source a run reads. Its methods never change
// the receiver.
type cutoffs Cutoffs

func (c cutoffs) status() Cutoffs { return Cutoffs(c) }

// plan narrows src if that is safe, and reports whether it did. The caller
// stores c.begin(partial, next) before it delivers anything, and next once no
// key is left to deliver. A fullEvery of zero is the default, and a negative
// one never asks for a full comparison.
//
// A source without a cutoff may deliver rows of any age, so next is then empty.
func (c cutoffs) plan(ctx context.Context, src Source, key []string, fullEvery time.Duration, mustBeFull bool, now time.Time) (partial bool, next cutoffs, err error) {
	incremental, ok := src.(IncrementalSource)
	if !ok {
		return false, cutoffs{}, nil
	}
	at, err := incremental.Cutoff(ctx)
	if err != nil || at == nil {
		return false, cutoffs{}, err
	}
	if _, err := at.rank(); err != nil {
		return false, cutoffs{}, err
	}
	if c.Newest == nil || c.Newest.Subject != at.Subject {
		c = cutoffs{}
	} else if at.behind(*c.Newest) {
		return false, cutoffs{}, &GuardError{
			Reason: fmt.Sprintf("refusing to roll the target back: %s is behind, at %s, and %s was already delivered up to %s",
				at.Instance, at.reach(*c.Newest), c.Newest.Instance, c.Newest.reach(*at)),
			Remedy: "run again when it has caught up or, if it is now the true copy, run once without --since-column",
		}
	}

	next = cutoffs{LastFull: now.UTC(), Newest: at, Instances: []Cutoff{*at}}
	var last Cutoff
	for _, known := range c.Instances {
		if known.Instance == at.Instance {
			last = known
		} else if !at.before(known) {
			next.Instances = append(next.Instances, known)
		}
	}
	slices.SortFunc(next.Instances, func(a, b Cutoff) int { return cmp.Compare(a.Instance, b.Instance) })

	// A value that fell means a delete or a restore, which only a full run sees.
	if mustBeFull || last.Value == "" || c.fullIsDue(fullEvery, now) || at.before(*c.Newest) {
		return false, next, nil
	}
	next.LastFull = c.LastFull
	return true, next, incremental.Narrow(ctx, key, last.Value)
}

func (c cutoffs) fullIsDue(every time.Duration, now time.Time) bool {
	age := now.Sub(c.LastFull)
	return c.FullPending || every >= 0 && (age < 0 || age >= cmp.Or(every, defaultFullEvery))
}

// begin returns what must be on disk while the run that plan chose is partly
// delivered: the old cutoffs, so that the same keys are read again, with the
// new snapshot as the one that no replica may be behind.
func (c cutoffs) begin(partial bool, next cutoffs) cutoffs {
	if next.Newest == nil {
		return cutoffs{}
	}
	if c.Newest == nil || c.Newest.Subject != next.Newest.Subject {
		c = cutoffs{}
	}
	c.Newest, c.FullPending = next.Newest, !partial
	return c
}
