package settings

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/value"
)

// Tonight is what a run knows of the types on both sides of its list.
type Tonight struct {
	// Table is nil if the target has no types, or if there is no target yet.
	Source, Table *arrow.Schema
	// Untyped is set if the source's format has only text.
	Untyped bool
	// Partial is set if the source lacks some keys, which then cannot be hashed again.
	Partial bool
}

// TableChanged reports whether a column that took its type from a table has another
// there now. The list then no longer says what the table holds.
func (p *Plan) TableChanged(source, table *arrow.Schema) bool {
	if table == nil {
		return false
	}
	wanted := *p
	wanted.InferTypes(source, table, digest.FromTarget)
	for i, f := range fieldsIn(table, p.Names()) {
		c, next := p.Columns[i], wanted.Columns[i]
		switch held, listed := value.KindOf(f), kindOf(c); {
		case c.From != digest.FromTarget, c == next:
		case held == value.Text, value.Common(held, listed) != listed, isNarrow(c) && !isNarrow(next):
			return true
		}
	}
	return false
}

func isNarrow(c digest.Column) bool { return strings.HasPrefix(c.Type, "float:32") }

// FollowTypes gives the list's columns the types that suit tonight's source and table.
// If that changes any digest, it returns the spec that the list's were made with.
func (p *Plan) FollowTypes(t Tonight) (former *digest.Spec) {
	before, wanted := p.Spec, *p
	wanted.InferTypes(t.Source, t.Table, digest.FromTarget)
	before.Columns, p.Columns = slices.Clone(p.Columns), slices.Clone(p.Columns)
	for i, own := range fieldsIn(t.Source, p.Names()) {
		c, next := &p.Columns[i], wanted.Columns[i]
		switch {
		case i >= len(p.Stored.Columns): // a new member, which no digest covers yet
			*c, before.Columns[i] = next, next
		case c.From == digest.Declared, c.From == digest.FromTarget:
		case kindOf(*c) == kindOf(next) && (!isNarrow(*c) || isNarrow(next) || t.Partial):
			if next.From == digest.FromTarget && c.Type != "" {
				c.From = next.From
			}
		case !t.Partial && outgrows(own, kindOf(*c), next, t.Untyped):
			*c, former = next, &before
		}
	}
	return former
}

func kindOf(c digest.Column) value.Kind {
	t, _ := value.ParseType(c.Type) // text has no name, and so gives the zero value
	return t.Kind
}

// outgrows reports whether a source's field calls for another type than the list's.
// Text does not where it is the format's only way to write the list's kind.
func outgrows(own arrow.Field, listed value.Kind, next digest.Column, untyped bool) bool {
	switch {
	case next.From == digest.FromTarget:
		return true
	case value.Blank.In(own):
		return false
	case value.KindOf(own) != value.Text:
		return true
	}
	return !untyped && (listed.Numeric() || listed == value.Bool || listed == value.JSON)
}

// MayMisfileKeys reports whether the list may hold a key such as 007 under the number
// that it spells, which it now tells it apart from.
func (s Settings) MayMisfileKeys() bool {
	return !s.ExactKeys && slices.ContainsFunc(s.KeyOnly().Columns, func(c digest.Column) bool {
		return c.From == digest.FromSource && kindOf(c).Numeric()
	})
}
