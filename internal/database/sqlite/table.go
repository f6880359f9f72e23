package sqlite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/writing"
	"github.com/keydiff/keydiff/internal/value"
)

// columnOf follows SQLite's rules for a declared type's affinity, in their
// order. Dates and times are text, which is how SQLite keeps them.
func columnOf(name, declared string) database.Column {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToUpper(declared), word) })
	}
	c := database.Text(name)
	switch {
	case has("INT"):
		c.Type, c.Adapt = arrow.PrimitiveTypes.Int64, asInteger
	case has("CHAR", "CLOB", "TEXT"), declared == "":
	case has("BLOB"):
		c.Type = arrow.BinaryTypes.Binary
	case has("REAL", "FLOA", "DOUB"): //nolint:misspell // SQLite looks for just these letters
		c.Type, c.Adapt, c.UnsignedZero = arrow.PrimitiveTypes.Float64, asReal, true
	case has("BOOL"):
		c.Type, c.Bit = arrow.FixedWidthTypes.Boolean, true
	case has("DEC", "NUM"):
		c = database.Marked(name, value.Decimal)
		c.Adapt = asNumeric
	default:
		c.Adapt = asNumericText
	}
	c.Declared = declared
	return c
}

func asInteger(form []byte) ([]byte, error) {
	if len(form) > 18 {
		if _, err := strconv.ParseInt(string(form), 10, 64); err != nil {
			return nil, writing.ErrRounded
		}
	}
	return form, nil
}

func asReal(form []byte) ([]byte, error) {
	if string(form) == "NaN" {
		return nil, errors.New("would become NULL")
	}
	return form, nil
}

// asNumeric takes the decimals that an integer or a float gives back.
func asNumeric(form []byte) ([]byte, error) {
	if bytes.ContainsRune(form, '.') {
		form = bytes.TrimSuffix(bytes.TrimRight(form, "0"), []byte{'.'})
	}
	if _, err := strconv.ParseInt(string(form), 10, 64); err == nil {
		return form, nil
	}
	if v, _ := strconv.ParseFloat(string(form), 64); strconv.FormatFloat(v, 'f', -1, 64) != string(form) {
		return nil, writing.ErrRounded
	}
	return asReal(form)
}

// asNumericText refuses text that the column would take for a number, and give
// back in another spelling.
func asNumericText(text []byte) ([]byte, error) {
	if len(bytes.Trim(text, "0123456789+-.eE \t\r\n\f\v")) > 0 {
		return text, nil
	}
	v, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return text, nil
	}
	if n, err := strconv.ParseInt(string(text), 10, 64); err == nil && strconv.FormatInt(n, 10) == string(text) ||
		v != math.Trunc(v) && bytes.Equal(value.AppendFloat(nil, v, 64), text) {
		return text, nil
	}
	return nil, errors.New("would be kept as a number, in another spelling")
}

// declare returns the type of a new column. What no storage class holds exactly
// is kept as text.
func declare(f arrow.Field) string {
	switch kind := value.KindOf(f); {
	case kind == value.Int && !database.Is(f, arrow.UINT64):
		return "INTEGER"
	case kind == value.Float:
		return "REAL"
	case kind == value.Bool:
		return "BOOLEAN"
	case kind == value.Binary:
		return "BLOB"
	}
	return "TEXT"
}

func (c *conn) Describe(ctx context.Context, query string) ([]database.Column, error) {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	columns := make([]database.Column, statement.ColumnCount())
	for i := range columns {
		columns[i] = columnOf(statement.ColumnName(i), statement.ColumnDeclType(i))
	}
	return columns, nil
}

func (c *conn) Inspect(ctx context.Context, table string) (*writing.Table, error) {
	name := literal(database.Disclose(table))
	all, err := database.All(ctx, c, `SELECT name, type, "notnull", dflt_value IS NOT NULL, hidden,
			pk = 1 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(`+name+`) WHERE origin = 'pk')
		FROM pragma_table_xinfo(`+name+`) WHERE hidden <> 1`)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if len(all) == 0 {
		return nil, err
	}
	indexes, err := database.All(ctx, c, `SELECT l.name, l."unique", i.name, i.coll FROM pragma_index_list(`+name+`) l, pragma_index_xinfo(l.name) i
		WHERE i.key AND NOT l.partial ORDER BY l.seq, i.seqno`)
	for _, part := range indexes {
		// No comparison that equal makes can use an index in a third collation.
		_, own, _, _, _, _ := c.db.TableColumnMetadata("", database.Disclose(table), part[2])
		if !strings.EqualFold(part[3], "BINARY") && !strings.EqualFold(part[3], own) {
			part[2] = ""
		}
	}
	t := &writing.Table{Indexes: writing.IndexesOf(indexes)}
	for _, a := range all {
		column := columnOf(a[0], a[1])
		column.NotNull, column.HasDefault, column.Generated = a[2] == "1", a[3] == "1", a[4] != "0"
		if a[5] == "1" { // the rowid, for which NULL would take the next number
			column.NotNull, column.HasDefault = true, true
			t.Indexes = append(t.Indexes, writing.Index{Columns: a[:1], Unique: true})
		}
		t.Columns = append(t.Columns, column)
	}
	return t, err
}

func (c *conn) Create(ctx context.Context, table string, columns []database.Column, key []int) error {
	if err := c.use(ctx, true); err != nil {
		return err
	}
	list := database.List(columns, func(column database.Column) string { return c.Quote(column.Name) + " " + declare(column.Field) })
	err := c.db.Exec("BEGIN IMMEDIATE; CREATE TABLE " + table + " (" + list + "); " + c.index(table, columns, key) + "; COMMIT")
	if err != nil && !c.db.GetAutocommit() {
		return errors.Join(err, c.db.Exec("ROLLBACK"))
	}
	return err
}

// index returns the statement that indexes the key. Its name is unique to them.
func (c *conn) index(table string, columns []database.Column, key []int) string {
	on := table + " (" + database.List(key, func(at int) string { return c.Quote(columns[at].Name) }) + ")"
	return fmt.Sprintf("CREATE INDEX IF NOT EXISTS keydiff_%016x ON %s", xxh3.HashString(on), on)
}
