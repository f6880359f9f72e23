package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/writing"
	"github.com/keydiff/keydiff/internal/row"
	"github.com/keydiff/keydiff/internal/value"
)

func (c *conn) Begin(ctx context.Context, p *writing.Plan) error {
	c.plan = p
	// The lock is the connection's, and is held until it closes.
	if !c.staging {
		got, err := database.One(ctx, c, fmt.Sprintf("SELECT get_lock(md5(concat(database(), ' keydiff %d')), 60)", p.Lock))
		if err != nil {
			return err
		} else if got != "1" {
			return &mysql.MySQLError{Number: 1205, Message: "another keydiff is writing this table"}
		}
		if err := c.Exec(ctx, c.createStage()); err != nil {
			return err
		}
		c.staging = true
	}
	return c.Exec(ctx, "START TRANSACTION")
}

// createStage spells the temporary table that holds rows or keys for a join. Its
// columns have the table's types and collations, and may all be NULL.
func (c *conn) createStage() string {
	p := c.plan
	var list []string
	for at, column := range p.Columns {
		name := "t." + c.Quote(column.Name)
		if column.Opaque {
			name = "CAST(" + name + " AS CHAR(700))"
		}
		list = append(list, fmt.Sprintf("%s AS c%d", name, at))
	}
	index := ""
	if !p.Indexed { // so that one pass over the table is enough
		index = "(INDEX (" + database.List(p.Key, func(at int) string {
			column := p.Columns[at]
			long := strings.HasSuffix(column.Declared, "text") || strings.HasSuffix(column.Declared, "blob") || column.Length > 255
			return indexPart(fmt.Sprint("c", at), long, len(p.Key))
		}) + ")) "
	}
	return "CREATE TEMPORARY TABLE keydiff_stage " + index + "ENGINE = InnoDB SELECT 1000000000 AS n, " + strings.Join(list, ", ") +
		" FROM (SELECT 1) one LEFT JOIN " + p.Table + " t ON false LIMIT 0"
}

// Check has nothing to do, as no constraint is deferred.
func (*conn) Check(context.Context) error { return nil }

func (c *conn) Commit(ctx context.Context) error { return c.Exec(ctx, "COMMIT") }

func (c *conn) Insert(ctx context.Context, rows []row.Row) error {
	return c.insert(ctx, c.plan.Table+" ("+c.plan.Names(c)+")", c.plan.Columns, rows, false)
}

func (c *conn) Update(ctx context.Context, rows []row.Row, null []bool) (int64, error) {
	all := make([]int, len(c.plan.Columns))
	for i := range all {
		all[i] = i
	}
	if err := c.stage(ctx, all, rows); err != nil {
		return 0, err
	}
	set := database.List(c.plan.Rest, func(at int) string { return fmt.Sprintf("t.%s = s.c%d", c.Quote(c.plan.Columns[at].Name), at) })
	return c.exec(ctx, "UPDATE "+c.join(null)+" SET "+set)
}

func (c *conn) Delete(ctx context.Context, keys []row.Row, null []bool) error {
	if err := c.stage(ctx, c.plan.Key, keys); err != nil {
		return err
	}
	return c.Exec(ctx, "DELETE t FROM "+c.join(null))
}

func (c *conn) Count(ctx context.Context, keys []row.Row, null []bool) ([]int, error) {
	if err := c.stage(ctx, c.plan.Key, keys); err != nil {
		return nil, err
	}
	rows, err := c.Query(ctx, "SELECT s.n, count(*) FROM "+c.join(null)+" GROUP BY s.n")
	if err != nil {
		return nil, err
	}
	return writing.Tally(rows, len(keys))
}

// join pairs the stage's keys with the table's, starting from the side that has
// no index.
func (c *conn) join(null []bool) string {
	p := c.plan
	tables := "keydiff_stage s STRAIGHT_JOIN " + p.Table + " t"
	if !p.Indexed {
		tables = p.Table + " t STRAIGHT_JOIN keydiff_stage s"
	}
	return tables + " ON " + p.Match(c, null, func(_, at int) string { return c.equal(p.Columns[at], fmt.Sprint("s.c", at)) })
}

func (c *conn) Equal(column database.Column, text string) string {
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

// stage replaces the stage's rows with these, which have the plan's columns at
// the positions.
func (c *conn) stage(ctx context.Context, positions []int, rows []row.Row) error {
	if err := c.Exec(ctx, "DELETE FROM keydiff_stage"); err != nil {
		return err
	}
	columns := make([]database.Column, len(positions))
	for i, at := range positions {
		columns[i] = c.plan.Columns[at]
	}
	err := c.insert(ctx, "keydiff_stage ("+database.List(positions, func(at int) string { return fmt.Sprint("c", at) })+", n)", columns, rows, true)
	if failure, ok := errors.AsType[*mysql.MySQLError](err); ok { // it names the stage's column
		failure.Message = strings.ReplaceAll(failure.Message, "`keydiff_stage`", c.plan.Table)
		var names []string
		for at, column := range c.plan.Columns {
			names = append(names, fmt.Sprintf("'c%d'", at), "'"+column.Name+"'", fmt.Sprintf("`c%d`", at), c.Quote(column.Name))
		}
		failure.Message = strings.NewReplacer(names...).Replace(failure.Message)
	}
	return err
}
