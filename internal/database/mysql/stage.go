package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/database"
)

// stage is a temporary table that holds given rows for a join. Its columns have
// the table's types and collations, and take NULL. It is emptied only between
// transactions, since until then every scan would step over the deleted rows.
type stage struct {
	name string
	// used rows have been numbered since it was last emptied.
	used int
}

// staged is where a statement's rows are.
type staged struct {
	// from is a stage, as s, and own the condition for these rows, of which the
	// first has the number first.
	from, own string
	first     int
}

func (*conn) Given(at int) string { return fmt.Sprint("keydiff_", at) }

// stage puts a statement's rows in the stage for its columns, with INSERT or
// INSERT IGNORE.
func (c *conn) stage(ctx context.Context, insert string, s database.Statement) (staged, error) {
	index := ""
	if !s.Seeks && len(s.Match) > 0 { // so that one pass over the table is enough
		index = ", INDEX (" + database.List(s.Match, func(at int) string {
			column := c.plan.Columns[at]
			long := strings.HasSuffix(column.Declared, "text") || strings.HasSuffix(column.Declared, "blob") || column.Length > 750/len(s.Match)
			return indexPart(c.Given(at), long, len(s.Match))
		}) + ")"
	}
	columns := s.Columns
	if len(s.Set) > 0 { // one stage serves all updates, whichever columns they set
		columns = slices.Concat(s.Columns[:len(s.Columns)-len(s.Set)], c.plan.Written)
	}
	shape := fmt.Sprint(columns, index)
	to := c.stages[shape]
	if to == nil {
		to = &stage{name: fmt.Sprint("keydiff_stage_", len(c.stages))}
		list := database.List(columns, func(at int) string { return c.plan.SQL(c, at) + " AS " + c.Given(at) })
		err := c.create(ctx, "CREATE TEMPORARY TABLE "+to.name+" (keydiff_n BIGINT NOT NULL DEFAULT 0 PRIMARY KEY"+index+") ENGINE = InnoDB SELECT "+
			list+" FROM (SELECT 1 AS keydiff_one) x LEFT JOIN "+c.plan.Table+" t ON FALSE LIMIT 0")
		if err != nil {
			return staged{}, err
		}
		c.stages[shape] = to
	}
	first := to.used
	// MariaDB gives a column that takes NULL no default, if the table's had none.
	unset := slices.DeleteFunc(slices.Clone(columns), func(at int) bool { return slices.Contains(s.Columns, at) })
	into := insert + " INTO " + to.name + " (" + database.List(slices.Concat(s.Columns, unset), c.Given) + ", keydiff_n)"
	to.used += len(s.Rows)
	return staged{to.name + " s", fmt.Sprint("keydiff_n >= ", first), first}, c.insert(ctx, into, s, strings.Repeat(",NULL", len(unset)), first)
}

// join pairs staged rows with the table, starting from the side that has no index.
func (c *conn) join(rows staged, s database.Statement) string {
	tables := rows.from + " STRAIGHT_JOIN " + c.plan.Table + " t"
	if !s.Seeks {
		tables = c.plan.Table + " t STRAIGHT_JOIN " + rows.from
	}
	return tables + " ON " + rows.own + " AND " + c.plan.Where(c, s, c.Given)
}

func (c *conn) emptyStages(ctx context.Context) error {
	for _, s := range c.stages {
		if s.used == 0 {
			continue
		}
		if err := c.Exec(ctx, "TRUNCATE "+s.name); err != nil {
			return err
		}
		s.used = 0
	}
	return nil
}
