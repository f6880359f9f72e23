package mysql

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/sqldriver"
	"github.com/keydiff/keydiff/internal/value"
)

// rowColumn is the invisible primary key of a table that was created on a server
// that requires one.
const rowColumn = "keydiff_row"

// about is the condition that a row of information_schema is about some tables.
func about(tables ...string) string {
	return " WHERE table_schema = database() AND table_name IN (" + database.List(tables, literal) + ")"
}

// AllColumns implements database.Lister. It leaves out only the keys that keydiff
// or the server added to a table.
func (c *conn) AllColumns(ctx context.Context, table string) (string, error) {
	columns, err := database.All(ctx, c, "SELECT column_name FROM information_schema.columns"+about(database.Disclose(table))+
		" AND NOT (column_name IN ('my_row_id', '"+rowColumn+"') AND extra LIKE '%INVISIBLE%') ORDER BY ordinal_position")
	if len(columns) == 0 {
		return "*", err // so that the server says what is wrong
	}
	return database.List(columns, func(column []string) string { return c.Quote(column[0]) }), nil
}

func (c *conn) Inspect(ctx context.Context, table string) (*database.Table, error) {
	if _, err := c.Columns(ctx, "SELECT 1 FROM "+table+" LIMIT 0"); is(err, errNoSuchTable) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	name := database.Disclose(table)
	homes, definitions, err := c.homes(ctx, name)
	if err != nil {
		return nil, err
	}
	t := &database.Table{View: len(definitions) > 0, Singles: true}
	unsafe, err := database.One(ctx, c, "SELECT engine FROM information_schema.tables JOIN information_schema.engines USING (engine)"+about(homes...)+" AND transactions <> 'YES'")
	if err != nil {
		return nil, err
	} else if unsafe != "" {
		return nil, fmt.Errorf("the table's engine, %s, cannot undo a failed batch; convert it with ALTER TABLE … ENGINE = InnoDB", unsafe)
	}
	// A role without the TRIGGER privilege is not shown them.
	trigger, err := database.One(ctx, c, "SELECT 1 FROM information_schema.triggers WHERE event_object_schema = database() AND event_object_table IN ("+database.List(homes, literal)+")")
	if err != nil {
		return nil, err
	}
	t.Triggered = trigger != ""
	if t.Columns, err = c.tableColumns(ctx, name, t.Triggered || t.View); err != nil {
		return nil, err
	}
	database.Trace(t.Columns, definitions)
	if err := c.inspectRole(ctx, t); err != nil {
		return nil, err
	}
	if t.Indexes, err = c.indexes(ctx, homes, t.Columns); err != nil {
		return nil, err
	}
	c.identify(t)
	for _, home := range homes {
		t.Homes = append(t.Homes, c.fullName(c.database, home))
	}
	t.References, err = c.references(ctx, t.Homes)
	return t, err
}

func (c *conn) fullName(schema, table string) string { return c.Quote(schema) + "." + c.Quote(table) }

// homes returns a table's name as the server keeps it, and for a view the names of
// what it is made from, with the definitions of the views among them. A view whose
// definition is not shown may be made from any.
func (c *conn) homes(ctx context.Context, name string) (homes, views []string, err error) {
	own, err := database.All(ctx, c, "SELECT table_name, table_type FROM information_schema.tables"+about(name))
	if err != nil || len(own) == 0 {
		return []string{name}, nil, err
	}
	if !slices.ContainsFunc(own, func(r []string) bool { return r[0] == name }) {
		name = own[0][0]
	}
	if own[0][1] != "VIEW" {
		return []string{name}, nil, nil
	}
	all, err := database.All(ctx, c, `SELECT table_name, view_definition, table_type FROM information_schema.tables
		LEFT JOIN information_schema.views USING (table_schema, table_name) WHERE table_schema = database()`)
	definitions := map[string]string{}
	for _, r := range all {
		definitions[r[0]] = r[1]
		if r[1] == "" && r[2] == "VIEW" {
			definitions[r[0]] = database.List(all, func(r []string) string { return r[0] })
		}
	}
	homes = database.Sources(name, definitions)
	for _, r := range all {
		if r[2] == "VIEW" && slices.Contains(homes, r[0]) {
			views = append(views, r[1])
		}
	}
	return homes, views, err
}

// inspectRole finds what the server keeps from this role. It shows only the tables
// on which that has some privilege, and tells that a table is missing only to a role
// that may read them all.
func (c *conn) inspectRole(ctx context.Context, t *database.Table) error {
	_, err := c.Columns(ctx, "SELECT 1 FROM keydiff_no_such_table")
	t.Blind = is(err, errDenied)
	if !t.Blind && !is(err, errNoSuchTable) {
		return err
	}
	grants, err := database.All(ctx, c, `SELECT grantee, current_user() FROM information_schema.user_privileges WHERE privilege_type = 'TRIGGER'
		UNION ALL SELECT grantee, current_user() FROM information_schema.schema_privileges WHERE privilege_type = 'TRIGGER' AND table_schema = database()`)
	t.Veiled = t.Blind || !slices.ContainsFunc(grants, func(r []string) bool { return strings.ReplaceAll(r[0], "'", "") == r[1] })
	return err
}

// tableColumns takes every column to have a default if something else may fill it.
func (c *conn) tableColumns(ctx context.Context, name string, filled bool) ([]database.Column, error) {
	attributes, err := database.All(ctx, c, `SELECT column_name, column_type, data_type, coalesce(character_maximum_length, -1), is_nullable = 'NO',
			column_default IS NOT NULL OR extra LIKE '%auto_increment%', generation_expression, extra LIKE '%on update%'
		FROM information_schema.columns`+about(name)+` ORDER BY ordinal_position`)
	if err != nil {
		return nil, err
	}
	columns, err := c.Columns(ctx, "SELECT "+database.List(attributes, func(a []string) string { return c.Quote(a[0]) })+" FROM "+c.Quote(name)+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	for i, a := range attributes {
		column := &columns[i]
		column.Declared, column.NotNull, column.HasDefault, column.Generated = a[1], a[4] == "1", a[5] == "1" || filled, a[6] != ""
		column.Origin, column.Formula = a[0], a[6]
		column.Restless = a[7] == "1" || filled && strings.Contains(a[2], "time") // a view does not tell
		length, _ := strconv.Atoi(a[3])
		refine(column, a[2], length)
	}
	return columns, nil
}

// indexes gives an index on an expression the columns that its SQL mentions.
func (c *conn) indexes(ctx context.Context, homes []string, columns []database.Column) ([]database.Index, error) {
	parts, err := database.All(ctx, c, `SELECT concat(table_name, '.', index_name), non_unique = 0, sub_part IS NOT NULL AND non_unique = 0, column_name
			/*!80013 , expression */ FROM information_schema.statistics`+about(homes...)+`
		AND index_type IN ('BTREE', 'HASH') ORDER BY table_name, index_name <> 'PRIMARY', index_name, seq_in_index`)
	var rows [][]string
	for _, part := range parts {
		rows = append(rows, part)
		for _, column := range columns {
			if column.Origin != "" && database.Mentions(strings.Join(part[4:], ""), column.Origin) {
				rows = append(rows, []string{part[0], part[1], "1", column.Origin})
			}
		}
	}
	return database.IndexesOf(rows), err
}

// identify tells rows apart by a unique index without NULLs, or else by a digest
// of all their cells.
func (c *conn) identify(t *database.Table) {
	for _, index := range t.Indexes {
		t.ID = slices.DeleteFunc(slices.Clone(t.Columns), func(column database.Column) bool {
			return !column.NotNull || !slices.Contains(index.Columns, column.Name)
		})
		if !t.View && index.Unique && !index.Loose && len(t.ID) == len(index.Columns) {
			t.IDSeeks = true
			return
		}
	}
	digest := database.Text("")
	digest.Expression = "sha2(concat_ws(','," + database.List(t.Columns, func(column database.Column) string {
		name := c.Quote(column.Name)
		if column.Kind() == value.Float {
			name += " + 0e0" // which has all its digits
		}
		return "coalesce(sha2(" + name + ", 224), '')"
	}) + "), 224)"
	t.ID = []database.Column{digest}
}

// references takes a key to cascade if its rules are not shown, which MariaDB does
// not to a role that may only read its table.
func (c *conn) references(ctx context.Context, homes []string) ([]database.Reference, error) {
	const own = " NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')"
	parts, err := database.All(ctx, c, `SELECT table_schema, table_name, constraint_name, referenced_table_schema, referenced_table_name, column_name, referenced_column_name
		FROM information_schema.key_column_usage WHERE @@foreign_key_checks AND referenced_table_name IS NOT NULL AND table_schema`+own+` ORDER BY 1, 2, 3, ordinal_position`)
	if len(parts) == 0 {
		return nil, err
	}
	rules, err := database.All(ctx, c, `SELECT constraint_schema, table_name, constraint_name, delete_rule, update_rule
		FROM information_schema.referential_constraints WHERE constraint_schema`+own)
	actions := map[[3]string][]string{}
	for _, r := range rules {
		actions[[3]string(r)] = r[3:]
	}
	var rows [][]string
	for _, r := range parts {
		action := actions[[3]string(r)]
		if action == nil {
			action = []string{"CASCADE", "CASCADE"}
		}
		rows = append(rows, []string{r[2], c.fullName(r[0], r[1]), c.fullName(r[3], r[4]), r[5], r[6], action[0], action[1], ""})
	}
	references := database.ReferencesOf(rows)
	for i, r := range references {
		if slices.Contains(homes, r.Parent) {
			_, unread := c.Columns(ctx, "SELECT "+database.List(r.From, c.Quote)+" FROM "+r.Child+" LIMIT 0")
			references[i].Hidden = is(unread, errDenied) || is(unread, errColumnDenied)
		}
	}
	return references, err
}

func (*conn) Foresee(_ context.Context, columns []database.Column) (future []database.Column, _ error) {
	reported := strings.NewReplacer("BIGINT UNSIGNED", "UNSIGNED BIGINT")
	for _, column := range columns {
		declared, _ := declare(column.Field)
		base, _, _ := strings.Cut(declared, "(")
		future = append(future, readingOf(column.Name, sqldriver.Type{Name: reported.Replace(base)}).Column)
	}
	return future, nil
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
	create := func(list string) error {
		return c.create(ctx, "CREATE TABLE "+table+" ("+list+", INDEX ("+index+")) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARSET = utf8mb4 COLLATE = utf8mb4_bin")
	}
	err := create(list)
	if is(err, errNeedsKey) || is(err, errNeedsPrimaryKey) {
		return create(list + ", " + rowColumn + " BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY")
	}
	return err
}

// create runs a CREATE TABLE. InnoDB refuses some 200 text columns because their
// values might not fit a page; told to go on, it refuses only rows that do not.
func (c *conn) create(ctx context.Context, statement string) error {
	err := c.Exec(ctx, statement)
	if is(err, errRowSize) && c.Exec(ctx, "SET innodb_strict_mode = off") == nil {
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
