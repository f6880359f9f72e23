package mysql

import (
	"context"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/writing"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// Begin takes the lock once, and holds it until the connection closes.
func (c *conn) Begin(ctx context.Context, p *writing.Plan) error {
	if c.plan == nil {
		got, err := database.One(ctx, c, fmt.Sprintf("SELECT get_lock(md5(concat(database(), ' keydiff %d')), 60)", p.Lock))
		if err != nil {
			return err
		} else if got != "1" {
			return &mysql.MySQLError{Number: 1205, Message: "another keydiff is writing this table"}
		}
		if err := c.Exec(ctx, writeSettings); err != nil {
			return err
		}
		c.plan = p
		all := make([]int, len(p.Columns))
		for i := range all {
			all[i] = i
		}
		if c.keys, err = c.newStage(ctx, "keydiff_keys", p.Key); err != nil {
			return err
		}
		if c.rows, err = c.newStage(ctx, "keydiff_rows", all); err != nil {
			return err
		}
	}
	return c.Exec(ctx, "START TRANSACTION")
}

// Check has nothing to do, as no constraint is deferred.
func (*conn) Check(context.Context) error { return nil }

func (c *conn) Commit(ctx context.Context) error { return c.Exec(ctx, "COMMIT") }

func (c *conn) Insert(ctx context.Context, rows []row.Row) error {
	return c.insert(ctx, c.plan.Table+" ("+c.plan.Names(c)+")", c.plan.Columns, rows, false)
}

func (c *conn) Update(ctx context.Context, rows []row.Row, null []bool) (int64, error) {
	if err := c.rows.fill(ctx, rows); err != nil {
		return 0, err
	}
	set := database.List(c.plan.Rest, func(at int) string { return fmt.Sprintf("t.%s = s.%[1]s", c.Quote(c.plan.Columns[at].Name)) })
	return c.exec(ctx, "UPDATE "+c.rows.join(null)+" SET "+set)
}

func (c *conn) Delete(ctx context.Context, keys []row.Row, null []bool) error {
	if err := c.keys.fill(ctx, keys); err != nil {
		return err
	}
	return c.Exec(ctx, "DELETE t FROM "+c.keys.join(null))
}

func (c *conn) Count(ctx context.Context, keys []row.Row, null []bool) ([]int, error) {
	if err := c.keys.fill(ctx, keys); err != nil {
		return nil, err
	}
	rows, err := c.Query(ctx, "SELECT s."+position+", count(*) FROM "+c.keys.join(null)+" GROUP BY s."+position)
	if err != nil {
		return nil, err
	}
	return writing.Tally(rows, len(keys))
}

func (c *conn) Equal(column database.Column, text string) string {
	if kind := column.Kind(); kind == value.Text || kind == value.JSON {
		return c.equal(column, literal(text))
	}
	return c.equal(column, string(appendValue(nil, column.Kind(), []byte(text))))
}

// equal compares first as the index does, and then byte for byte.
func (c *conn) equal(column database.Column, other string) string {
	name := "t." + c.Quote(column.Name)
	if column.Kind() != value.Text {
		return name + " = " + other
	}
	return fmt.Sprintf("%s = %s AND CAST(CONVERT(%[1]s USING utf8mb4) AS BINARY) = CAST(CONVERT(%[2]s USING utf8mb4) AS BINARY)", name, other)
}
