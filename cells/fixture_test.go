package cells_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/row"
)

// fixture is a set of changes whose first column is the key.
type fixture struct {
	layout    engine.Layout
	changes   []engine.Change
	unchanged int64
}

func schemaOf(header string) *arrow.Schema {
	var fields []arrow.Field
	for name := range strings.SplitSeq(header, "|") {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
	}
	return arrow.NewSchema(fields, nil)
}

// parse reads cells between bars. An empty one is NULL, and "" the empty string.
func parse(line string) (r row.Row) {
	for cell := range strings.SplitSeq(line, "|") {
		if cell == "" {
			r = row.AppendNull(r)
		} else {
			r = row.Append(r, strings.Trim(cell, `"`))
		}
	}
	return r
}

func newFixture(header string) *fixture {
	f := &fixture{layout: engine.Layout{Schema: schemaOf(header), OldSchema: schemaOf(header), Key: []int{0}}}
	for i := range f.layout.Schema.NumFields() {
		f.layout.Compared = append(f.layout.Compared, i)
	}
	return f
}

// add appends a key, whose rows on each side are given between semicolons.
func (f *fixture) add(before, after string) *fixture {
	c := engine.Change{Op: engine.Changed}
	for rows, text := range map[*[]row.Row]string{&c.Old: before, &c.Rows: after} {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
			*rows = append(*rows, parse(line))
		}
	}
	if before == "" {
		c.Op, before = engine.Added, after
	} else if after == "" {
		c.Op = engine.Deleted
	}
	key, _, _ := strings.Cut(before, "|")
	c.Key = parse(key)
	f.changes = append(f.changes, c)
	return f
}

func (f *fixture) Summary() engine.Summary {
	s := engine.Summary{Unchanged: f.unchanged}
	for _, c := range f.changes {
		*[]*int64{engine.Added: &s.Added, engine.Changed: &s.Changed, engine.Deleted: &s.Deleted}[c.Op]++
	}
	return s
}

func (f *fixture) Layout() engine.Layout { return f.layout }

func (f *fixture) Normalizers() (before, after func([]byte, int, []byte) []byte) { return nil, nil }

func (f *fixture) Batches(context.Context) iter.Seq2[*engine.Batch, error] {
	return func(yield func(*engine.Batch, error) bool) {
		for changes := range slices.Chunk(f.changes, 10_000) {
			if !yield(&engine.Batch{Layout: f.layout, Changes: changes}, nil) {
				return
			}
		}
	}
}

func explain(tb testing.TB, changes cells.Changes, o cells.Options) *cells.Result {
	tb.Helper()
	result, err := cells.Explain(tb.Context(), changes, o)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

func text(all []*string) string {
	var r row.Row
	for _, cell := range all {
		if cell == nil {
			r = row.AppendNull(r)
		} else {
			r = row.Append(r, *cell)
		}
	}
	return r.String()
}

// sketch writes a key's rows as "-old", "+new" or "old>new".
func sketch(key cells.Key) string {
	var rows []string
	for _, r := range key.Rows {
		switch {
		case r.Old == nil:
			rows = append(rows, "+"+text(r.New[1:]))
		case r.New == nil:
			rows = append(rows, "-"+text(r.Old[1:]))
		default:
			rows = append(rows, fmt.Sprint(text(r.Old[1:]), ">", text(r.New[1:])))
		}
	}
	return strings.Join(rows, " ")
}
