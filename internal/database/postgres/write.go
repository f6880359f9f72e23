package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func (c *conn) Begin(ctx context.Context, p *database.Plan) error {
	c.plan = p
	// The list advances on the commit's word, so the commit must be durable.
	more := "SET CONSTRAINTS ALL DEFERRED; SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'"
	if p.Indexed && !p.ReadOnly { // the planner would read the whole table, or a whole scope, for a few thousand keys
		more += "; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off"
	}
	if err := c.begin(ctx, "READ COMMITTED", more); err != nil || p.Lock == 0 {
		return err
	}
	return c.Exec(ctx, fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", p.Lock))
}

func (c *conn) Check(ctx context.Context) error {
	if !c.table.deferred {
		return nil
	}
	return detailed(c.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED"))
}

func (c *conn) Commit(ctx context.Context) error {
	results, err := c.pg.Exec(ctx, "COMMIT").ReadAll()
	if err == nil && results[0].CommandTag.String() != "COMMIT" {
		return errors.New("the server rolled the batch back")
	}
	return err
}

func (c *conn) Given(at int) string {
	return fmt.Sprintf("keydiff_%d::%s", at, c.plan.Columns[at].Declared)
}

// Holds compares first as the index does, and then byte for byte.
func (*conn) Holds(column database.Column, sql, text string) string {
	term := sql + " = " + literal(text) + "::" + column.Declared
	if !column.Padded {
		sql = "concat(" + sql + ")" // unlike a cast, this spells it as it is read
	}
	if column.Kind() == value.Text {
		term += " AND " + sql + `::text COLLATE "C" = ` + literal(text)
	}
	return term
}

func (c *conn) Select(ctx context.Context, s database.Statement, each func(int, [][]byte)) error {
	query := "SELECT " + c.numbered(s) + " FROM " + unnest(s.Columns) + ", " + c.plan.Table + " t WHERE " + c.plan.Where(c, s, c.Given)
	if s.Lock && !c.table.view {
		query += " FOR UPDATE OF t"
	}
	return database.EachNumbered(c.query(ctx, query, c.toArrays(s.Rows)), 1, each)
}

func (c *conn) Cast(ctx context.Context, at int, rows []row.Row, limits bool, each func(int, [][]byte)) error {
	cast := c.Given(at)
	if limits {
		cast += "::" + c.plan.Columns[at].Limited
	}
	return database.EachNumbered(c.query(ctx, "SELECT keydiff_n, "+cast+" FROM "+unnest([]int{at}), c.toArrays(rows)), 1, each)
}

func (c *conn) Insert(ctx context.Context, s database.Statement, each func([][]byte)) error {
	into := c.plan.Table + " (" + c.plan.Names(c, s.Columns) + ")"
	if !c.table.copies {
		return c.change(ctx, "INSERT INTO "+into+" OVERRIDING SYSTEM VALUE SELECT "+database.List(s.Columns, c.Given)+" FROM "+unnest(s.Columns), s.Rows)
	}
	const many = 100
	lastPage := ""
	if c.table.appends && len(s.Rows) >= many {
		var err error
		if lastPage, err = database.One(ctx, c, "SELECT greatest(pg_relation_size("+literal(c.plan.Table)+") / current_setting('block_size')::int - 1, 0)"); err != nil {
			return err
		}
	}
	if _, err := c.pg.CopyFrom(ctx, &copyText{rows: s.Rows}, "COPY "+into+" FROM STDIN"); err != nil || lastPage == "" {
		return detailed(err)
	}
	newest := c.query(ctx, "SELECT "+c.plan.Names(c, s.List)+" FROM "+c.plan.Table+" WHERE ctid >= '("+lastPage+",0)'", nil)
	return database.Each(newest, func(cells [][]byte) error {
		each(cells)
		return nil
	})
}

func (c *conn) Update(ctx context.Context, s database.Statement, each func(int, [][]byte)) error {
	return c.changeMatches(ctx, "UPDATE "+c.plan.Table+" t SET "+c.plan.Assignments(c, s, c.Given)+" FROM ", s, each)
}

func (c *conn) Delete(ctx context.Context, s database.Statement, each func(int, [][]byte)) error {
	return c.changeMatches(ctx, "DELETE FROM "+c.plan.Table+" t USING ", s, each)
}

func (c *conn) changeMatches(ctx context.Context, start string, s database.Statement, each func(int, [][]byte)) error {
	statement := start + unnest(s.Columns) + " WHERE " + c.plan.Where(c, s, c.Given)
	if !c.table.returns {
		return c.change(ctx, statement, s.Rows)
	}
	return detailed(database.EachNumbered(c.query(ctx, statement+" RETURNING "+c.numbered(s), c.toArrays(s.Rows)), 1, each))
}

// numbered lists a given row's number, and then the statement's List.
func (c *conn) numbered(s database.Statement) string {
	if len(s.List) == 0 {
		return "keydiff_n"
	}
	return "keydiff_n, " + c.plan.Names(c, s.List)
}

func (c *conn) change(ctx context.Context, statement string, rows []row.Row) error {
	_, err := c.pg.ExecParams(ctx, statement, c.toArrays(rows), nil, []int16{1}, nil).Close()
	return detailed(err)
}

// Advance implements database.Sequencer. A role that may only draw numbers draws
// them, up to a point, and one that may not leaves the sequence alone.
func (c *conn) Advance(ctx context.Context, sequence string, least, greatest int64) error {
	const mostDrawn = 10_000_000
	name := literal(sequence)
	all, err := database.All(ctx, c, fmt.Sprintf(`SELECT has_sequence_privilege(seqrelid, 'update') AND has_sequence_privilege(seqrelid, 'select'),
			has_sequence_privilege(seqrelid, 'usage, update'), seqincrement,
			CASE WHEN seqincrement > 0 THEN least(%d, seqmax) ELSE greatest(%d, seqmin) END
		FROM pg_sequence WHERE seqrelid = %s::regclass`, greatest, least, name))
	if err != nil {
		return err
	}
	maySet, mayDraw, step, goal := all[0][0] == "t", all[0][1] == "t", all[0][2], all[0][3]
	switch {
	case maySet:
		return c.Exec(ctx, fmt.Sprintf("SELECT setval(%s, %s) FROM %s WHERE (%[2]s::numeric - last_value) * %[4]s >= 0", name, goal, sequence, step))
	case mayDraw:
		return c.Exec(ctx, fmt.Sprintf("SELECT count(nextval(%s)) FROM generate_series(1, least(floor((%s::numeric - nextval(%[1]s)) / %[3]s), %d))", name, goal, step, mostDrawn))
	}
	return nil
}

// unnest makes a table of the arguments, which are the arrays of toArrays. It
// needs neither a temporary table nor the right to make one.
func unnest(columns []int) string {
	var list strings.Builder
	for i, at := range columns {
		fmt.Fprintf(&list, "unnest($%d::text[]) keydiff_%d, ", i+1, at)
	}
	return "(SELECT " + list.String() + "generate_subscripts($1, 1) keydiff_n) s"
}

// toArrays returns a binary text[] for each column of rows.
func (c *conn) toArrays(rows []row.Row) [][]byte {
	width := rows[0].Width()
	c.arrays = slices.Grow(c.arrays[:0], width)[:width]
	for i := range c.arrays {
		c.arrays[i] = c.arrays[i][:0]
		// Dimensions, whether NULLs may occur, the type, the length, the first index.
		for _, word := range [...]int{1, 1, oidText, len(rows), 1} {
			c.arrays[i] = binary.BigEndian.AppendUint32(c.arrays[i], uint32(word))
		}
	}
	for _, r := range rows {
		for i := range c.arrays {
			var cell []byte
			cell, r = r.Cut()
			size := int32(len(cell))
			if cell == nil {
				size = -1
			}
			c.arrays[i] = append(binary.BigEndian.AppendUint32(c.arrays[i], uint32(size)), cell...)
		}
	}
	return c.arrays
}
