package engine

import (
	"context"
	"encoding/json"
	"time"

	"github.com/keydiff/keydiff/internal/jsontext"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/store"
)

// Status describes a stored list.
type Status struct {
	FormatVersion int      `json:"format_version"`
	Key           []string `json:"key"`
	// Columns are the compared columns, in the order in which they are hashed.
	Columns []string `json:"columns"`
	// Types names the type of each column that is not compared as text.
	Types map[string]string `json:"types"`
	// Options has all that the list remembers of the options that it was given.
	Options Options `json:"-"`
	Target  string  `json:"target"`
	// KeysInTarget is set if the target keeps the digests, so the list has no keys.
	KeysInTarget bool    `json:"keys_in_target,omitempty"`
	Cutoffs      Cutoffs `json:"cutoffs,omitzero"`

	Keys    int64 `json:"keys"`
	Rows    int64 `json:"rows"`
	InDoubt int64 `json:"in_doubt"`
	Bytes   int64 `json:"bytes"`
	// Runs are the most recent runs, oldest first.
	Runs []Run `json:"runs"`
}

// Cutoffs is what a list remembers of incremental runs.
type Cutoffs struct {
	// LastFull is when the last complete full comparison started.
	LastFull time.Time `json:"last_full,omitzero"`
	// FullPending is set while a full comparison is only partly delivered.
	FullPending bool `json:"full_pending,omitempty"`
	// Instances holds each replica's cutoff at its last complete run.
	Instances []Cutoff `json:"instances,omitempty"`
	// Newest is the latest snapshot from which anything may have been delivered.
	Newest *Cutoff `json:"newest,omitempty"`
}

// Run is a list's record of a snapshot or a delivery.
type Run struct {
	// Kind is "snapshot", "rebuild" or "sync".
	Kind    string    `json:"kind"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Summary Summary   `json:"summary"`
}

// MarshalJSON gives each remembered option a member, as the list stores it.
func (s Status) MarshalJSON() ([]byte, error) {
	type fields Status
	return jsontext.Marshal(struct {
		fields
		Ignore []string `json:"ignore"`
		Rules  Rules    `json:"rules"`
		settings.Options
	}{fields(s), append([]string{}, s.Options.Ignore...), s.Options.Rules, s.Options.given().Options})
}

// Status checks every checksum of the list, and describes it.
func (l *List) Status(ctx context.Context) (Status, error) {
	list, err := l.folder.Existing()
	if err != nil {
		return Status{}, err
	}
	defer list.Close()
	run := l.options.newRun(list)
	defer run.Close()
	s := list.Settings
	t, err := run.Count(ctx, list, len(s.Key))
	if err != nil {
		return Status{}, l.folder.Blame(err)
	}
	status := Status{FormatVersion: store.Version, Key: s.Key, Columns: s.Names(), Types: s.Types(), Options: optionsOf(s.Values()),
		Target: s.Target, KeysInTarget: s.KeysInTarget,
		Keys: t.OldKeys, Rows: t.OldRows, InDoubt: t.OldKeys - t.Confirmed, Bytes: list.Bytes(), Runs: []Run{}}
	// The history has the JSON of the status.
	history, err := json.Marshal(settings.Settings{Cutoffs: s.Cutoffs, Runs: s.Runs})
	if err == nil {
		err = json.Unmarshal(history, &struct {
			Cutoffs *Cutoffs
			Runs    *[]Run
		}{&status.Cutoffs, &status.Runs})
	}
	if err != nil {
		return Status{}, &DamagedError{Dir: l.folder.Name, Err: err}
	}
	return status, nil
}
