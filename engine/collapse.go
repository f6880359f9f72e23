package engine

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/multi"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
)

// shape is what a column becomes when a key's rows become one.
type shape uint8

const (
	shapeKey    shape = iota // as the first row spells it
	shapeEither              // one value, or a list of several
	shapeList                // always a list
	shapeSingle              // one value; several are an error
)

// collapser turns the rows of each key into one record. Its layout depends only
// on the source's columns and the options, never on the rows.
type collapser struct {
	source  Layout
	records Layout
	shapes  []shape
	mergers []*merger
	batch   Batch
}

// newCollapser makes lists of the named columns or, with none named, of
// whichever cells need it.
func newCollapser(l Layout, lists []string, workers int) (*collapser, error) {
	listed, err := names.Find(lists, names.Of(l.Schema))
	if err != nil {
		return nil, fmt.Errorf("--list: %w", err)
	}
	c := &collapser{source: l, records: l, mergers: make([]*merger, max(1, workers))}
	fields := l.Schema.Fields()
	for i, f := range fields {
		s := shapeSingle
		switch isKey, isList := slices.Contains(l.Key, i), slices.Contains(listed, i); {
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
	c.records.Schema = arrow.NewSchema(fields, nil)
	return c, nil
}

func listField(f arrow.Field) arrow.Field {
	element := value.Plain(f.Type)
	if k := value.KindOf(f); k != value.KindOf(arrow.Field{Type: element}) {
		return value.Field(f.Name, value.JSON) // Arrow has no type for its numbers.
	}
	return arrow.Field{Name: f.Name, Type: arrow.ListOf(element), Nullable: true}
}

// layout describes the records.
func (c *collapser) layout() Layout { return c.records }

// types returns a target's types without those of the columns that may be
// lists, which say nothing of how to read the source.
func (c *collapser) types(target *arrow.Schema) *arrow.Schema {
	if target == nil {
		return nil
	}
	fields := target.Fields()
	for i, at := range names.Match(names.Of(target), names.Of(c.source.Schema)) {
		if at >= 0 && (c.shapes[at] == shapeList || c.shapes[at] == shapeEither && value.KindOf(fields[i]) == value.JSON) {
			fields[i] = c.source.Schema.Field(at)
		}
	}
	return arrow.NewSchema(fields, nil)
}

// collapse returns b with one row for each added or changed key. The result is
// valid while b is, and until the next call.
func (c *collapser) collapse(b *Batch) (*Batch, error) {
	const leastRows = 512 // to be worth a goroutine
	c.batch = Batch{Layout: c.records, Changes: append(c.batch.Changes[:0], b.Changes...)}
	total := 0
	for i := range b.Changes {
		total += len(b.Changes[i].Rows)
	}
	share := max(leastRows, total/len(c.mergers)+1)

	var group sync.WaitGroup
	errs := make([]error, len(c.mergers))
	for w, rest := 0, c.batch.Changes; len(rest) > 0; w++ {
		n := 0
		for rows := 0; n < len(rest) && rows < share; n++ {
			rows += len(rest[n].Rows)
		}
		if c.mergers[w] == nil {
			c.mergers[w] = newMerger(c.source.Schema, c.shapes)
		}
		part := rest[:n]
		group.Go(func() { errs[w] = c.mergers[w].mergeAll(part) })
		rest = rest[n:]
	}
	group.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return &c.batch, nil
}
