// Package digest turns rows into entries: it picks the compared columns, applies
// the comparison rules, and hashes the result and its key. Stored digests depend
// on what it computes, so that never changes.
package digest

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// Spec is all that a digest depends on besides the rows.
type Spec struct {
	// Key names some of Columns, which are in the order in which they are hashed.
	Key     []string `json:"key"`
	Columns []Column `json:"columns"`
	Rules
}

// Column is a compared column. Type is empty for text.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
	From From   `json:"type_from,omitempty"`
	// Late columns come last, and a row is hashed without the NULLs that it ends in among
	// them. So adding one changes only the digests of rows that have a value in it.
	Late bool `json:"late,omitempty"`
}

// From says who gave a column its type.
type From string

// A cell that does not fit a declared type is an error. Under the others it is
// compared as it stands, and so is, under a source's, text that a number cannot give back.
const (
	Declared   From = "declared"
	FromSource From = "source"
	FromTarget From = "target"
)

// Names returns those of the columns.
func (s Spec) Names() []string {
	out := make([]string, len(s.Columns))
	for i, c := range s.Columns {
		out[i] = c.Name
	}
	return out
}

// KeyOnly returns the spec that compares just the key, and hashes it as s does.
func (s Spec) KeyOnly() Spec {
	all := s.Columns
	s.Columns = nil
	for _, name := range s.Key {
		if i := slices.IndexFunc(all, func(c Column) bool { return c.Name == name }); i >= 0 {
			s.Columns = append(s.Columns, all[i])
		}
	}
	return s
}

// Binding is a spec with the places of its columns in one source. It is
// immutable once Keep is set.
type Binding struct {
	Spec
	Schema *arrow.Schema
	// Keys and Compared are positions in Schema.
	Keys, Compared []int
	// Types has the type as which each column of Schema is read.
	Types []value.Type
	// Markers are the columns that only tell tombstones.
	Markers []int
	// Keep, if set, makes a worker's test of whether a row counts.
	Keep func() Test
	// InScope, if set, makes the part of that test which tells a run's rows from
	// those of other feeds.
	InScope func() Test
	// Volatile is set if Keep depends on the time.
	Volatile bool

	// from has, for each column of Schema, who gave it its type.
	from []From
	// bare rows are keys, which may be all NULL.
	bare bool
}

// Test judges a row. Cell i is r[ends[i]-ends[0] : ends[i+1]-ends[0]-1].
type Test = func(r row.Row, ends []int32) (bool, error)

// Bind finds the spec's columns in a schema.
func (s Spec) Bind(schema *arrow.Schema) (*Binding, error) {
	compared, err := names.Find(s.Names(), names.Of(schema))
	if err != nil {
		return nil, err
	}
	key, err := names.Find(s.Key, s.Names())
	if err != nil {
		return nil, err
	}
	for i, at := range key {
		key[i] = compared[at]
	}
	width := schema.NumFields()
	b := &Binding{Spec: s, Schema: schema, Keys: key, Compared: compared, Types: make([]value.Type, width), from: make([]From, width)}
	for i, c := range s.Columns {
		b.from[compared[i]] = c.From
		if c.Type == "" {
			continue
		}
		b.Types[compared[i]], err = value.ParseType(c.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	return b, nil
}

// BindKeys binds the key to rows that hold nothing else, as text. No such row is
// an error.
func (s Spec) BindKeys() (*Binding, error) {
	fields := make([]arrow.Field, len(s.Key))
	for i, name := range s.Key {
		fields[i] = arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
	}
	b, err := s.Lenient().KeyOnly().Bind(arrow.NewSchema(fields, nil))
	if err == nil {
		b.bare = true
	}
	return b, err
}

// Rewrites reports whether any of these columns may be compared in another form
// than the source's.
func (b *Binding) Rewrites(columns []int) bool {
	return b.HasRules() || slices.ContainsFunc(columns, func(c int) bool { return b.normalizer(c) != nil || b.unpads(c) })
}

// unpads reports whether a column's cells may have padding that does not count.
func (b *Binding) unpads(column int) bool {
	return b.Types[column] == value.PaddedText && !value.Padding.In(b.Schema.Field(column))
}

// Untyped returns the names of the typed columns that are compared as text.
func (b *Binding) Untyped() (columns []string) {
	for _, c := range b.Compared {
		if f := b.Schema.Field(c); b.Types[c].Kind == value.Text && value.KindOf(f) != value.Text {
			columns = append(columns, f.Name)
		}
	}
	return columns
}

// MergesKeys reports whether keys that the source tells apart may be one key.
func (b *Binding) MergesKeys() bool {
	return slices.ContainsFunc(b.Keys, func(c int) bool {
		return value.KindOf(b.Schema.Field(c)) == value.Text && b.Rewrites([]int{c})
	})
}

func (b *Binding) normalizer(column int) value.Normalizer {
	if b.Types[column].Kind == value.Text {
		return nil
	}
	if b.from[column] == FromSource {
		return b.Types[column].ExactlyFor(b.Schema.Field(column))
	}
	return b.Types[column].For(b.Schema.Field(column))
}

// Declared reports whether the user gave a column of Schema its type.
func (b *Binding) Declared(column int) bool { return b.from[column] == Declared }

// Early returns the spec without its late columns.
func (s Spec) Early() Spec {
	if at := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Late }); at >= 0 {
		s.Columns = s.Columns[:at:at]
	}
	return s
}

// Lenient returns the spec under which no cell is an error.
func (s Spec) Lenient() Spec {
	s.Columns = slices.Clone(s.Columns)
	for i := range s.Columns {
		if s.Columns[i].From == Declared {
			s.Columns[i].From = FromTarget
		}
	}
	return s
}
