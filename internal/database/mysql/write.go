package mysql

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// Begin takes the plan's lock once, and holds it until the connection closes.
func (c *conn) Begin(ctx context.Context, p *database.Plan) error {
	c.plan = p
	if c.stages == nil {
		// Each statement must see what others have committed, as its writes do.
		for _, statement := range []string{writeSettings, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"} {
			if err := c.Exec(ctx, statement); err != nil {
				return err
			}
		}
		c.stages = map[string]*stage{}
	}
	if p.Lock != 0 && !c.locked {
		if err := c.lock(ctx, fmt.Sprint(p.Lock)); err != nil {
			return err
		}
	}
	if err := c.emptyStages(ctx); err != nil {
		return err
	}
	return c.Exec(ctx, "START TRANSACTION")
}

// Check has nothing to do, as no constraint is deferred.
func (*conn) Check(context.Context) error { return nil }

func (c *conn) Commit(ctx context.Context) error { return c.Exec(ctx, "COMMIT") }

func (c *conn) Select(ctx context.Context, s database.Statement, each func(int, [][]byte)) error {
	join, first, err := c.join(ctx, s)
	if err != nil {
		return err
	}
	query := "SELECT s.keydiff_n"
	if len(s.List) > 0 {
		query += ", " + c.plan.Names(c, s.List)
	}
	query += " FROM " + join
	if s.Lock {
		query += " FOR UPDATE"
	}
	return c.each(ctx, query, first, each)
}

func (c *conn) Cast(ctx context.Context, at int, given []row.Row, limits bool, each func(int, [][]byte)) error {
	insert := "INSERT"
	if limits { // so that one statement shows all that would not fit
		insert += " IGNORE"
	}
	rows, err := c.stage(ctx, insert, database.Statement{Columns: []int{at}, Rows: given})
	if err != nil {
		return err
	}
	return c.each(ctx, "SELECT keydiff_n, "+c.Given(at)+" FROM "+rows.name+" s WHERE "+rows.own("s"), rows.first, each)
}

func (c *conn) each(ctx context.Context, query string, first int, each func(int, [][]byte)) error {
	rows, err := c.Query(ctx, query)
	if err != nil {
		return err
	}
	return database.EachNumbered(rows, first, each)
}

func (c *conn) Insert(ctx context.Context, s database.Statement, _ func([][]byte)) error {
	return c.insert(ctx, "INSERT INTO "+c.plan.Table+" ("+c.plan.Names(c, s.Columns)+")", s, "", -1)
}

func (c *conn) Update(ctx context.Context, s database.Statement, _ func(int, [][]byte)) error {
	if s.One {
		return c.singly(ctx, s, func(given func(int) string) string {
			return "UPDATE " + c.plan.Table + " SET " + c.plan.Assignments(c, s, given)
		})
	}
	join, _, err := c.join(ctx, s)
	if err != nil {
		return err
	}
	return c.Exec(ctx, "UPDATE "+join+" SET "+c.plan.Assignments(c, s, c.Given))
}

func (c *conn) Delete(ctx context.Context, s database.Statement, _ func(int, [][]byte)) error {
	if s.One {
		return c.singly(ctx, s, func(func(int) string) string { return "DELETE FROM " + c.plan.Table })
	}
	join, _, err := c.join(ctx, s)
	if err != nil {
		return err
	}
	return c.Exec(ctx, "DELETE t FROM "+join)
}

// singly runs a statement for each row, since a join takes no LIMIT.
func (c *conn) singly(ctx context.Context, s database.Statement, start func(given func(at int) string) string) error {
	for _, r := range s.Rows {
		cells := r.Cells(nil)
		given := func(at int) string { return valueOf(c.plan.Columns[at], cells[slices.Index(s.Columns, at)]) }
		if err := c.Exec(ctx, start(given)+" WHERE "+c.plan.Where(c, s, given)+" LIMIT 1"); err != nil {
			return err
		}
	}
	return nil
}

func valueOf(column database.Column, cell []byte) string {
	text := string(appendValue(nil, column.Kind(), cell))
	if database.Is(column.Field, arrow.FLOAT32) {
		return "CAST(" + text + " AS FLOAT)"
	}
	return text
}

// Holds compares first as the index does, and then byte for byte.
func (*conn) Holds(column database.Column, sql, text string) string {
	if kind := column.Kind(); kind != value.Text && kind != value.JSON {
		return sql + " = " + valueOf(column, []byte(text))
	}
	return fmt.Sprintf("%s = %s AND CAST(CONVERT(%[1]s USING utf8mb4) AS BINARY) = CAST(%[2]s AS BINARY)", sql, literal(text))
}
