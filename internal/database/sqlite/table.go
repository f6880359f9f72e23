package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/database"
)

// inspected is what a session's statements need to know of their table.
type inspected struct {
	indexable bool
	// returns is as in database.Table.
	returns bool
	// related names the tables that share a foreign key with it.
	related []string
	// guards are statements that make its conflict clauses abort.
	guards string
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

func (c *conn) Inspect(ctx context.Context, table string) (*database.Table, error) {
	own, err := database.All(ctx, c, `SELECT l.name, l.type, wr, strict, sql FROM pragma_table_list(`+literal(database.Disclose(table))+`) l
		JOIN sqlite_schema s ON s.name = l.name AND s.type IN ('table', 'view') WHERE schema = 'main'`)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if len(own) == 0 {
		return nil, err
	}
	name, kind, withoutRowid, strict, sql := own[0][0], own[0][1], own[0][2] == "1", own[0][3] == "1", own[0][4]
	t := &database.Table{View: kind == "view", Collated: true}
	c.table = inspected{indexable: kind == "table"}
	homes, err := c.homes(ctx, name, t)
	if err != nil {
		return nil, err
	}
	t.Returns = kind == "table" && !t.Triggered
	c.table.returns = t.Returns
	primary, err := c.tableColumns(ctx, name, sql, strict, t)
	if err != nil {
		return nil, err
	}
	if t.View {
		if err := c.trace(ctx, table, t.Columns); err != nil {
			return nil, err
		}
	}
	c.identify(t, withoutRowid, primary)
	for _, home := range homes {
		t.Homes = append(t.Homes, c.Quote(home))
		indexes, err := c.indexes(ctx, home)
		if err != nil {
			return nil, err
		}
		t.Indexes = append(t.Indexes, indexes...)
	}
	if regexp.MustCompile(`(?i)\bCONFLICT\b`).MatchString(sql) {
		if err := c.planGuards(ctx, name); err != nil {
			return nil, err
		}
	}
	return t, c.references(ctx, t)
}

// homes returns a table, or a view with all that it and its triggers mention.
func (c *conn) homes(ctx context.Context, name string, t *database.Table) ([]string, error) {
	all, err := database.All(ctx, c, `SELECT s.name, iif(s.type = 'view', concat(s.sql, ' ', group_concat(t.sql, ' ')), ''), count(t.sql)
		FROM sqlite_schema s LEFT JOIN sqlite_schema t ON t.type = 'trigger' AND t.tbl_name = s.name COLLATE NOCASE
		WHERE s.type IN ('table', 'view') GROUP BY s.name`)
	definitions := map[string]string{}
	for _, r := range all {
		definitions[r[0]] = r[1]
		t.Triggered = t.Triggered || r[0] == name && r[2] != "0"
	}
	return database.Sources(name, definitions), err
}

// isRowid is the condition that a row of a table's pragma_table_xinfo is its rowid.
func isRowid(table string) string {
	return "pk = 1 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(" + literal(table) + ") WHERE origin = 'pk')"
}

func (c *conn) tableColumns(ctx context.Context, name, sql string, strict bool, t *database.Table) (primary []database.Column, err error) {
	all, err := database.All(ctx, c, `SELECT name, type, "notnull", dflt_value IS NOT NULL, hidden, pk, `+isRowid(name)+`
		FROM pragma_table_xinfo(`+literal(name)+`) WHERE hidden <> 1`)
	for _, a := range all {
		column := columnOf(a[0], a[1])
		rowid := a[6] == "1" // for which NULL would take the next number
		column.NotNull, column.HasDefault, column.Generated = a[2] == "1" || rowid, a[3] == "1" || rowid, a[4] != "0"
		column.Origin, column.Variants = a[0], variants(column, strict)
		if column.Generated {
			column.Formula = formula(sql, a[0])
		}
		t.Columns = append(t.Columns, column)
		if a[5] != "0" {
			primary = append(primary, column)
		}
	}
	return primary, err
}

// formula returns what is between the parentheses after a generated column's AS.
func formula(sql, column string) string {
	start := regexp.MustCompile(`(?is)[(,]\s*\W?` + regexp.QuoteMeta(column) + `\W.*?\bAS\s*\(`).FindStringIndex(sql)
	for depth, i := 1, 0; start != nil && start[1]+i < len(sql); i++ {
		switch sql[start[1]+i] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			return sql[start[1]:][:i]
		}
	}
	return ""
}

func (c *conn) trace(ctx context.Context, view string, columns []database.Column) error {
	statement, err := c.prepare(ctx, "SELECT * FROM "+view)
	if err != nil {
		return err
	}
	for i := range columns {
		columns[i].Origin = statement.ColumnOriginName(i)
	}
	return statement.Close()
}

// identify tells rows apart by the rowid, the primary key, or else all their cells.
func (c *conn) identify(t *database.Table, withoutRowid bool, primary []database.Column) {
	free := slices.DeleteFunc([]string{"rowid", "_rowid_", "oid"}, func(alias string) bool {
		return slices.ContainsFunc(t.Columns, func(column database.Column) bool { return strings.EqualFold(column.Name, alias) })
	})
	id := columnOf("", "INTEGER")
	switch {
	case withoutRowid:
		t.ID, t.IDSeeks = primary, true
		return
	case !t.View && len(free) > 0:
		id.Expression, t.IDSeeks = free[0], true
	default:
		id = columnOf("", "TEXT")
		id.Expression = "concat_ws(','," + database.List(t.Columns, func(column database.Column) string { return "quote(" + column.SQL(c) + ")" }) + ")"
	}
	t.ID = []database.Column{id}
}

// indexes gives an index with an expression or a condition the columns that its
// SQL mentions.
func (c *conn) indexes(ctx context.Context, table string) ([]database.Index, error) {
	name := literal(table)
	rows, err := database.All(ctx, c, "SELECT '', 1, 0, name FROM pragma_table_xinfo("+name+") WHERE "+isRowid(table))
	if err != nil {
		return nil, err
	}
	columns, err := database.All(ctx, c, "SELECT name FROM pragma_table_xinfo("+name+")")
	if err != nil {
		return nil, err
	}
	parts, err := database.All(ctx, c, `SELECT l.name, l."unique", l.partial OR i.cid = -2, i.name, i.coll, (SELECT sql FROM sqlite_schema WHERE name = l.name)
		FROM pragma_index_list(`+name+`) l, pragma_index_xinfo(l.name) i WHERE i.key ORDER BY l.origin <> 'pk', l.seq DESC, i.seqno`)
	for _, part := range parts {
		for _, column := range columns {
			_, body, _ := strings.Cut(part[5], "(")
			if part[2] == "1" && database.Mentions(body, column[0]) {
				rows = append(rows, []string{part[0], part[1], "1", column[0]})
			}
		}
		// A comparison in the column's collation cannot use an index in another.
		if _, own, _, _, _, _ := c.db.TableColumnMetadata("", table, part[3]); !strings.EqualFold(part[4], own) {
			part[2] = "1"
		}
		rows = append(rows, part)
	}
	return database.IndexesOf(rows), err
}

// planGuards stands in for OR ABORT. A table's ON CONFLICT REPLACE would remove
// another key's row without a word, but a statement that overrode it would override
// the clauses in the table's triggers too.
func (c *conn) planGuards(ctx context.Context, table string) error {
	name := literal(table)
	parts, err := database.All(ctx, c, `SELECT '', name, 'BINARY' FROM pragma_table_xinfo(`+name+`) WHERE `+isRowid(table)+`
		UNION ALL SELECT l.name, i.name, i.coll FROM pragma_index_list(`+name+`) l, pragma_index_xinfo(l.name) i WHERE i.key AND l.origin <> 'c'`)
	for n := 0; len(parts) > 0; n++ {
		var taken, same, columns []string
		for index := parts[0][0]; len(parts) > 0 && parts[0][0] == index; parts = parts[1:] {
			column, collation := c.Quote(parts[0][1]), c.Quote(parts[0][2])
			taken = append(taken, fmt.Sprintf("t.%s = new.%[1]s COLLATE %s", column, collation))
			same = append(same, fmt.Sprintf("old.%s IS new.%[1]s COLLATE %s", column, collation))
			columns = append(columns, table+"."+parts[0][1])
		}
		when := "EXISTS (SELECT 1 FROM main." + c.Quote(table) + " t WHERE " + strings.Join(taken, " AND ") + ")"
		for event, when := range map[string]string{"INSERT": when, "UPDATE": "NOT (" + strings.Join(same, " AND ") + ") AND " + when} {
			c.table.guards += fmt.Sprintf("; CREATE TEMP TRIGGER IF NOT EXISTS keydiff_%s_%d BEFORE %[1]s ON main.%[3]s WHEN %s BEGIN SELECT RAISE(ABORT, %s); END",
				event, n, c.Quote(table), when, literal("UNIQUE constraint failed: "+strings.Join(columns, ", ")))
		}
	}
	return err
}

// references spells names as their tables do. A key that names no columns refers
// to the primary key.
func (c *conn) references(ctx context.Context, t *database.Table) error {
	rows, err := database.All(ctx, c, `SELECT k.id, child.name, parent.name, k."from",
			(SELECT name FROM pragma_table_xinfo(parent.name) WHERE iif(k."to" IS NULL, pk = k.seq + 1, name = k."to" COLLATE NOCASE)), on_delete, on_update, 0
		FROM sqlite_schema child, pragma_foreign_key_list(child.name) k JOIN sqlite_schema parent ON parent.name = k."table" COLLATE NOCASE AND parent.type = 'table'
		WHERE child.type = 'table' AND child.rootpage > 0 ORDER BY child.name, k.id, k.seq`)
	for _, r := range rows {
		r[1], r[2] = c.Quote(r[1]), c.Quote(r[2])
		for _, pair := range [][2]string{{r[1], r[2]}, {r[2], r[1]}} {
			if slices.Contains(t.Homes, pair[0]) && !slices.Contains(c.table.related, pair[1]) {
				c.table.related = append(c.table.related, pair[1])
			}
		}
	}
	t.References = database.ReferencesOf(rows)
	return err
}

func (*conn) Foresee(_ context.Context, columns []database.Column) (future []database.Column, _ error) {
	for _, column := range columns {
		future = append(future, columnOf(column.Name, declare(column.Field)))
	}
	return future, nil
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
