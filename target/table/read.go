package table

import (
	"context"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/tablescan"
)

// Read implements engine.ReadableTarget, on a connection of its own.
func (t *Target) Read(ctx context.Context) (source engine.Source, err error) {
	err = t.use(ctx, func() (err error) {
		source, err = t.read(ctx)
		return err
	})
	return source, err
}

func (t *Target) read(ctx context.Context) (engine.Source, error) {
	b, err := t.bind(t.layout)
	if err != nil {
		return nil, err
	}
	stored, shown := b.stored, b.sourceColumns()
	if t.hashColumn() != "" {
		var narrowStored, narrowShown []database.Column
		for _, i := range t.layout.Key {
			narrowStored, narrowShown = append(narrowStored, stored[i]), append(narrowShown, shown[i])
		}
		digest := stored[len(stored)-1]
		stored, shown = append(narrowStored, digest), append(narrowShown, digest)
	}
	if t.table == nil {
		return tablescan.Empty(t.id, shown), nil
	}
	list := database.List(stored[:len(shown)], func(c database.Column) string {
		if slices.Contains(b.absent, c.Name) {
			return "NULL"
		}
		return "t." + t.session.Quote(c.Name)
	})
	return tablescan.Select(ctx, t.patience, t.layout.Allow, t.id, "SELECT "+list+" FROM "+t.name+" t"+b.where(t.session), shown)
}

// sourceColumns returns the table's columns under the source's names.
func (b *binding) sourceColumns() []database.Column {
	columns := make([]database.Column, len(b.source))
	for i := range columns {
		columns[i] = b.stored[i]
		columns[i].Name = b.source[i].Name
	}
	return columns
}

// inOrderOf returns sourceColumns in the table's order.
func (b *binding) inOrderOf(table *database.Table) (columns []database.Column) {
	all := b.sourceColumns()
	for _, own := range table.Columns {
		if at := slices.IndexFunc(b.stored[:len(all)], func(c database.Column) bool { return c.Name == own.Name }); at >= 0 {
			columns = append(columns, all[at])
		}
	}
	return columns
}

// where returns the clause that keeps a query on table t to the scope.
func (b *binding) where(s database.Session) string {
	if scope := b.inScope(s, "t"); scope != "" {
		return " WHERE " + scope
	}
	return ""
}

// inScope returns the condition that a row of the table, under an alias, is in the
// scope. It is empty if there is none.
func (b *binding) inScope(s database.Session, alias string) string {
	var terms []string
	for at, slot := range b.slots {
		if slot.scope != nil {
			_, text := database.CutClass(slot.scope)
			terms = append(terms, s.Holds(b.Columns[at], alias+"."+b.SQL(s, at), string(text)))
		}
	}
	return strings.Join(terms, " AND ")
}
