package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/writing"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func (c *conn) Begin(ctx context.Context, p *writing.Plan) error {
	c.plan = p
	statement := "BEGIN ISOLATION LEVEL READ COMMITTED; " + settings
	if p.Indexed { // the planner would read the whole table for a few thousand keys
		statement += "; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL enable_seqscan = off"
	}
	// The list advances on the commit's word, so the commit must be durable.
	return c.Exec(ctx, statement+fmt.Sprintf(`; SELECT pg_advisory_xact_lock(%d);
		SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'`, p.Lock))
}

func (c *conn) Check(ctx context.Context) error { return c.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE") }

func (c *conn) Commit(ctx context.Context) error {
	results, err := c.pg.Exec(ctx, "COMMIT").ReadAll()
	if err == nil && results[0].CommandTag.String() != "COMMIT" {
		return errors.New("the server rolled the batch back")
	}
	return err
}

func (c *conn) Insert(ctx context.Context, rows []row.Row) error {
	_, err := c.pg.CopyFrom(ctx, &copyText{rows: rows}, "COPY "+c.plan.Table+" ("+c.plan.Names(c)+") FROM STDIN")
	return detailed(err)
}

func (c *conn) Update(ctx context.Context, rows []row.Row, null []bool) (int64, error) {
	p := c.plan
	set := database.List(p.Rest, func(at int) string {
		return fmt.Sprintf("%s = s.c%d::%s", c.Quote(p.Columns[at].Name), at, p.Columns[at].Declared)
	})
	match := p.Match(c, null, func(_, at int) string { return c.equal(p.Columns[at], fmt.Sprint("s.c", at)) })
	return c.change(ctx, "UPDATE "+p.Table+" t SET "+set+" FROM "+unnest(len(p.Columns))+" WHERE "+match, rows)
}

func (c *conn) Delete(ctx context.Context, keys []row.Row, null []bool) error {
	_, err := c.change(ctx, "DELETE FROM "+c.plan.Table+" t USING "+unnest(len(null))+" WHERE "+c.matchKeys(null), keys)
	return err
}

func (c *conn) Count(ctx context.Context, keys []row.Row, null []bool) ([]int, error) {
	query := "SELECT s.n - 1, count(*) FROM " + unnest(len(null)) + " JOIN " + c.plan.Table + " t ON " + c.matchKeys(null) + " GROUP BY s.n"
	return writing.Tally(c.query(ctx, query, c.toArrays(keys)), len(keys))
}

func (c *conn) change(ctx context.Context, statement string, rows []row.Row) (int64, error) {
	tag, err := c.pg.ExecParams(ctx, statement, c.toArrays(rows), nil, []int16{1}, nil).Close()
	return tag.RowsAffected(), detailed(err)
}

func (c *conn) matchKeys(null []bool) string {
	return c.plan.Match(c, null, func(i, at int) string { return c.equal(c.plan.Columns[at], fmt.Sprint("s.c", i)) })
}

func (c *conn) Equal(column database.Column, text string) string {
	return c.equal(column, literal(text))
}

// equal compares first as the index does, and then byte for byte.
func (c *conn) equal(column database.Column, text string) string {
	name := "t." + c.Quote(column.Name)
	term := name + " = " + text + "::" + column.Declared
	if column.Opaque {
		name = "concat(" + name + ")" // unlike a cast, this spells it as it is read
	}
	if column.Kind() == value.Text {
		term += " AND " + name + `::text COLLATE "C" = ` + text
	}
	return term
}

// unnest makes table s of the arguments, which are the arrays of toArrays. It
// needs neither a temporary table nor the right to make one.
func unnest(width int) string {
	list := ""
	for i := range width {
		list += fmt.Sprintf("unnest($%d::text[]) c%d, ", i+1, i)
	}
	return "(SELECT " + list + "generate_subscripts($1, 1) n) s"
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
