package cutoff

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/keydiff/keydiff/fault"
)

// defaultFullEvery bounds how long a hard delete can go unseen.
const defaultFullEvery = 24 * time.Hour

// State is engine.Cutoffs, as a list stores it.
type State struct {
	LastFull    time.Time `json:"last_full,omitzero"`
	FullPending bool      `json:"full_pending,omitempty"`
	Instances   []Cutoff  `json:"instances,omitempty"`
	Newest      *Cutoff   `json:"newest,omitempty"`
}

// Plan is how one run reads its source. The zero value reads all of it and
// remembers nothing, as suits a source without a cutoff, whose rows may be of any age.
type Plan struct {
	// Since, if not empty, is the value to which the source may be narrowed.
	Since string
	// During is the state to store before anything is delivered, and After the one
	// to store once no key is left.
	During, After State
}

// Plan returns the plan for a snapshot that reaches as far as at. A fullEvery of
// zero is the default, and a negative one never asks for a full comparison.
func (c State) Plan(at Cutoff, fullEvery time.Duration, mustBeFull bool, now time.Time) (Plan, error) {
	if _, err := at.rank(); err != nil {
		return Plan{}, err
	}
	if c.Newest == nil || c.Newest.Subject != at.Subject {
		c = State{}
	} else if at.behind(*c.Newest) {
		return Plan{}, &fault.GuardError{
			Reason: fmt.Sprintf("refusing to roll the target back: %s is behind, at %s, and %s was already delivered up to %s",
				at.Instance, at.reach(*c.Newest), c.Newest.Instance, c.Newest.reach(at)),
			Remedy: "run again when it has caught up or, if it is now the true copy, run once without --since-column",
		}
	}

	next := State{LastFull: now.UTC(), Newest: &at, Instances: []Cutoff{at}}
	var last Cutoff
	for _, known := range c.Instances {
		if known.Instance == at.Instance {
			last = known
		} else if !at.before(known) {
			next.Instances = append(next.Instances, known)
		}
	}
	slices.SortFunc(next.Instances, func(a, b Cutoff) int { return cmp.Compare(a.Instance, b.Instance) })

	// While the run is partly delivered the old cutoffs stay, so that the same keys
	// are read again, but no replica may be behind the new snapshot.
	p := Plan{During: c, After: next}
	p.During.Newest = &at
	// A value that fell means a delete or a restore, which only a full run sees.
	p.During.FullPending = mustBeFull || last.Value == "" || c.fullIsDue(fullEvery, now) || at.before(*c.Newest)
	if !p.During.FullPending {
		p.Since, p.After.LastFull = last.Value, c.LastFull
	}
	return p, nil
}

func (c State) fullIsDue(every time.Duration, now time.Time) bool {
	age := now.Sub(c.LastFull)
	return c.FullPending || every >= 0 && (age < 0 || age >= cmp.Or(every, defaultFullEvery))
}
