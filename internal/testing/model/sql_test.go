package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// dialect is the SQL that differs between databases.
type dialect struct {
	// reset drops the tables of the last scenario.
	reset []string
	// exists has a row if table t does, and busy while another session could commit.
	exists, busy string
	// serial and random define an own column.
	serial, random string
	// version changes when a row is written. If it cannot, a table with an own column
	// also has the column "written" of type stampColumn, kept by stampTriggers.
	version, stampColumn string
	stampTriggers        []string
	// upperTriggers put the column "stamp" in upper case.
	upperTriggers []string
	// exact makes a text column tell letter case and trailing spaces apart.
	exact string
	// standardKeys is set if a foreign key may be deferred, or SET DEFAULT.
	standardKeys bool
}

var dialects = map[dbtest.Product]dialect{
	dbtest.ProductPostgres: {
		reset:  []string{"DROP TABLE IF EXISTS c1, c2, t, src"},
		exists: "SELECT 1 WHERE to_regclass('t') IS NOT NULL",
		busy: `SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
			AND backend_type = 'client backend' AND state <> 'idle'`,
		serial: "integer GENERATED ALWAYS AS IDENTITY", random: "text DEFAULT gen_random_uuid()",
		version: "xmin",
		upperTriggers: []string{
			"CREATE OR REPLACE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.stamp = upper(NEW.stamp); RETURN NEW; END'",
			"CREATE TRIGGER shout BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION shout()",
		},
		standardKeys: true,
	},
	dbtest.ProductMySQL:   mysqlDialect("utf8mb4_0900_bin"),
	dbtest.ProductMariaDB: mysqlDialect("utf8mb4_nopad_bin"),
	dbtest.ProductSQLite: {
		reset: []string{
			"PRAGMA synchronous = off; PRAGMA foreign_keys = off",
			"DROP TABLE IF EXISTS c1; DROP TABLE IF EXISTS c2; DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS src",
		},
		exists: "SELECT 1 FROM sqlite_schema WHERE name = 't'",
		busy:   "SELECT 1 WHERE false",
		serial: "INTEGER PRIMARY KEY AUTOINCREMENT", random: "TEXT DEFAULT (hex(randomblob(6)))",
		version: "rowid", stampColumn: "INTEGER DEFAULT 0",
		stampTriggers: []string{"CREATE TRIGGER count AFTER UPDATE ON t BEGIN UPDATE t SET written = written + 1 WHERE rowid = NEW.rowid; END"},
		upperTriggers: []string{
			"CREATE TRIGGER shout1 AFTER INSERT ON t BEGIN UPDATE t SET stamp = upper(stamp) WHERE rowid = NEW.rowid; END",
			"CREATE TRIGGER shout2 AFTER UPDATE OF stamp ON t BEGIN UPDATE t SET stamp = upper(stamp) WHERE rowid = NEW.rowid; END",
		},
		standardKeys: true,
	},
}

func mysqlDialect(exactCollation string) dialect {
	return dialect{
		reset:  []string{"DROP TABLE IF EXISTS c1, c2, t, src"},
		exists: "SELECT 1 FROM information_schema.tables WHERE table_schema = database() AND table_name = 't'",
		busy:   "SELECT 1 FROM information_schema.processlist WHERE db = database() AND id <> connection_id()",
		serial: "int AUTO_INCREMENT", random: "varchar(36) DEFAULT (uuid())",
		version: "0", stampColumn: "timestamp(6) DEFAULT current_timestamp(6) ON UPDATE current_timestamp(6)",
		upperTriggers: []string{
			"CREATE TRIGGER shout1 BEFORE INSERT ON t FOR EACH ROW SET NEW.stamp = upper(NEW.stamp)",
			"CREATE TRIGGER shout2 BEFORE UPDATE ON t FOR EACH ROW SET NEW.stamp = upper(NEW.stamp)",
		},
		exact: " COLLATE " + exactCollation,
	}
}

func sqlNames(columns []*column) []string {
	return each(columns, func(c *column) string { return c.sqlName })
}

func sqlList(columns []*column) string { return strings.Join(sqlNames(columns), ", ") }

// literal relies on the test servers' taking a backslash as itself.
func (c *column) literal(cell string) string {
	switch {
	case cell == null:
		return "NULL"
	case c.kind.bare:
		return cell
	}
	return "'" + strings.ReplaceAll(cell, "'", "''") + "'"
}

func insert(table string, columnNames []string, columns []*column, rows []record) string {
	tuples := each(rows, func(r record) string {
		return "(" + strings.Join(each(columns, func(c *column) string { return c.literal(r[c.name]) }), ", ") + ")"
	})
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES\n  %s", table, strings.Join(columnNames, ", "), strings.Join(tuples, ",\n  "))
}

// define returns the statements that create the table and its children.
func (t *table) define(s *scenario) []string {
	d := dialects[s.db.Product]
	typed := func(c *column) string {
		if c.kind == textKind && !t.folds {
			return c.sqlName + " " + c.kind.narrow[s.db.Scheme] + d.exact
		}
		return c.sqlName + " " + c.kind.narrow[s.db.Scheme]
	}
	constraint := func(k *foreignKey) string {
		text := fmt.Sprintf("FOREIGN KEY (%s) REFERENCES t (%s) ON DELETE %s ON UPDATE %s", sqlList(k.from), sqlList(k.to), k.onDelete, k.onUpdate)
		if d.standardKeys && s.chance(20) {
			text += " DEFERRABLE INITIALLY DEFERRED"
		}
		return text
	}

	var parts, after []string
	for _, c := range shuffled(s.dice, t.columns) {
		if c.notNull {
			parts = append(parts, typed(c)+" NOT NULL")
		} else {
			parts = append(parts, typed(c))
		}
		if c.unverified {
			after = append(after, d.upperTriggers...)
		}
	}
	if s.hashColumn {
		parts = append(parts, "digest varchar(64)")
	}
	if t.own != nil {
		parts = append(parts, "own "+map[*kind]string{intKind: d.serial, textKind: d.random}[t.own.kind])
		if d.stampColumn != "" {
			parts = append(parts, "written "+d.stampColumn)
			after = append(after, d.stampTriggers...)
		}
	}
	for i, unique := range t.uniques {
		switch {
		case unique[0] == t.own && strings.Contains(d.serial, "PRIMARY KEY"):
		case i == 0 && t.primary:
			parts = append(parts, "PRIMARY KEY ("+sqlList(unique)+")")
		default:
			parts = append(parts, "UNIQUE ("+sqlList(unique)+")")
		}
	}
	if t.checked {
		parts = append(parts, "CHECK ("+s.column("qty").sqlName+" >= 0)")
	}
	if t.self != nil {
		parts = append(parts, constraint(t.self))
	}
	for _, child := range t.children {
		after = append(after, createTable(child.table, append(each(child.columns(), typed), constraint(child))))
	}
	return slices.Insert(after, 0, createTable("t", parts))
}

func createTable(name string, parts []string) string {
	return "CREATE TABLE " + name + " (\n  " + strings.Join(parts, ",\n  ") + ")"
}
