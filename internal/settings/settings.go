package settings

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/keydiff/keydiff/internal/cutoff"
	"github.com/keydiff/keydiff/internal/digest"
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
	History      History      `json:"history,omitzero"`
	// ExactKeys is set once MayMisfileKeys has been dealt with.
	ExactKeys bool `json:"exact_keys,omitempty"`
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
