package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/database"
)

// stage is a temporary table that holds given rows for a join. Its columns have
// the table's types and collations, and take NULL. It is emptied only between
// transactions, since until then every scan would step over the deleted rows.
type stage struct {
	name string
	// used rows have been numbered since it was last emptied.
	used int
}

// staged is where a statement's rows are: in a stage, from the number first on.
type staged struct {
	name  string
	first int
}

// own is the condition for these rows, where their stage has an alias.
func (s staged) own(alias string) string { return fmt.Sprint(alias, ".keydiff_n >= ", s.first) }

func stageColumn(at int) string { return fmt.Sprint("keydiff_", at) }

func (*conn) Given(at int) string { return "s." + stageColumn(at) }

// stage puts a statement's rows in the stage for its columns, with INSERT or
// INSERT IGNORE.
func (c *conn) stage(ctx context.Context, insert string, s database.Statement) (staged, error) {
	index := ""
	if !s.Seeks && len(s.Match) > 0 { // so that one pass over the table is enough
		index = ", INDEX (" + database.List(s.Match, func(at int) string {
			column := c.plan.Columns[at]
			long := strings.HasSuffix(column.Declared, "text") || strings.HasSuffix(column.Declared, "blob") || column.Length > 750/len(s.Match)
			return indexPart(stageColumn(at), long, len(s.Match))
		}) + ")"
	}
	columns := s.Columns
	if len(s.Set) > 0 { // one stage serves all updates, whichever columns they set
		columns = slices.Concat(s.Columns[:len(s.Columns)-len(s.Set)], c.plan.Written)
	}
	shape := fmt.Sprint(columns, index)
	to := c.stages[shape]
	if to == nil {
		to = &stage{name: fmt.Sprint("keydiff_stage_", len(c.stages))}
		list := database.List(columns, func(at int) string { return c.plan.SQL(c, at) + " AS " + stageColumn(at) })
		err := c.create(ctx, "CREATE TEMPORARY TABLE "+to.name+" (keydiff_n BIGINT NOT NULL DEFAULT 0 PRIMARY KEY"+index+") ENGINE = InnoDB SELECT "+
			list+" FROM (SELECT 1 AS keydiff_one) x LEFT JOIN "+c.plan.Table+" t ON FALSE LIMIT 0")
		if err != nil {
			return staged{}, err
		}
		c.stages[shape] = to
	}
	first := to.used
	// MariaDB gives a column that takes NULL no default, if the table's had none.
	unset := slices.DeleteFunc(slices.Clone(columns), func(at int) bool { return slices.Contains(s.Columns, at) })
	into := insert + " INTO " + to.name + " (" + database.List(slices.Concat(s.Columns, unset), stageColumn) + ", keydiff_n)"
	to.used += len(s.Rows)
	return staged{to.name, first}, c.insert(ctx, into, s, strings.Repeat(",NULL", len(unset)), first)
}

// join stages a statement's rows, as s, and pairs them with the table. It starts from
// the side that has no index.
func (c *conn) join(ctx context.Context, s database.Statement) (sql string, first int, err error) {
	table := c.plan.Table + " t"
	if digest := s.Match[max(len(s.Match)-1, 0):]; s.Seeks && len(digest) > 0 && c.plan.Columns[digest[0]].Expression != "" {
		// Each of a key's rows gets its digest once, and not once for each given row.
		keys := keysOf(s)
		rows, err := c.stage(ctx, "INSERT", keys)
		if err != nil {
			return "", 0, err
		}
		table = rows.name + " k STRAIGHT_JOIN " + table + " ON " + rows.own("k") + " AND " + c.plan.Where(c, keys, func(at int) string { return "k." + stageColumn(at) })
		s.Seeks = false
	}
	rows, err := c.stage(ctx, "INSERT", s)
	tables := rows.name + " s STRAIGHT_JOIN " + table
	if !s.Seeks {
		tables = table + " STRAIGHT_JOIN " + rows.name + " s"
	}
	return tables + " ON " + rows.own("s") + " AND " + c.plan.Where(c, s, c.Given), rows.first, err
}

// keysOf returns the distinct keys of a statement that also matches a digest.
func keysOf(s database.Statement) database.Statement {
	width := slices.Index(s.Columns, s.Match[len(s.Match)-1])
	keys := database.Statement{Columns: s.Columns[:width], Match: s.Match[:len(s.Match)-1], Null: s.Null, Seeks: true}
	seen := map[string]bool{}
	for _, r := range s.Rows {
		rest := r
		for range width {
			_, rest = rest.Cut()
		}
		if key := r[:len(r)-len(rest)]; !seen[string(key)] {
			keys.Rows, seen[string(key)] = append(keys.Rows, key), true
		}
	}
	return keys
}

func (c *conn) emptyStages(ctx context.Context) error {
	for _, s := range c.stages {
		if s.used == 0 {
			continue
		}
		if err := c.Exec(ctx, "TRUNCATE "+s.name); err != nil {
			return err
		}
		s.used = 0
	}
	return nil
}
