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
	return engine.Layout{Schema: arrow.NewSchema(fields, nil), Key: positions, Compared: positions}
}

// keyRows turns batches into ones where each key is its own only row.
type keyRows struct {
	changes []engine.Change
	rows    []engine.Row
}

// of returns a batch that is valid until the next call.
func (k *keyRows) of(layout engine.Layout, batch *engine.Batch) *engine.Batch {
	k.changes, k.rows = k.changes[:0], k.rows[:0]
	for i := range batch.Changes {
		c := engine.Change{Op: batch.Changes[i].Op, Key: batch.Changes[i].Key}
		if c.Op != engine.Deleted {
			k.rows = append(k.rows, c.Key)
			c.Rows = k.rows[len(k.rows)-1:]
		}
		k.changes = append(k.changes, c)
	}
	return &engine.Batch{Layout: layout, Changes: k.changes}
}
