package model

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// table is the target t, with its constraints and the tables that refer to it.
type table struct {
	// created tables are left to keydiff, and have none of what follows.
	created bool
	// columns are those that keydiff writes: the dump's, and the scope.
	columns []*column
	// own is nil, or a column that the database fills with a new value for each row.
	// It tells a row that was updated from one that was replaced.
	own *column
	// uniques are the unique constraints. The first may be the primary key.
	uniques [][]*column
	primary bool
	// checked tables refuse a negative quantity.
	checked bool
	// folds is set if constraints ignore letter case, as MySQL's do by default.
	folds bool
	// perScope is set if every constraint includes the scope.
	perScope bool
	// self leads from the parent column to the table itself, or is nil.
	self     *foreignKey
	children []*foreignKey
	// sharesParents is set if rows of other scopes refer to those of this one.
	sharesParents bool
}

// foreignKey refers to t. A child table's columns are named as those that they refer to.
type foreignKey struct {
	table              string
	from, to           []*column
	onDelete, onUpdate action
}

type action string

const (
	noAction action = "NO ACTION"
	restrict action = "RESTRICT"
	cascade  action = "CASCADE"
	setNull  action = "SET NULL"
	// setDefault sets NULL too, since no column has a default.
	setDefault action = "SET DEFAULT"
)

func (a action) setsNull() bool { return a == setNull || a == setDefault }
func (a action) acts() bool     { return a == cascade || a.setsNull() }

// nightColumn says in a child table when a row was added.
var nightColumn = &column{name: "night", sqlName: "night", kind: textKind}

func (*table) commitsBatches() bool { return true }

func (t *table) setup(s *scenario) []string {
	t.columns = s.columns
	if s.scope != nil && !slices.Contains(s.columns, s.scope) {
		t.columns = append(slices.Clone(s.columns), s.scope)
	}
	if t.created {
		for _, c := range t.columns {
			c.typedInTarget = c.typedInSource
		}
		return nil
	}
	for _, c := range t.columns {
		c.typedInTarget = c.kind != textKind && c.kind.narrow[s.db.Scheme] != "TEXT"
		c.notNull = !c.optional && s.chance(60)
	}
	t.checked = s.chance(50)
	t.folds = s.db.Scheme == "mysql" && s.chance(50)
	t.perScope = s.scope != nil && s.chance(65)
	if s.parent != nil && s.db.Product == dbtest.ProductMySQL {
		t.perScope = false // 9.6 inserts any row whose reference shares a column with what it refers to
	}
	t.drawUniques(s)
	t.drawForeignKeys(s)
	return append(t.define(s), t.fillOtherScope(s)...)
}

func (t *table) scoped(s *scenario, columns ...*column) []*column {
	if t.perScope {
		return append([]*column{s.scope}, columns...)
	}
	return columns
}

func (t *table) drawUniques(s *scenario) {
	isReferenced := func(c *column) bool { return s.parent != nil && c == s.referenced }
	if s.chance(75) {
		t.own = &column{name: "own", sqlName: "own", kind: textKind}
		if s.chance(35) {
			t.own.kind = intKind
			t.uniques = append(t.uniques, []*column{t.own})
		}
	}
	if identity := slices.Clone(s.key); isReferenced(s.key[0]) || s.chance(65) {
		if s.manyRows {
			identity = append(identity, s.column("line"))
		}
		t.uniques = append(t.uniques, t.scoped(s, identity...))
	}
	switch {
	case s.unique == nil:
	case isReferenced(s.unique) || s.chance(65):
		t.uniques = append(t.uniques, t.scoped(s, s.unique))
	case s.chance(70):
		t.uniques = append(t.uniques, t.scoped(s, s.unique, s.column("qty")))
	}
	if len(t.uniques) == 0 || slices.ContainsFunc(t.uniques[0], func(c *column) bool { return c.optional }) {
		return
	}
	t.primary = t.uniques[0][0] == t.own || s.chance(75)
	for _, c := range t.uniques[0] {
		c.notNull = c.notNull || t.primary
	}
}

func (t *table) drawForeignKeys(s *scenario) {
	actions := []action{noAction, restrict, cascade, cascade, setNull}
	if dialects[s.db.Product].standardKeys {
		actions = append(actions, setDefault)
	}
	if s.parent != nil {
		possible := filter(actions, func(a action) bool { return !a.setsNull() || !s.parent.notNull && !t.perScope })
		t.self = &foreignKey{"t", t.scoped(s, s.parent), t.scoped(s, s.referenced), pick(s.dice, possible...), pick(s.dice, possible...)}
		t.sharesParents = s.scope != nil && !t.perScope && s.chance(60)
	}
	for len(t.children) < 2 && t.own != nil && len(t.uniques) > 0 && s.chance(50) {
		to := pick(s.dice, t.uniques...)
		t.children = append(t.children, &foreignKey{fmt.Sprint("c", len(t.children)+1), to, to, pick(s.dice, actions...), pick(s.dice, actions...)})
	}
}

// fillOtherScope adds the rows of another feed, which may use the same keys.
func (t *table) fillOtherScope(s *scenario) []string {
	if s.scope == nil {
		return nil
	}
	var rows []record
	for _, n := range []int{1, 5, 9} {
		r := record{}.convert(t.columns, func(c *column, _ string) string { return c.kind.value(n) })
		rows = append(rows, r.with(scopeName, otherScope))
	}
	return []string{insert("t", sqlNames(t.columns), t.columns, rows)}
}

func (t *table) draw(s *scenario, r *run) {
	r.flags.set("--to", s.db.URL+"#t")
	if s.chance(70) {
		r.rejects = r.name + "-rejects." + pick(s.dice, formats...).name
		r.flags.set("--rejects", r.rejects)
	}
	if s.chance(10) {
		r.flags.set("--lock-timeout", "1m")
	}
	r.cascades = !t.sharesParents && s.chance(40)
	if r.cascades {
		r.flags.set("--allow", pick(s.dice, "cascade", "cascade,row-security"))
	}
	quantity := s.column("qty").sqlName
	for _, child := range t.children {
		if s.chance(60) {
			r.sql = append(r.sql, fmt.Sprintf("INSERT INTO %s (night, %s) SELECT '%s', %[2]s FROM t WHERE %[4]s %% 3 = %d",
				child.table, sqlList(child.to), r.name, quantity, s.IntN(3)))
		}
	}
	if t.sharesParents {
		r.sql = append(r.sql, fmt.Sprintf("UPDATE t SET %s = (SELECT m FROM (SELECT max(%s) AS m FROM t) q) WHERE region = '%s'",
			s.parent.sqlName, s.referenced.sqlName, otherScope))
	}
}

// all returns the columns that the model reads.
func (t *table) all() []*column {
	if t.own == nil {
		return t.columns
	}
	return append(slices.Clone(t.columns), t.own)
}

func (t *table) read(ctx context.Context, s *scenario, conn *dbtest.Conn, _ string) (state, error) {
	var now state
	d := dialects[s.db.Product]
	if t.created {
		found, err := conn.Query(ctx, d.exists)
		if len(found) == 0 {
			return now, err
		}
	}
	version := &column{name: "version", sqlName: d.version, kind: textKind}
	if t.own != nil && d.stampColumn != "" {
		version.sqlName = "written"
	}
	rows, err := selectRecords(ctx, conn, "t", append(slices.Clone(t.all()), version))
	if err != nil {
		return now, err
	}
	for _, r := range rows {
		if s.scope != nil && r[scopeName] != ownScope {
			now.others = append(now.others, stored{r, r[version.name]})
		} else {
			now.rows = append(now.rows, stored{r, r[version.name]})
		}
	}
	for _, child := range t.children {
		rows, err := selectRecords(ctx, conn, child.table, child.columns())
		if err != nil {
			return now, err
		}
		now.children = append(now.children, rows)
	}
	return now, nil
}

// columns returns those of a child table.
func (k *foreignKey) columns() []*column { return append([]*column{nightColumn}, k.from...) }

func selectRecords(ctx context.Context, conn *dbtest.Conn, table string, columns []*column) (records []record, err error) {
	rows, err := conn.Query(ctx, "SELECT "+sqlList(columns)+" FROM "+table)
	for _, cells := range rows {
		r := record{}
		for i, cell := range cells.Cells(nil) {
			switch c := columns[i]; {
			case cell == nil:
				r[c.name] = null
			case c.unverified:
				r[c.name] = strings.ToLower(string(cell))
			default:
				r[c.name] = c.byValue(string(cell))
			}
		}
		records = append(records, r)
	}
	return records, err
}
