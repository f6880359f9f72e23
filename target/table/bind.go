package table

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
)

// digestLength is that of engine.Digest's text.
const digestLength = 41

// binding ties a run's layout to the table, or to the one that would be created.
// Its numbers are positions in Plan.Columns, which starts with a column for each
// slot.
type binding struct {
	database.Plan
	constraints
	table  *database.Table // nil while it is missing
	layout engine.Layout
	// source are the layout's fields, and classes the position of a further one
	// that has the storage classes of its row, or -1.
	source  []arrow.Field
	classes int
	// stored are the table's columns for the source's, then for the scope's that
	// the source lacks, then for the digest. Those that are not generated each have
	// a slot.
	stored []database.Column
	slots  []slot
	// absent are the layout's markers that the table lacks. They count as
	// generated, and read as NULL.
	absent []string

	// verified are the written columns that are read back.
	verified []int
	// oldKey and id find a row as it is. own are the table's other columns.
	oldKey, id, own []int
	// observed are read before and after an update, for a guard.
	observed []int
}

// slot says where a column's cells come from.
type slot struct {
	converter
	source int    // a position in the source's rows, or -1
	scope  []byte // the only value allowed, if not nil
	digest bool
	// compared is set if a change of its cell is a change of the key.
	compared, verified bool
	// ruled spells text as the list compares it.
	ruled func([]byte) []byte
}

func (t *Target) bind(layout engine.Layout) (*binding, error) {
	b := &binding{Table: t.name, ReadOnly: t.layout.DryRun, table: t.table, layout: layout, source: layout.Schema.Fields(), classes: -1}
	if !b.ReadOnly {
		b.Lock = int64(xxh3.HashString(t.name+t.id[len(t.server.Name):]) >> 1)
	}
	if last := len(b.source) - 1; b.source[last].Metadata.FindKey(feed.ClassesKey) >= 0 {
		b.source, b.classes = b.source[:last], last
	}
	scope, err := b.name(t.rename(), t.hashColumn())
	if err != nil {
		return nil, err
	}
	if t.table != nil {
		if err := b.match(); err != nil {
			return nil, err
		}
	}
	if err := b.fill(scope, t.hashColumn() != ""); err != nil || t.table == nil {
		return b, err
	}
	b.addUnwritten()
	b.bindConstraints(t.session)
	return b, nil
}

// name fills stored with the columns that are wanted, and returns the scope by
// position in it.
func (b *binding) name(rename map[string]string, hashColumn string) (map[int]string, error) {
	for _, f := range b.source {
		f, _ = value.Stored(f)
		b.stored = append(b.stored, database.Column{Field: f})
	}
	source := namesOf(b.stored)
	renamed := slices.Sorted(maps.Keys(rename))
	found, err := names.Find(renamed, source)
	if err != nil {
		return nil, fmt.Errorf("--rename: %w", err)
	}
	for i, at := range found {
		b.stored[at].Name = rename[renamed[i]]
	}
	scope := map[int]string{}
	scoped := slices.Sorted(maps.Keys(b.layout.Scope))
	for i, at := range names.Match(scoped, source) {
		if at < 0 {
			at, b.stored = len(b.stored), append(b.stored, database.Text(scoped[i]))
		}
		scope[at] = b.layout.Scope[scoped[i]]
	}
	if hashColumn != "" {
		b.stored = append(b.stored, database.Text(hashColumn))
	}
	if err := names.Distinct(namesOf(b.stored)); err != nil {
		return nil, fmt.Errorf("%w among the source's columns, --rename, --scope and --hash-column", err)
	}
	return scope, nil
}

// match replaces the wanted columns with the table's.
func (b *binding) match() error {
	columns := slices.Clone(b.table.Columns)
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
	for at, c := range b.table.Columns {
		if c.NotNull && !c.HasDefault && !c.Generated && !slices.Contains(found, at) {
			return fmt.Errorf("the table's column %q needs a value, and the source has no such column; give it a default or map one to it with --rename", c.Name)
		}
	}
	for i, at := range found {
		b.stored[i] = columns[at]
	}
	return nil
}

// fill makes a slot for each stored column that can be written.
func (b *binding) fill(scope map[int]string, hashed bool) (err error) {
	key := slices.Clone(b.layout.Key)
	for _, i := range slices.Sorted(maps.Keys(scope)) {
		if !slices.Contains(key, i) {
			key = append(key, i)
		}
	}
	b.Key = make([]int, len(key))
	for i, c := range b.stored {
		s := slot{source: -1, digest: hashed && i == len(b.stored)-1,
			compared: slices.Contains(b.layout.Compared, i), verified: !slices.Contains(b.layout.Unverified, i)}
		part, at := slices.Index(key, i), len(b.Columns)
		switch {
		case c.Generated && (part >= 0 || s.digest):
			return fmt.Errorf("column %q is generated, so it cannot hold a key, scope or digest", c.Name)
		case c.Generated:
			continue
		case part >= 0 && !s.verified:
			return fmt.Errorf("--unverified: column %q is part of the key or scope, by which rows are found", c.Name)
		case s.digest && (c.Kind() != value.Text || c.Length > 0 && c.Length < digestLength):
			return fmt.Errorf("the hash column %q is %s, but must be text of at least %d characters", c.Name, c.Declared, digestLength)
		}
		field := value.Field("", value.Text)
		if i < len(b.source) {
			s.source, field = i, b.source[i]
		}
		c.NotNull = c.NotNull && s.verified // a trigger may fill it
		if s.converter, err = newConverter(c, field, b.layout.Rules, part >= 0); err != nil {
			return err
		}
		s.ruled = underRules(b.layout.Rules, s.listed, s.verified)
		s.classed = b.classes >= 0 && s.source >= 0 && c.Untyped
		if text, ok := scope[i]; ok {
			s.distinct = nil // it has one value
			if s.scope, err = s.value([]byte{}, []byte(text), database.Usual); err != nil {
				return fmt.Errorf("--scope: %w", err)
			}
		}
		if part >= 0 {
			b.Key[part] = at
		}
		if s.verified {
			b.verified = append(b.verified, at)
		}
		b.Columns, b.slots, b.Written = append(b.Columns, b.stored[i]), append(b.slots, s), append(b.Written, at)
	}
	return nil
}

func (b *binding) addUnwritten() {
	add := func(to *[]int, c database.Column) {
		*to = append(*to, len(b.Columns))
		b.Columns = append(b.Columns, c)
	}
	for _, at := range b.Key {
		add(&b.oldKey, b.Columns[at])
	}
	for _, c := range b.table.ID {
		add(&b.id, c)
	}
	for _, c := range b.table.Columns {
		if !c.Generated && !slices.ContainsFunc(b.slots, func(s slot) bool { return s.column.Name == c.Name }) {
			add(&b.own, c)
		}
	}
}

// slotOf returns the slot for a column as the table's homes name it, or -1.
func (b *binding) slotOf(name string) int {
	return slices.IndexFunc(b.slots, func(s slot) bool { return s.column.Origin == name })
}

func namesOf(columns []database.Column) []string { return names.Of(database.Schema(columns)) }
