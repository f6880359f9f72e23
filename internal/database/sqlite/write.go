package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/writing"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func (c *conn) Begin(ctx context.Context, p *writing.Plan) error {
	c.plan, c.kinds = p, c.kinds[:0]
	for _, column := range p.Columns {
		c.kinds = append(c.kinds, column.Kind())
	}
	// EXTRA also syncs the journal's removal, without which a commit may be undone.
	statement := "PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = on; PRAGMA cache_size = -32768; BEGIN IMMEDIATE"
	// Rows may refer to others of their batch, in any order. Check does the rest.
	statement += "; PRAGMA defer_foreign_keys = on"
	if !p.Indexed { // or every key would cost a pass over the table
		statement += "; " + c.index(p.Table, p.Columns, p.Key)
	}
	return c.Exec(ctx, statement)
}

func (c *conn) Check(context.Context) error {
	broken, _, err := c.db.Status(sqlite3.DBSTATUS_DEFERRED_FKS, false)
	if broken > 0 {
		return fmt.Errorf("a foreign key: %w", sqlite3.CONSTRAINT)
	}
	return err
}

func (c *conn) Commit(ctx context.Context) error { return c.Exec(ctx, "COMMIT") }

// Insert, like Update, overrides a table's ON CONFLICT REPLACE or IGNORE, which
// would lose a row without a word.
func (c *conn) Insert(ctx context.Context, rows []row.Row) error {
	marks := strings.Repeat(", ?", len(c.plan.Columns))[2:]
	return c.each(ctx, "INSERT OR ABORT INTO "+c.plan.Table+" ("+c.plan.Names(c)+") VALUES ("+marks+")", rows, nil, nil)
}

func (c *conn) Update(ctx context.Context, rows []row.Row, null []bool) (updated int64, err error) {
	p := c.plan
	set := database.List(p.Rest, func(at int) string { return fmt.Sprintf("%s = ?%d", c.Quote(p.Columns[at].Name), at+1) })
	match := p.Match(c, null, func(_, at int) string { return c.equal(p.Columns[at], fmt.Sprint("?", at+1)) })
	err = c.each(ctx, "UPDATE OR ABORT "+p.Table+" AS t SET "+set+" WHERE "+match, rows, nil, func(*sqlite3.Stmt) { updated += c.db.Changes() })
	return updated, err
}

func (c *conn) Delete(ctx context.Context, keys []row.Row, null []bool) error {
	return c.each(ctx, "DELETE"+c.fromKey(null), keys, c.plan.Key, nil)
}

func (c *conn) Count(ctx context.Context, keys []row.Row, null []bool) (counts []int, err error) {
	err = c.each(ctx, "SELECT count(*)"+c.fromKey(null), keys, c.plan.Key, func(s *sqlite3.Stmt) { counts = append(counts, s.ColumnInt(0)) })
	return counts, err
}

func (c *conn) fromKey(null []bool) string {
	return " FROM " + c.plan.Table + " AS t WHERE " + c.plan.Match(c, null, func(i, at int) string {
		return c.equal(c.plan.Columns[at], fmt.Sprint("?", i+1))
	})
}

func (c *conn) Equal(column database.Column, text string) string {
	if column.Kind() == value.Binary {
		return c.equal(column, "x"+literal(text[2:]))
	}
	return c.equal(column, literal(text))
}

// equal compares first as the index does, and then byte for byte.
func (c *conn) equal(column database.Column, text string) string {
	name := "t." + c.Quote(column.Name)
	switch {
	case column.Declared == "", strings.EqualFold(column.Declared, "ANY"): // it may hold 7 or '7'
		return fmt.Sprintf("%s IN (%s, CAST(%[2]s AS NUMERIC)) AND CAST(%[1]s AS TEXT) = %[2]s COLLATE BINARY", name, text)
	case column.Kind() == value.Text:
		return fmt.Sprintf("%s = %s AND %[1]s = %[2]s COLLATE BINARY", name, text)
	}
	return name + " = " + text
}

// each runs a statement for each row, and then calls done if it is set. The
// cells are those of the plan's columns at the positions, or with nil of all.
func (c *conn) each(ctx context.Context, sql string, rows []row.Row, positions []int, done func(*sqlite3.Stmt)) (err error) {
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
	// NULL key parts at the end have no parameter.
	parameters := statement.BindCount()
	for _, r := range rows {
		for i := range parameters {
			at := i
			if positions != nil {
				at = positions[i]
			}
			var cell []byte
			cell, r = r.Cut()
			if err := c.bind(statement, i+1, c.kinds[at], cell); err != nil {
				return err
			}
		}
		if statement.Step(); statement.Err() == nil && done != nil {
			done(statement)
		}
		if err := cmp.Or(statement.Err(), statement.Reset()); err != nil {
			return err
		}
	}
	return nil
}

// bind parses numbers itself, since SQLite's own reading of a float may be off
// in the last place.
func (c *conn) bind(s *sqlite3.Stmt, parameter int, kind value.Kind, cell []byte) error {
	switch {
	case cell == nil:
		return s.BindNull(parameter)
	case kind == value.Text:
		return s.BindRawText(parameter, cell)
	case kind == value.Binary:
		if c.raw, _ = value.ParseBinary(c.raw[:0], cell); len(c.raw) == 0 {
			return s.BindZeroBlob(parameter, 0)
		}
		return s.BindBlob(parameter, c.raw)
	case kind != value.Float && bytes.IndexByte(cell, '.') < 0:
		if n, err := strconv.ParseInt(string(cell), 10, 64); err == nil {
			return s.BindInt64(parameter, n)
		}
	}
	v, err := strconv.ParseFloat(string(cell), 64)
	if err != nil {
		return errors.Join(err, sqlite3.MISMATCH)
	}
	return s.BindFloat(parameter, v)
}
