package engine

import (
	"context"
	"fmt"
	"math/big"
	"time"
)

// IncrementalSource is a Source that can leave out the keys that nobody has
// touched. The engine calls Cutoff, then perhaps Narrow, and then reads; all
// three must see one snapshot of the data.
type IncrementalSource interface {
	Source
	// Cutoff says how far the snapshot reaches. It returns nil if the source
	// was not set up for incremental reading.
	Cutoff(ctx context.Context) (*Cutoff, error)
	// Narrow limits the read to the keys that have a row whose value is NULL,
	// or at or after since less the source's overlap. Each of those keys keeps
	// all its rows. Key has the names of the key columns as the schema spells
	// them, and since is the Value of an earlier Cutoff, never empty.
	Narrow(ctx context.Context, key []string, since string) error
}

// Cutoff is how far one snapshot of a source reaches. It is stored in the list
// and shown in messages, so it must hold no secret.
type Cutoff struct {
	// Subject names the table or query and the column. Replicas share it.
	Subject string `json:"subject"`
	// Instance tells a replica from the others.
	Instance string `json:"instance"`
	// Value is the column's greatest value at full precision, as a decimal
	// number or an RFC 3339 time. It is empty if the column has none.
	Value string `json:"value"`
	// Log, if not empty, names a replication log, and Offset is how much of it
	// the instance has applied. Offsets in one log order replicas exactly, where
	// values cannot show a missing delete, tie or late commit.
	Log    string `json:"log,omitempty"`
	Offset uint64 `json:"offset,omitempty"`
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

// rank puts values in order. The empty value has none, and is nil.
func (c Cutoff) rank() (*big.Rat, error) {
	if c.Value == "" {
		return nil, nil
	}
	if t, err := time.Parse(time.RFC3339Nano, c.Value); err == nil {
		r := big.NewRat(int64(t.Nanosecond()), int64(time.Second))
		return r.Add(r, big.NewRat(t.Unix(), 1)), nil
	}
	if r, ok := new(big.Rat).SetString(c.Value); ok {
		return r, nil
	}
	return nil, fmt.Errorf("the cutoff %q of %s is neither a number nor a time", c.Value, c.Subject)
}

// before reports whether c's value is less than other's.
func (c Cutoff) before(other Cutoff) bool {
	a, _ := c.rank()
	b, _ := other.rank()
	return b != nil && (a == nil || a.Cmp(b) < 0)
}

// behind reports whether c lacks something that newest had. An instance is
// never behind itself: its greatest value falls when that row is deleted.
func (c Cutoff) behind(newest Cutoff) bool {
	switch {
	case c.Instance == newest.Instance:
		return false
	case c.Log != "" && c.Log == newest.Log:
		return c.Offset < newest.Offset
	}
	return c.before(newest)
}

// reach describes how far c got, in the terms in which it compares with other.
func (c Cutoff) reach(other Cutoff) string {
	switch {
	case c.Log != "" && c.Log == other.Log:
		return fmt.Sprintf("log offset %d", c.Offset)
	case c.Value == "":
		return "no rows"
	}
	return c.Value
}
