package writing

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
)

// binding ties a run's layout to the table, or to the one that would be created.
type binding struct {
	Plan
	layout engine.Layout
	// stored are the table's columns for the source's, then for the scope's that
	// the source lacks, then for the digest. Plan.Columns are those of them that
	// are not generated, and each has a slot.
	stored []database.Column
	slots  []slot
	// absent are the layout's markers that the table lacks. They count as
	// generated, and read as NULL.
	absent []string
	// opaqueKey is set if only the server knows how it would spell a key.
	opaqueKey bool
	// keepsSpelling is set if two spellings that the rules make one key can be
	// two keys to the table.
	keepsSpelling bool
}

// slot says where a column's cells come from.
type slot struct {
	source  int // a position in the source's rows, or -1
	convert converter
	scope   []byte // the only value allowed, if not nil
	digest  bool
}

func (t *Target) bind(layout engine.Layout) (*binding, error) {
	b := &binding{Plan: Plan{Table: t.name, Lock: int64(xxh3.HashString(t.name+t.id[len(t.server.Name):]) >> 1)}, layout: layout}
	scope, err := b.name(t.options)
	if err != nil {
		return nil, err
	}
	if t.table != nil {
		if err := b.match(t.table); err != nil {
			return nil, err
		}
	}
	key := slices.Clone(layout.Key)
	for _, i := range slices.Sorted(maps.Keys(scope)) {
		if !slices.Contains(key, i) {
			key = append(key, i)
		}
	}
	b.Key = make([]int, len(key))
	for i, c := range b.stored {
		s := slot{source: -1, digest: t.options.HashColumn != "" && i == len(b.stored)-1}
		part := slices.Index(key, i)
		switch {
		case c.Generated && (part >= 0 || s.digest):
			return nil, fmt.Errorf("column %q is generated, so it cannot hold a key, scope or digest", c.Name)
		case c.Generated:
			continue
		case s.digest && (c.Kind() != value.Text || c.Length > 0 && c.Length < digestLength):
			return nil, fmt.Errorf("the hash column %q is %s, but must be text of at least %d characters", c.Name, c.Declared, digestLength)
		}
		var field arrow.Field
		if i < layout.Schema.NumFields() {
			s.source, field = i, layout.Schema.Field(i)
		}
		if s.convert, err = newConverter(c, field, layout, part >= 0); err != nil {
			return nil, err
		}
		if text, ok := scope[i]; ok {
			if s.scope, err = s.convert.value([]byte{}, []byte(text)); err != nil {
				return nil, fmt.Errorf("--scope: %w", err)
			}
		}
		if part >= 0 {
			b.Key[part] = len(b.Columns)
			b.opaqueKey = b.opaqueKey || c.Opaque
			b.keepsSpelling = b.keepsSpelling || s.convert.keepsSpelling
		} else {
			b.Rest = append(b.Rest, len(b.Columns))
		}
		b.Columns, b.slots = append(b.Columns, c), append(b.slots, s)
	}
	if t.table != nil {
		b.judge(t.table.Indexes, len(layout.Key))
	}
	return b, nil
}

// name fills stored with the columns that are wanted, and returns the scope by
// position in it.
func (b *binding) name(o Options) (map[int]string, error) {
	for _, f := range b.layout.Schema.Fields() {
		b.stored = append(b.stored, database.Column{Field: f})
	}
	source := names.Of(b.layout.Schema)
	renamed := slices.Sorted(maps.Keys(o.Rename))
	found, err := names.Find(renamed, source)
	if err != nil {
		return nil, fmt.Errorf("--rename: %w", err)
	}
	for i, at := range found {
		b.stored[at].Name = o.Rename[renamed[i]]
	}
	scope := map[int]string{}
	scoped := slices.Sorted(maps.Keys(b.layout.Scope))
	for i, at := range names.Match(scoped, source) {
		if at < 0 {
			at, b.stored = len(b.stored), append(b.stored, database.Text(scoped[i]))
		}
		scope[at] = b.layout.Scope[scoped[i]]
	}
	if o.HashColumn != "" {
		b.stored = append(b.stored, database.Text(o.HashColumn))
	}
	if err := names.Distinct(namesOf(b.stored)); err != nil {
		return nil, fmt.Errorf("%w among the source's columns, --rename, --scope and --hash-column", err)
	}
	return scope, nil
}

// match replaces the wanted columns with the table's.
func (b *binding) match(table *Table) error {
	columns := slices.Clone(table.Columns)
	for i, at := range names.Match(namesOf(b.stored), namesOf(columns)) {
		if at < 0 && slices.Contains(b.layout.Markers, i) {
			b.absent = append(b.absent, b.stored[i].Name)
			columns = append(columns, database.Column{Field: b.stored[i].Field, Generated: true})
		}
	}
	found, err := names.Find(namesOf(b.stored), namesOf(columns))
	if err != nil {
		return fmt.Errorf("the table lacks a column, so add it or map it with --rename: %w", err)
	}
	for at, c := range table.Columns {
		if c.NotNull && !c.HasDefault && !c.Generated && !slices.Contains(found, at) {
			return fmt.Errorf("the table's column %q needs a value, and the source has no such column; give it a default or map one to it with --rename", c.Name)
		}
	}
	for i, at := range found {
		b.stored[i] = columns[at]
	}
	return nil
}

// judge sets Indexed and Unique. Only the first parts of Key tell rows apart; the
// scope is the same in all of them.
func (b *binding) judge(indexes []Index, parts int) {
	var key []string
	for _, at := range b.Key {
		key = append(key, b.Columns[at].Name)
	}
	for _, index := range indexes {
		lead := 0
		for lead < len(index.Columns) && slices.Contains(key, index.Columns[lead]) {
			lead++
		}
		b.Unique = b.Unique || index.Unique && lead == len(index.Columns)
		b.Indexed = b.Indexed || b.Unique || !slices.ContainsFunc(key[:parts], func(name string) bool {
			return !slices.Contains(index.Columns[:lead], name)
		})
	}
}

func namesOf(columns []database.Column) []string { return names.Of(database.Schema(columns)) }
