package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/cutoff"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/row"
)

// keptRuns is how many runs a list remembers.
const keptRuns = 20

// Settings is all that a list stores besides its keys. Its JSON is part of the
// stored format.
type Settings struct {
	digest.Spec
	// Only is set if the columns were chosen, so that others make no difference.
	Only   bool     `json:"only,omitempty"`
	Ignore []string `json:"ignore,omitempty"`
	Options

	Target string `json:"target,omitempty"`
	// Memo is what the target last asked the list to keep.
	Memo string `json:"memo,omitempty"`
	// KeysInTarget is set if the target keeps the keys' digests, and the list none.
	KeysInTarget bool         `json:"keys_in_target,omitempty"`
	Cutoffs      cutoff.State `json:"cutoffs,omitzero"`
	Runs         []Run        `json:"runs,omitempty"`
}

// Run is the record of a snapshot or a delivery.
type Run struct {
	Kind    string          `json:"kind"`
	Started time.Time       `json:"started"`
	Seconds float64         `json:"seconds"`
	Summary json.RawMessage `json:"summary"`
}

// WithRun returns the settings with the record of a run that ends now.
func (s Settings) WithRun(kind string, started time.Time, summary any) Settings {
	counts, _ := json.Marshal(summary) // numbers and names, which always encode
	recent := s.Runs[max(len(s.Runs)+1-keptRuns, 0):]
	seconds := time.Since(started).Round(time.Millisecond).Seconds()
	s.Runs = append(slices.Clone(recent), Run{kind, started.UTC().Truncate(time.Second), seconds, counts})
	return s
}

// Values returns what the list remembers of the values that it was given.
func (s Settings) Values() Values {
	v := Values{Key: s.Key, Ignore: s.Ignore, Types: s.Types(), Rules: s.Rules, Options: s.Options}
	if s.Only {
		v.Columns = s.Names()
	}
	for _, c := range s.Columns {
		if c.From != digest.Declared {
			delete(v.Types, c.Name)
		}
	}
	return v
}

// Types names the type of each column that is not compared as text.
func (s Settings) Types() map[string]string {
	types := map[string]string{}
	for _, c := range s.Columns {
		if c.Type != "" {
			types[c.Name] = c.Type
		}
	}
	return types
}

// DigestFlags returns the flags that make a list with the same digests.
func (s Settings) DigestFlags() string {
	return Values{Key: s.Key, Columns: s.Names(), Types: s.Types(), Rules: s.Rules}.Flags(Digests)
}

// DeliversTo reports whether the list's target is the table that a source of
// this name reads.
func (s Settings) DeliversTo(name string) bool { return name+ScopeID(s.Scope) == s.Target }

// ScopeID is what follows a table's name in its identity as a target.
func ScopeID(scope map[string]string) (id string) {
	for _, column := range slices.Sorted(maps.Keys(scope)) {
		id += " " + url.Values{column: {scope[column]}}.Encode()
	}
	return id
}

// firstRules are those that start every fingerprint, in this order.
var firstRules = []string{"empty-is-null", "trim", "ignore-case", "null"}

// Fingerprint is equal for specs that give the same digests. Targets keep it, so
// any rule but the first ones counts only while it is on.
func Fingerprint(spec digest.Spec) uint32 {
	r := row.Of(fmt.Sprint(spec.EmptyIsNull), fmt.Sprint(spec.Trim), fmt.Sprint(spec.IgnoreCase))
	r = row.AppendNull(append(r, row.Of(slices.Sorted(slices.Values(spec.Null))...)...))
	for _, name := range spec.Key {
		r = row.Append(r, names.Fold(name))
	}
	r = row.AppendNull(r)
	for _, c := range spec.Columns {
		r = append(r, row.Of(names.Fold(c.Name), c.Type)...)
	}
	for _, s := range All {
		items := s.Items(&Values{Rules: spec.Rules})
		if len(items) > 0 && !slices.Contains(firstRules, s.Flag) {
			r = append(row.Append(row.AppendNull(r), s.Flag), row.Of(items...)...)
		}
	}
	return uint32(xxh3.Hash(r))
}
