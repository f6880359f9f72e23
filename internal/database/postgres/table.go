package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
)

// inspected is what a session's statements need to know of their table.
type inspected struct {
	// copies is set if COPY can write it, and deferred if a constraint or trigger
	// may wait for the commit.
	copies, deferred bool
	// These are as in database.Table.
	view, returns bool
	// appends is set if its last pages can be read by themselves, and show new rows
	// as they will stay.
	appends bool
}

func (c *conn) Describe(ctx context.Context, query string) ([]database.Column, error) {
	statement, err := c.pg.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, err
	}
	columns := make([]database.Column, len(statement.Fields))
	for i, f := range statement.Fields {
		if columns[i], err = c.column(ctx, f.Name, f.DataTypeOID, f.TypeModifier); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// column is columnOf, and asks how the server spells money.
func (c *conn) column(ctx context.Context, name string, oid uint32, modifier int32) (database.Column, error) {
	column := columnOf(name, oid, modifier)
	if oid != oidMoney {
		return column, nil
	}
	all, err := database.All(ctx, c, "SELECT 1234::money, (-1234)::money, scale(1::money::numeric)")
	if err != nil {
		return column, err
	}
	const digits = "0123456789"
	var money value.Money
	for _, sample := range all[0][:2] {
		first, last := strings.IndexAny(sample, digits), strings.LastIndexAny(sample, digits)
		money.Symbols += sample[:first] + sample[last+1:]
		money.Comma = strings.Contains(sample, "4,") || all[0][2] == "0" && strings.Contains(sample, "1.")
	}
	column.Field = money.Mark(column.Field)
	return column, nil
}

func (c *conn) Inspect(ctx context.Context, table string) (t *database.Table, err error) {
	if err := c.begin(ctx, "READ COMMITTED", ""); err != nil {
		return nil, err
	}
	oid, err := database.One(ctx, c, "SELECT to_regclass("+literal(table)+")::oid")
	if oid != "" {
		t, err = c.inspect(ctx, table, oid)
	}
	if err != nil {
		return nil, err
	}
	return t, c.Exec(ctx, "ROLLBACK")
}

func (c *conn) inspect(ctx context.Context, table, oid string) (*database.Table, error) {
	t := &database.Table{}
	var err error
	if t.Hidden, err = c.hidesRows(ctx, "SELECT FROM "+table); err != nil {
		return nil, err
	}
	homes, err := database.All(ctx, c, `WITH RECURSIVE home(id) AS (SELECT `+oid+`::oid UNION SELECT next FROM home, LATERAL (
			SELECT inhrelid FROM pg_inherits WHERE inhparent = id UNION ALL
			SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass
				WHERE ev_class = id AND ev_type = '1') n(next))
		SELECT id, id::regclass FROM home`)
	if err != nil {
		return nil, err
	}
	oids := database.List(homes, func(home []string) string { return home[0] })
	above, err := database.All(ctx, c, "SELECT relid::oid, relid FROM pg_partition_ancestors("+oid+") WHERE relid <> "+oid)
	if err != nil {
		return nil, err
	}
	for _, home := range slices.Concat(homes, above) {
		t.Homes = append(t.Homes, home[1])
	}
	facts, err := database.All(ctx, c, `SELECT relkind, row_security_active(oid),
			EXISTS (SELECT FROM pg_trigger WHERE tgrelid IN (`+oids+`) AND NOT tgisinternal AND tgenabled <> 'D')
				OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class IN (`+oids+`) AND ev_type <> '1'),
			EXISTS (SELECT FROM pg_trigger WHERE tgdeferrable), has_table_privilege(oid, 'select'), has_table_privilege(oid, 'insert'),
			(SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
				WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped AND has_column_privilege(attrelid, attnum, 'select')),
			EXISTS (SELECT FROM unnest(ARRAY[`+oids+`]::oid[]) home WHERE pg_relation_size(home) > 0),
			current_setting('server_version_num')::int >= 140000
		FROM pg_class WHERE oid = `+oid)
	if err != nil {
		return nil, err
	}
	kind := facts[0][0]
	t.View, t.Triggered = kind == "v", facts[0][2] == "t"
	t.Returns = (kind == "r" || kind == "p") && facts[0][1] != "t" && !t.Triggered
	c.table = inspected{returns: t.Returns, copies: !t.View && facts[0][1] != "t", deferred: facts[0][3] == "t", view: t.View}
	t.Veiled, t.Used = facts[0][4] != "t" || facts[0][5] != "t", facts[0][7] == "t"
	switch ctid, tableoid := expression("ctid", "tid"), expression("tableoid", "oid"); {
	case facts[0][4] != "t" || kind != "r" && kind != "p": // ctid takes the right to all columns
		t.ID = []database.Column{expression("ROW("+facts[0][6]+")::text", "text")}
	case kind == "r" && len(homes) == 1:
		t.ID, t.IDSeeks = []database.Column{ctid}, true
		c.table.appends = t.Returns && facts[0][8] == "t"
	default:
		t.ID, t.IDSeeks, t.Place = []database.Column{ctid, tableoid}, true, []database.Column{tableoid}
	}
	if t.Columns, err = c.tableColumns(ctx, oid); err != nil {
		return nil, err
	}
	if err := c.inherit(ctx, t, oids, database.List(above, func(home []string) string { return home[0] })); err != nil {
		return nil, err
	}
	if t.Indexes, err = c.indexes(ctx, oid, oids); err != nil {
		return nil, err
	}
	t.References, err = c.references(ctx)
	return t, err
}

func expression(sql, declared string) database.Column {
	column := database.Text("")
	column.Expression, column.Declared = sql, declared
	return column
}

// inherit gives the columns of a view what only those of its homes know, and the
// columns of a partition what only the tables above it do.
func (c *conn) inherit(ctx context.Context, t *database.Table, homes, above string) error {
	if t.View {
		definitions, err := database.All(ctx, c, "SELECT pg_get_viewdef(oid) FROM pg_class WHERE relkind = 'v' AND oid IN ("+homes+")")
		if err != nil {
			return err
		}
		database.Trace(t.Columns, slices.Concat(definitions...))
		above = homes
	}
	if above == "" {
		return nil
	}
	tables, err := database.All(ctx, c, "SELECT oid FROM pg_class WHERE relkind = 'p' OR relkind = 'r' AND NOT relispartition INTERSECT SELECT unnest(ARRAY["+above+"]::oid[])")
	if err != nil {
		return err
	}
	for _, table := range tables {
		stored, err := c.tableColumns(ctx, table[0])
		if err != nil {
			return err
		}
		for i := range t.Columns {
			own := &t.Columns[i]
			if at := slices.IndexFunc(stored, func(s database.Column) bool { return s.Name == own.Origin }); at >= 0 {
				own.Generated, own.Fixed = own.Generated || stored[at].Generated, own.Fixed || stored[at].Fixed
				own.Sequence = cmp.Or(own.Sequence, stored[at].Sequence)
			}
		}
	}
	return nil
}

func (c *conn) tableColumns(ctx context.Context, oid string) ([]database.Column, error) {
	// Declared has no length, as a cast to one would cut text without a word.
	attributes, err := database.All(ctx, c, `WITH RECURSIVE base(number, element, type, modifier) AS (
			SELECT attnum, false, atttypid, atttypmod FROM pg_attribute WHERE attrelid = `+oid+` AND attnum > 0 AND NOT attisdropped
			UNION ALL SELECT number, element OR typtype <> 'd', CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, greatest(modifier, typtypmod)
			FROM base JOIN pg_type ON oid = type WHERE typtype = 'd' OR NOT element AND typinput = 'array_in'::regproc AND typdelim = ','),
		plain AS (SELECT base.* FROM base JOIN pg_type ON oid = type WHERE typtype <> 'd')
		SELECT a.attname, p.type, p.modifier, e.type, e.modifier, format_type(p.type, -1), format_type(atttypid, atttypmod), attnotnull OR typnotnull,
			atthasdef OR attidentity <> '' OR typdefault IS NOT NULL OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = attrelid AND tgtype & 3 = 3),
			attgenerated <> '' OR NOT pg_column_is_updatable(attrelid, attnum, true) AND pg_relation_is_updatable(attrelid, true) & 20 = 20, attidentity = 'a',
			(SELECT seqrelid::regclass FROM pg_sequence WHERE seqrelid IN (
				SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjid = attrelid AND refobjsubid = attnum
				UNION SELECT refobjid FROM pg_attrdef d JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid AND refclassid = 'pg_class'::regclass
					WHERE adrelid = attrelid AND adnum = attnum) LIMIT 1),
			(SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum AND attgenerated <> ''),
			(SELECT json_agg(enumlabel) FROM pg_enum WHERE enumtypid = p.type), p.type IN (SELECT rngtypid FROM pg_range)
		FROM pg_attribute a JOIN pg_type ON pg_type.oid = atttypid
		JOIN plain p ON p.number = attnum AND NOT p.element LEFT JOIN plain e ON e.number = attnum AND e.element
		WHERE attrelid = `+oid+` ORDER BY attnum`)
	if err != nil {
		return nil, err
	}
	typed := func(name, oid, modifier string) (database.Column, error) {
		number, _ := strconv.ParseUint(oid, 10, 32)
		limit, _ := strconv.ParseInt(modifier, 10, 32)
		return c.column(ctx, name, uint32(number), int32(limit))
	}
	columns := make([]database.Column, len(attributes))
	for i, a := range attributes {
		column, err := typed(a[0], a[1], a[2])
		if err != nil {
			return nil, err
		}
		if a[3] != "" {
			element, err := typed(a[0], a[3], a[4])
			if err != nil {
				return nil, err
			}
			column.Element, column.Opaque = &element, element.Opaque
		}
		column.Declared, column.Limited, column.Sequence = a[5], a[6], a[11]
		column.NotNull, column.HasDefault, column.Generated, column.Fixed = a[7] == "t", a[8] == "t", a[9] == "t", a[10] == "t"
		column.Origin, column.Formula, column.Range = a[0], a[12], a[14] == "t"
		if err := json.Unmarshal([]byte(cmp.Or(a[13], "null")), &column.Labels); err != nil {
			return nil, err
		}
		columns[i] = column
	}
	return columns, nil
}

// indexes counts as loose a unique index that only one partition has.
func (c *conn) indexes(ctx context.Context, oid, homes string) ([]database.Index, error) {
	rows, err := database.All(ctx, c, `SELECT indexrelid, (indisunique OR indisexclusion)::int, loose::int, attname
		FROM pg_index i JOIN pg_class x ON x.oid = indexrelid JOIN pg_am ON pg_am.oid = x.relam
		CROSS JOIN LATERAL (SELECT indpred IS NOT NULL OR indexprs IS NOT NULL OR indisexclusion OR amname NOT IN ('btree', 'hash')
			OR to_jsonb(i) @> '{"indnullsnotdistinct": true}' OR indrelid <> `+oid+` AND indrelid IN (SELECT inhrelid FROM pg_inherits)) l(loose)
		CROSS JOIN LATERAL (SELECT * FROM unnest(indkey) WITH ORDINALITY k(number, place) WHERE place <= indnkeyatts
			UNION ALL SELECT refobjsubid, 99 FROM pg_depend WHERE loose AND classid = 'pg_class'::regclass AND objid = indexrelid AND refobjid = indrelid) k
		LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
		WHERE indrelid IN (`+homes+`) AND indisvalid AND (NOT x.relispartition OR indrelid = `+oid+`)
		ORDER BY NOT indisprimary, indexrelid, place`)
	return database.IndexesOf(rows), err
}

// references leaves out the copies of a key in the partitions of its child.
func (c *conn) references(ctx context.Context) ([]database.Reference, error) {
	const action = `CASE %s WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' END`
	rows, err := database.All(ctx, c, `SELECT k.oid, conrelid::regclass, confrelid::regclass, child.attname, parent.attname,
			`+fmt.Sprintf(action, "confdeltype")+`, `+fmt.Sprintf(action, "confupdtype")+`,
			(NOT has_schema_privilege(connamespace, 'usage') OR EXISTS (SELECT FROM unnest(conkey) n WHERE NOT has_column_privilege(conrelid, n, 'select'))
				OR row_security_active(conrelid) AND NOT `+showsAll("conrelid")+`)::int
		FROM pg_constraint k CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY n(own, other, place)
		JOIN pg_attribute child ON child.attrelid = conrelid AND child.attnum = own
		JOIN pg_attribute parent ON parent.attrelid = confrelid AND parent.attnum = other
		WHERE contype = 'f' AND current_setting('session_replication_role') <> 'replica' AND NOT to_jsonb(k) @> '{"conenforced": false}'
			AND NOT EXISTS (SELECT FROM pg_constraint above WHERE above.oid = k.conparentid AND above.conrelid <> k.conrelid)
		ORDER BY k.oid, place`)
	return database.ReferencesOf(rows), err
}

func (c *conn) Foresee(ctx context.Context, columns []database.Column) ([]database.Column, error) {
	future, err := c.Describe(ctx, "SELECT "+database.List(columns, func(column database.Column) string { return "NULL::" + declare(column.Field) }))
	for i := range future {
		future[i].Name = columns[i].Name
	}
	return future, err
}

// Create gives the table a replica identity, without which it could not be
// updated in a schema that is published.
func (c *conn) Create(ctx context.Context, table string, columns []database.Column, key []int) error {
	for _, column := range columns {
		if len(column.Name) > longestName {
			return fmt.Errorf("the column name %q is longer than PostgreSQL's %d bytes; shorten it with --rename", column.Name, longestName)
		}
	}
	return c.Exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s); CREATE INDEX ON %[1]s (%[3]s); ALTER TABLE %[1]s REPLICA IDENTITY FULL", table,
		database.List(columns, func(column database.Column) string { return c.Quote(column.Name) + " " + declare(column.Field) }),
		database.List(key, func(at int) string { return c.Quote(columns[at].Name) })))
}
