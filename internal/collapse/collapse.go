// Package collapse turns the rows of each key into one record, in which a column
// with several values is their sorted list.
package collapse

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/multi"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/pool"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// shape is what a column becomes when a key's rows become one.
type shape uint8

const (
	shapeKey    shape = iota // as the first row spells it
	shapeEither              // one value, or a list of several
	shapeList                // always a list
	shapeSingle              // one value; several are an error
)

// Collapser makes the records of one source, for one goroutine. Their schema
// depends only on the source's columns and the options, never on the rows.
type Collapser struct {
	source, records *arrow.Schema
	shapes          []shape
	mergers         []*merger
}

// Key is a key with its rows.
type Key struct {
	Cells row.Row
	Rows  []row.Row
}

// New makes lists of the named columns or, with none named, of whichever cells
// need it. key has the positions of the key columns.
func New(source *arrow.Schema, key []int, lists []string, workers int) (*Collapser, error) {
	listed, err := names.Find(lists, names.Of(source))
	if err != nil {
		return nil, fmt.Errorf("--list: %w", err)
	}
	c := &Collapser{source: source, mergers: make([]*merger, max(1, workers))}
	fields := source.Fields()
	for i, f := range fields {
		s := shapeSingle
		switch isKey, isList := slices.Contains(key, i), slices.Contains(listed, i); {
		case isKey && isList:
			return nil, fmt.Errorf("--list: the key column %q cannot be a list", f.Name)
		case isKey:
			s = shapeKey
		case isList:
			s, fields[i] = shapeList, listField(f)
		case len(lists) == 0:
			s, fields[i] = shapeEither, multi.Field(f.Name, value.KindOf(f))
		}
		c.shapes = append(c.shapes, s)
	}
	c.records = arrow.NewSchema(fields, nil)
	return c, nil
}

func listField(f arrow.Field) arrow.Field {
	element := value.Plain(f.Type)
	if k := value.KindOf(f); k != value.KindOf(arrow.Field{Type: element}) {
		return value.Field(f.Name, value.JSON) // Arrow has no type for its numbers.
	}
	return arrow.Field{Name: f.Name, Type: arrow.ListOf(element), Nullable: true}
}

// Schema describes the records.
func (c *Collapser) Schema() *arrow.Schema { return c.records }

// Types returns a target's types without those of the columns that may be
// lists, which say nothing of how to read the source.
func (c *Collapser) Types(target *arrow.Schema) *arrow.Schema {
	if target == nil {
		return nil
	}
	fields := target.Fields()
	for i, at := range names.Match(names.Of(target), names.Of(c.source)) {
		if at >= 0 && (c.shapes[at] == shapeList || c.shapes[at] == shapeEither && value.KindOf(fields[i]) == value.JSON) {
			fields[i] = c.source.Field(at)
		}
	}
	return arrow.NewSchema(fields, nil)
}

// Collapse replaces the Rows of each key that has any with its one record, which
// is valid while those rows are, and until the next call.
func (c *Collapser) Collapse(ctx context.Context, keys []Key) error {
	const leastRows = 512 // to be worth a worker
	total := 0
	for _, k := range keys {
		total += len(k.Rows)
	}
	share := max(leastRows, total/len(c.mergers)+1)
	var parts [][]Key
	for len(keys) > 0 {
		n := 0
		for rows := 0; n < len(keys) && rows < share; n++ {
			rows += len(keys[n].Rows)
		}
		parts, keys = append(parts, keys[:n]), keys[n:]
	}
	// The error is that of the first key, however the work is shared.
	errs := make([]error, len(parts))
	err := pool.Run(ctx, len(parts), func(_ context.Context, i int) error {
		if c.mergers[i] == nil {
			c.mergers[i] = newMerger(c.source, c.shapes)
		}
		errs[i] = c.mergers[i].mergeAll(parts[i])
		return nil
	})
	return cmp.Or(err, cmp.Or(errs...))
}
