package mysql

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/writing"
)

const (
	errRowSize     = 1118
	errNoSuchTable = 1146
)

func (c *conn) Inspect(ctx context.Context, table string) (*writing.Table, error) {
	if _, err := c.Columns(ctx, "SELECT 1 FROM "+table+" LIMIT 0"); err != nil {
		if errors.Is(err, &mysql.MySQLError{Number: errNoSuchTable}) {
			return nil, nil
		}
		return nil, err
	}
	where := " WHERE table_schema = database() AND table_name = " + literal(database.Disclose(table))
	unsafe, err := database.One(ctx, c, "SELECT engine FROM information_schema.tables JOIN information_schema.engines USING (engine)"+where+" AND transactions <> 'YES'")
	if err != nil {
		return nil, err
	} else if unsafe != "" {
		return nil, fmt.Errorf("the table's engine, %s, cannot undo a failed batch; convert it with ALTER TABLE … ENGINE = InnoDB", unsafe)
	}
	attributes, err := database.All(ctx, c, `SELECT column_name, column_type, data_type, coalesce(character_maximum_length, -1),
			coalesce(numeric_scale, datetime_precision, -1), is_nullable = 'NO', column_default IS NOT NULL OR extra LIKE '%auto_increment%'
				OR EXISTS (SELECT 1 FROM information_schema.triggers WHERE event_object_schema = table_schema AND event_object_table = table_name),
			coalesce(generation_expression, '') <> ''
		FROM information_schema.columns`+where+` ORDER BY ordinal_position`)
	if err != nil {
		return nil, err
	}
	columns, err := c.Columns(ctx, "SELECT "+database.List(attributes, func(a []string) string { return c.Quote(a[0]) })+" FROM "+table+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	for i, a := range attributes {
		column := &columns[i]
		column.Declared, column.NotNull, column.HasDefault, column.Generated = a[1], a[5] == "1", a[6] == "1", a[7] == "1"
		length, _ := strconv.Atoi(a[3])
		scale, _ := strconv.Atoi(a[4])
		limit(column, a[2], length, scale)
	}
	indexes, err := database.All(ctx, c, "SELECT index_name, non_unique = 0, column_name FROM information_schema.statistics"+where+
		" AND index_type = 'BTREE' ORDER BY index_name, seq_in_index")
	return &writing.Table{Columns: columns, Indexes: writing.IndexesOf(indexes)}, err
}

func (c *conn) Create(ctx context.Context, table string, columns []database.Column, key []int) error {
	list := database.List(columns, func(column database.Column) string {
		declared, _ := declare(column.Field)
		return c.Quote(column.Name) + " " + declared
	})
	index := database.List(key, func(at int) string {
		_, long := declare(columns[at].Field)
		return indexPart(c.Quote(columns[at].Name), long, len(key))
	})
	return c.create(ctx, "CREATE TABLE "+table+" ("+list+", INDEX ("+index+")) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARSET = utf8mb4 COLLATE = utf8mb4_bin")
}

// create runs a CREATE TABLE. InnoDB refuses some 200 text columns because their
// values might not fit a page; told to go on, it refuses only rows that do not.
func (c *conn) create(ctx context.Context, statement string) error {
	err := c.Exec(ctx, statement)
	if errors.Is(err, &mysql.MySQLError{Number: errRowSize}) && c.Exec(ctx, "SET innodb_strict_mode = off") == nil {
		return c.Exec(ctx, statement)
	}
	return err
}

// indexPart gives a long column its share of the 768 characters that an index
// can hold.
func indexPart(name string, long bool, parts int) string {
	if long {
		return fmt.Sprintf("%s(%d)", name, min(255, 750/parts))
	}
	return name
}
