package file

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
)

// keyLayout describes rows that hold only the key of layout.
func keyLayout(layout engine.Layout) engine.Layout {
	fields := make([]arrow.Field, len(layout.Key))
	positions := make([]int, len(layout.Key))
	for i, column := range layout.Key {
		fields[i], positions[i] = layout.Schema.Field(column), i
	}
	return engine.Layout{Schema: arrow.NewSchema(fields, nil), Key: positions, Compared: positions, Rules: layout.Rules}
}

// keyRows turns batches into ones without rows, for which Batch.Rows yields each
// key alone.
type keyRows struct{ changes []engine.Change }

// of returns a batch that is valid until the next call.
func (k *keyRows) of(batch *engine.Batch) *engine.Batch {
	k.changes = k.changes[:0]
	for _, c := range batch.Changes {
		k.changes = append(k.changes, engine.Change{Op: c.Op, Key: c.Key})
	}
	return &engine.Batch{Layout: keyLayout(batch.Layout), Changes: k.changes}
}
