package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/row"
)

// position is the column in which a stage numbers its rows.
const position = "keydiff_position"

// stage is a temporary table that holds keys or rows for a join. Its columns
// have the table's types and collations.
type stage struct {
	conn    *conn
	name    string
	columns []database.Column
}

// newStage creates a stage for the plan's columns at the positions.
func (c *conn) newStage(ctx context.Context, name string, positions []int) (stage, error) {
	p, s := c.plan, stage{conn: c, name: name}
	for _, at := range positions {
		s.columns = append(s.columns, p.Columns[at])
	}
	list := database.List(s.columns, func(column database.Column) string {
		if column.Opaque && slices.ContainsFunc(p.Key, func(at int) bool { return p.Columns[at].Name == column.Name }) {
			return "CAST(" + c.Quote(column.Name) + " AS CHAR(255)) AS " + c.Quote(column.Name) // to keep the source's spelling
		}
		return c.Quote(column.Name)
	})
	index := ""
	if !p.Indexed { // so that one pass over the table is enough
		index = "(INDEX (" + database.List(p.Key, func(at int) string {
			column := p.Columns[at]
			long := strings.HasSuffix(column.Declared, "text") || strings.HasSuffix(column.Declared, "blob") || column.Length > 255
			return indexPart(c.Quote(column.Name), long, len(p.Key))
		}) + "))"
	}
	return s, c.create(ctx, "CREATE TEMPORARY TABLE "+name+" "+index+" ENGINE = InnoDB SELECT 1000000000 AS "+position+", "+list+" FROM "+p.Table+" LIMIT 0")
}

// fill replaces the stage's rows.
func (s stage) fill(ctx context.Context, rows []row.Row) error {
	if err := s.conn.Exec(ctx, "DELETE FROM "+s.name); err != nil {
		return err
	}
	names := database.List(s.columns, func(column database.Column) string { return s.conn.Quote(column.Name) })
	return s.conn.insert(ctx, s.name+" ("+names+", "+position+")", s.columns, rows, true)
}

// join pairs the stage, as s, with the table, as t, starting from the side that
// has no index.
func (s stage) join(null []bool) string {
	c, p := s.conn, s.conn.plan
	tables := s.name + " s STRAIGHT_JOIN " + p.Table + " t"
	if !p.Indexed {
		tables = p.Table + " t STRAIGHT_JOIN " + s.name + " s"
	}
	return tables + " ON " + p.Match(c, null, func(_, at int) string { return c.equal(p.Columns[at], "s."+c.Quote(p.Columns[at].Name)) })
}
