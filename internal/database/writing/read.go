package writing

import (
	"context"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/reading"
)

// Read implements engine.ReadableTarget, on a connection of its own.
func (t *Target) Read(ctx context.Context) (engine.Source, error) {
	b, err := t.bind(t.layout)
	if err != nil {
		return nil, t.failed(ctx, err)
	}
	stored, shown := b.stored, b.sourceColumns()
	if t.options.HashColumn != "" {
		var narrowStored, narrowShown []database.Column
		for _, i := range t.layout.Key {
			narrowStored, narrowShown = append(narrowStored, stored[i]), append(narrowShown, shown[i])
		}
		digest := stored[len(stored)-1]
		stored, shown = append(narrowStored, digest), append(narrowShown, digest)
	}
	if t.table == nil {
		return reading.Select(nil, t.id, "", shown), nil
	}
	conn, err := t.server.Connect(ctx)
	if err != nil {
		return nil, t.failed(ctx, err)
	}
	if err := conn.Snapshot(ctx); err != nil {
		_ = conn.Close()
		return nil, t.failed(ctx, err)
	}
	list := database.List(stored[:len(shown)], func(c database.Column) string {
		if slices.Contains(b.absent, c.Name) {
			return "NULL"
		}
		return "t." + conn.Quote(c.Name)
	})
	return reading.Select(conn, t.id, "SELECT "+list+" FROM "+t.name+" t"+b.where(conn), shown), nil
}

// sourceColumns returns the table's columns under the source's names.
func (b *binding) sourceColumns() []database.Column {
	columns := make([]database.Column, b.layout.Schema.NumFields())
	for i := range columns {
		columns[i] = b.stored[i]
		columns[i].Name = b.layout.Schema.Field(i).Name
	}
	return columns
}

// where returns the clause that keeps a query on table t to the scope.
func (b *binding) where(s Session) string {
	var terms []string
	for at, slot := range b.slots {
		if slot.scope != nil {
			terms = append(terms, s.Equal(b.Columns[at], string(slot.scope)))
		}
	}
	if terms == nil {
		return ""
	}
	return " WHERE " + strings.Join(terms, " AND ")
}
