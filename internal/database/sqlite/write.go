package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func (c *conn) Begin(ctx context.Context, p *database.Plan) error {
	c.plan, c.kinds = p, c.kinds[:0]
	for _, column := range p.Columns {
		c.kinds = append(c.kinds, column.Kind())
	}
	if p.ReadOnly {
		return c.Exec(ctx, "BEGIN")
	}
	// EXTRA also syncs the journal's removal, without which a commit may be undone.
	statement := "PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = on; PRAGMA cache_size = -32768; BEGIN IMMEDIATE"
	// Rows may refer to others of their batch, in any order. Check does the rest.
	statement += "; PRAGMA defer_foreign_keys = on" + c.table.guards
	if !p.Indexed && c.table.indexable { // or every key would cost a pass over the table
		statement += "; " + c.index(p.Table, p.Columns, p.Key)
	}
	err := c.Exec(ctx, statement)
	c.writing = err == nil
	return err
}

func (c *conn) Check(context.Context) error {
	broken, _, err := c.db.Status(sqlite3.DBSTATUS_DEFERRED_FKS, false)
	if broken > 0 {
		return fmt.Errorf("it would break a foreign key to or from %s: %w", cmp.Or(strings.Join(c.table.related, " or "), "a trigger's table"), sqlite3.CONSTRAINT)
	}
	return err
}

func (c *conn) Commit(ctx context.Context) error {
	defer func() { c.writing = false }()
	return c.Exec(ctx, "COMMIT")
}

func (*conn) Given(at int) string { return fmt.Sprint("?", at+1) }

// Holds compares first as the index does, and then byte for byte.
func (*conn) Holds(column database.Column, sql, text string) string {
	switch {
	case column.Kind() == value.Binary:
		return sql + " = x" + literal(text[2:])
	case column.Untyped: // it may hold 7 or '7'
		return fmt.Sprintf("%s IN (%s, CAST(%[2]s AS NUMERIC)) AND CAST(%[1]s AS TEXT) = %[2]s COLLATE BINARY", sql, literal(text))
	}
	return fmt.Sprintf("%s = %s AND %[1]s = %[2]s COLLATE BINARY", sql, literal(text))
}

func (c *conn) Select(ctx context.Context, s database.Statement, each func(int, [][]byte)) error {
	p := c.plan
	return c.run(ctx, "SELECT "+cmp.Or(p.Names(c, s.List), "1")+" FROM "+p.Table+" AS t WHERE "+p.Where(c, s, c.Given), s, each)
}

// Cast passes cells through a temporary column of the same affinity.
func (c *conn) Cast(ctx context.Context, at int, rows []row.Row, _ bool, each func(int, [][]byte)) error {
	name := fmt.Sprint("keydiff_cast_", at)
	if err := c.Exec(ctx, "CREATE TEMP TABLE IF NOT EXISTS "+name+" AS SELECT "+c.plan.SQL(c, at)+" AS cell FROM "+c.plan.Table+" LIMIT 0"); err != nil {
		return err
	}
	s := database.Statement{Columns: []int{at}, Rows: rows, List: []int{at}}
	return c.run(ctx, "REPLACE INTO "+name+" (rowid, cell) VALUES (1, "+c.Given(at)+") RETURNING cell", s, each)
}

func (c *conn) Insert(ctx context.Context, s database.Statement, _ func([][]byte)) error {
	return c.run(ctx, "INSERT INTO "+c.plan.Table+" ("+c.plan.Names(c, s.Columns)+") VALUES ("+database.List(s.Columns, c.Given)+")", s, nil)
}

func (c *conn) Update(ctx context.Context, s database.Statement, each func(int, [][]byte)) error {
	return c.change(ctx, "UPDATE "+c.plan.Table+" SET "+c.plan.Assignments(c, s, c.Given), s, each)
}

func (c *conn) Delete(ctx context.Context, s database.Statement, each func(int, [][]byte)) error {
	return c.change(ctx, "DELETE FROM "+c.plan.Table, s, each)
}

func (c *conn) change(ctx context.Context, start string, s database.Statement, each func(int, [][]byte)) error {
	sql := start + " WHERE " + c.plan.Where(c, s, c.Given)
	if c.table.returns {
		sql += " RETURNING " + cmp.Or(c.plan.Names(c, s.List), "1")
	}
	return c.run(ctx, sql, s, each)
}

// run runs sql for each of a statement's rows, and passes each what it returns.
func (c *conn) run(ctx context.Context, sql string, s database.Statement, each func(int, [][]byte)) (err error) {
	statement := c.prepared[sql]
	if statement == nil {
		if statement, err = c.prepare(ctx, sql); err != nil {
			return err
		}
		if c.prepared == nil {
			c.prepared = map[string]*sqlite3.Stmt{}
		}
		c.prepared[sql] = statement
	}
	kinds := make([]value.Kind, len(s.List))
	for i, at := range s.List {
		kinds[i] = c.kinds[at]
	}
	result, parameters := newRows(statement, kinds, true), statement.BindCount()
	for n, r := range s.Rows {
		for _, at := range s.Columns {
			var cell []byte
			cell, r = r.Cut()
			if at >= parameters { // a NULL that is matched with IS NULL has none
				continue
			}
			if err := c.bind(statement, at+1, c.kinds[at], cell); err != nil {
				return err
			}
		}
		cells, err := result.Next()
		for ; err == nil; cells, err = result.Next() {
			each(n, cells)
		}
		if reset := statement.Reset(); !errors.Is(err, io.EOF) || reset != nil {
			return cmp.Or(reset, err)
		}
	}
	return nil
}

// bind parses numbers itself, since SQLite's own reading of a float may be off
// in the last place.
func (c *conn) bind(s *sqlite3.Stmt, parameter int, kind value.Kind, cell []byte) error {
	class, form := database.CutClass(cell)
	usual := class == database.Usual
	switch {
	case cell == nil:
		return s.BindNull(parameter)
	case class == database.String, usual && kind == value.Text:
		return s.BindRawText(parameter, form)
	case class == database.Blob, usual && kind == value.Binary:
		c.raw, _ = value.ParseBinary(c.raw[:0], form)
		if len(c.raw) == 0 {
			return s.BindZeroBlob(parameter, 0)
		}
		return s.BindBlob(parameter, c.raw)
	case (class == database.Integer || usual && kind != value.Float) && bytes.IndexByte(form, '.') < 0:
		if n, err := strconv.ParseInt(string(form), 10, 64); err == nil {
			return s.BindInt64(parameter, n)
		}
	}
	v, err := strconv.ParseFloat(string(form), 64)
	if err != nil {
		return s.BindRawText(parameter, form)
	}
	return s.BindFloat(parameter, v)
}
