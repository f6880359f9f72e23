// Package engine compares a dump with a hash list and delivers the keys that
// were added, changed or deleted. It knows no file format or database driver:
// rows come from any Arrow record reader and go to any Target.
//
// Open a List and call Sync for the whole job, or Compare to look at the
// Changes first. Diff compares two sources without a list. Package location does
// the same from addresses, as the command does.
package engine

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/cutoff"
	"github.com/keydiff/keydiff/internal/state"
	"github.com/keydiff/keydiff/internal/value"
)

// Source is a table of rows in any order. Any Arrow record reader will do; the
// sources of package ingest and FromBatches are read in parallel. The caller
// keeps a source open until it is done with the changes, and then releases it.
type Source = array.RecordReader

// FromBatches returns a source over batches that are already in memory. Unlike
// other readers it needs no spool, and can be compared more than once.
func FromBatches(schema *arrow.Schema, batches ...arrow.RecordBatch) Source {
	return columnar.FromBatches(schema, batches)
}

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

// cutoffOf returns nil for a source that is not read incrementally.
func cutoffOf(ctx context.Context, src Source) (*cutoff.Cutoff, error) {
	incremental, ok := src.(IncrementalSource)
	if !ok {
		return nil, nil
	}
	at, err := incremental.Cutoff(ctx)
	return (*cutoff.Cutoff)(at), err
}

// listSource is a list as a side of Diff.
type listSource struct{ folder *state.Folder }

// Schema has the compared columns.
func (s listSource) Schema() *arrow.Schema {
	var fields []arrow.Field
	if list, err := s.folder.Existing(); err == nil {
		defer list.Close()
		for _, name := range list.Settings.Names() {
			fields = append(fields, value.Field(name, value.Text))
		}
	}
	return arrow.NewSchema(fields, nil)
}

func (s listSource) Name() string                 { return s.folder.Name }
func (listSource) Retain()                        {}
func (listSource) Release()                       {}
func (listSource) Next() bool                     { return false }
func (listSource) RecordBatch() arrow.RecordBatch { return nil }
func (listSource) Record() arrow.RecordBatch      { return nil }
func (listSource) Err() error                     { return errors.New("a hash list has no rows to read") }
