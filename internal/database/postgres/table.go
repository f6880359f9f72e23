package postgres

import (
	"context"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/writing"
	"github.com/keydiff/keydiff/internal/feed"
)

func (c *conn) Describe(ctx context.Context, query string) ([]database.Column, error) {
	columns, _, err := c.describe(ctx, query)
	return columns, err
}

func (c *conn) describe(ctx context.Context, query string) ([]database.Column, []pgconn.FieldDescription, error) {
	statement, err := c.pg.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, nil, err
	}
	columns := make([]database.Column, len(statement.Fields))
	for i, f := range statement.Fields {
		columns[i] = columnOf(f)
	}
	return columns, statement.Fields, nil
}

func (c *conn) Inspect(ctx context.Context, table string) (*writing.Table, error) {
	oid, err := database.One(ctx, c, "SELECT to_regclass("+literal(table)+")::oid")
	if oid == "" {
		return nil, err
	}
	columns, fields, err := c.describe(ctx, "SELECT * FROM "+table)
	if err != nil {
		return nil, err
	}
	// Declared has no length, as a cast to one would cut text without a word.
	types := database.List(fields, func(f pgconn.FieldDescription) string { return strconv.Itoa(int(f.DataTypeOID)) })
	attributes, err := database.All(ctx, c, `SELECT format_type(('{`+types+`}'::oid[])[row_number() OVER (ORDER BY attnum)], -1),
			attnotnull, atthasdef OR attidentity <> '' OR typdefault IS NOT NULL, attgenerated <> '',
			EXISTS (SELECT FROM pg_trigger WHERE tgrelid = attrelid AND tgtype & 3 = 3)
		FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
		WHERE attrelid = `+oid+` AND attnum > 0 AND NOT attisdropped ORDER BY attnum`)
	if err != nil {
		return nil, err
	}
	if len(attributes) != len(columns) {
		return nil, feed.ErrChanged
	}
	for i, a := range attributes {
		column := &columns[i]
		column.Declared, column.NotNull, column.Generated = a[0], a[1] == "t", a[3] == "t"
		column.HasDefault = a[2] == "t" || a[4] == "t" // a BEFORE trigger may fill it
	}
	indexes, err := database.All(ctx, c, `SELECT indexrelid, indisunique::int, attname
		FROM pg_index CROSS JOIN unnest(indkey) WITH ORDINALITY k(number, place)
		LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
		WHERE indrelid = `+oid+` AND indisvalid AND indpred IS NULL AND place <= indnkeyatts
			AND (SELECT amname IN ('btree', 'hash') FROM pg_class JOIN pg_am ON pg_am.oid = relam WHERE pg_class.oid = indexrelid)
		ORDER BY indexrelid, place`)
	return &writing.Table{Columns: columns, Indexes: writing.IndexesOf(indexes)}, err
}

func (c *conn) Create(ctx context.Context, table string, columns []database.Column, key []int) error {
	for _, column := range columns {
		if len(column.Name) > longestName {
			return fmt.Errorf("the column name %q is longer than PostgreSQL's %d bytes; shorten it with --rename", column.Name, longestName)
		}
	}
	return c.Exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s); CREATE INDEX ON %[1]s (%[3]s)", table,
		database.List(columns, func(column database.Column) string { return c.Quote(column.Name) + " " + declare(column.Field) }),
		database.List(key, func(at int) string { return c.Quote(columns[at].Name) })))
}
