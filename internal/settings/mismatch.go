package settings

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
)

// Mismatch says how the plan differs from its list in settings that have one of
// these effects. It is empty if it does not, or if there is no list.
func (p *Plan) Mismatch(effects Effect) string {
	if p.Stored == nil {
		return ""
	}
	var faults []string
	if effects&Columns != 0 {
		faults = p.columnFaults()
	}
	was, now := p.Stored.Values(), p.Values()
	for _, s := range All {
		if s.Effect&effects&^Columns == 0 || s.same(&was, &now) {
			continue
		}
		describe := func(v *Values) string { return cmp.Or(strings.Join(s.words(v), " "), "no --"+s.Flag) }
		faults = append(faults, fmt.Sprintf("the list has %s, and this run has %s", describe(&was), describe(&now)))
	}
	return strings.Join(faults, "; ")
}

func (p *Plan) columnFaults() (faults []string) {
	if len(p.Added) > 0 {
		faults = append(faults, "the list lacks the columns "+names.List(p.Added))
	}
	if len(p.Removed) > 0 {
		faults = append(faults, "the list also compares the columns "+names.List(p.Removed))
	}
	text := value.Text.String()
	for i, at := range names.Match(p.Names(), p.Stored.Names()) {
		if at < 0 {
			continue
		}
		if was, now := p.Stored.Columns[at], p.Columns[i]; was.Type != now.Type {
			faults = append(faults, fmt.Sprintf("the list compares %q as %s, not %s", was.Name, cmp.Or(was.Type, text), cmp.Or(now.Type, text)))
		}
	}
	return faults
}

// Changes reports whether the plan differs from its list in any of these effects.
func (p *Plan) Changes(effects Effect) bool { return p.Mismatch(effects) != "" }

// OtherKey says how the plan's key differs from its list's, or is empty.
func (p *Plan) OtherKey() string {
	if p.Stored == nil || !p.otherKey {
		return ""
	}
	return fmt.Sprintf("the list's key is %s, not %s", names.List(p.Stored.Key), names.List(p.Key))
}

// Terms are those on which a run may differ from its list.
type Terms struct {
	// Kept are the effects, besides Digests, of which the target keeps something.
	Kept Effect
	// Rebuilt is set if the list's keys are discarded, so that the key may change.
	Rebuilt bool
	// AcceptSchema and Partial are the run's options.
	AcceptSchema, Partial bool
}

// Check refuses a plan that its list does not suit. It reports whether the run
// has accepted a change that outdates every key.
func (p *Plan) Check(t Terms) (outdated bool, err error) {
	mismatch := p.Mismatch(Digests | t.Kept)
	switch {
	case p.OtherKey() != "" && !t.Rebuilt:
		return false, &fault.GuardError{Reason: p.OtherKey(), Remedy: "use that key, or make a new list with sync --rebuild or snapshot --overwrite"}
	case mismatch != "" && (!t.AcceptSchema || t.Partial):
		return false, Unaccepted(mismatch)
	case t.Partial && p.Changes(Filter):
		return false, &fault.GuardError{
			Reason: "the filter is not the list's, and a partial source cannot show which other keys that affects",
			Remedy: "run once with the new filter on a whole dump",
		}
	}
	return mismatch != "", nil
}

// Unaccepted returns the refusal of a change that outdates every key.
func Unaccepted(mismatch string) error {
	return &fault.GuardError{Reason: mismatch, Remedy: "pass --accept-schema, with a whole dump, to deliver every key again"}
}
