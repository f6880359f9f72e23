package conformance

import (
	"fmt"
	"strings"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

func textSurvives(j *job) {
	dump := "id,v\n1,\n2,\"\"\n3,\"it's \"\"q\"\"\"\n4,\"a\tb\r\nc\\\"\n5,\\N\n6,NULL\n7,Zoë 😀 日本\n8,007\n9, x \n10,\\.\n11,\"{a,b}\"\n12,\x01\x1a\n" +
		"13," + strings.Repeat("long'\\", 200_000) + "\n"
	j.sync(0, dump, "-k", "id")
	j.run(0, "diff", "dump.csv", j.table("t"), "-k", "id")
	j.expect("SELECT v FROM t WHERE id IN ('1', '2', '5', '7')", "NULL", `""`, `"\\N"`, `"Zoë 😀 日本"`)
	j.sql("UPDATE t SET v = 'drift'") // the same cells again, as updates
	j.sync(0, dump, "--rebuild").counts(0, 13, 0)
	j.settled(dump)
}

func typesSurvive(j *job) {
	j.sql(j.pick(
		"CREATE TABLE t (id bigint PRIMARY KEY, d numeric(20, 4), f float8, b boolean, day date, at timestamp, zoned timestamptz, raw bytea)",
		"CREATE TABLE t (id bigint PRIMARY KEY, d decimal(20, 4), f double, b boolean, day date, at datetime(6), zoned timestamp(6) NULL, raw blob)",
		"CREATE TABLE t (id INTEGER PRIMARY KEY, d DECIMAL(20, 4), f REAL, b BOOLEAN, day DATE, at DATETIME, zoned TEXT, raw BLOB)"))
	const dump = "id,d,f,b,day,at,zoned,raw\n" +
		"9223372036854775807,12345678901.2300,0.10000000000000001,t,2024-02-29,2024-01-02T03:04:05.000001,2024-06-01 12:00:00.5+02:00,\\x00ff5c27\n" +
		"0,-0.0001,1.7976931348623157e308,false,1000-01-01,9999-12-31 23:59:59,2001-01-01T00:00:00Z,\\x\n" +
		"-1,5,5e-324,1,1970-01-01,1969-12-31 23:59:59.999999,1999-12-31 23:30:00-05:00,\n" +
		"2,,,,,,,\n"
	j.sync(0, dump, "-k", "id").counts(4, 0, 0)
	j.settled(dump)
	j.sql("UPDATE t SET d = 9, f = 9, b = NULL, day = NULL, at = NULL, zoned = NULL, raw = NULL")
	j.sync(0, dump, "--rebuild").counts(0, 4, 0)
	j.settled(dump)
	j.run(0, "diff", "dump.csv", j.table("t"), "-k", "id")
	j.expect("SELECT zoned, raw FROM t WHERE id > 2", j.pick(
		`"2024-06-01 10:00:00.5+00","\\x00ff5c27"`, `"2024-06-01 10:00:00.500000","\\x00ff5c27"`, `"2024-06-01 12:00:00.5+02:00","\\x00ff5c27"`))

	// A typed source makes its own table, in this database and in another kind.
	for state, to := range map[string]string{"same": j.table("copy"), "other": "sqlite:copy.db#copy"} {
		copying := []string{"sync", j.table("t"), "-k", "id", "--state", state, "--to", to}
		j.run(0, copying...).counts(4, 0, 0)
		j.run(0, append(copying, "--rebuild")...).counts(0, 0, 0)
		j.run(0, "diff", j.table("t"), to, "-k", "id")
	}
	j.run(0, "sync", j.table("t"), "-k", "id", "--state", "files", "--to", "all.parquet")
	j.run(0, "diff", "all.parquet", j.table("t"), "-k", "id", "--ignore", "_op")
}

func rules(j *job) {
	j.sql("CREATE TABLE t (id integer, n decimal(9, 2), v text, w text)")
	const dump = "id,n,v,w\n1,NA,NA,\"\"\n2,\"\", x ,\n3,\"1.234,25\",y,\n"
	j.sync(0, dump, "-k", "id", "--null", "NA", "--empty-is-null", "--trim", "--type", `"n=decimal:1.234,5"`)
	j.expect("SELECT * FROM t", `1,NULL,NULL,""`, `2,NULL," x ",NULL`, "3,1234.25,y,NULL")
	j.settled(dump)
}

func rejectsRows(j *job) {
	j.sql("CREATE TABLE parent (id integer PRIMARY KEY)", "INSERT INTO parent VALUES (1)",
		"CREATE TABLE t (id integer PRIMARY KEY, n integer NOT NULL CHECK (n < 100), p integer, FOREIGN KEY (p) REFERENCES parent (id)"+
			j.pick(" DEFERRABLE INITIALLY DEFERRED)", ")", " DEFERRABLE INITIALLY DEFERRED)"))
	const good = "id,n,p\n1,1,1\n9,9,\n"
	j.sync(2, good+"2,100,1\n3,,1\n4,abc,1\n5,5,7\n6,1,1\n6,2,1\nx,1,1\n", "-k", "id").says(
		"rejected 6 keys", "key 2:", `key 3: column "n" cannot be NULL`, `key 4: column "n"`, "key 5:", "key 6:", "key x:")
	j.expect("SELECT * FROM t", "1,1,1", "9,9,NULL")
	j.sync(2, "id,n,p\n1,500,1\n9,8,\n2,2,1\n").says("rejected 1 key", "key 1:")
	j.expect("SELECT * FROM t", "1,1,1", "9,8,NULL", "2,2,1")
	j.sync(0, good)
	j.settled(good)
}

// misfit is a column's type, with a value that it keeps and some that it would not.
type misfit struct {
	declared, fits string
	others         []string
}

func (j *job) refuses(cases ...misfit) {
	for i, c := range cases {
		j.Log(c.declared)
		table := "t" + string(rune('a'+i))
		j.sql("CREATE TABLE " + table + " (id integer, v " + c.declared + ")")
		flags := []string{"sync", "dump.csv", "-k", "id", "--state", table, "--to", j.table(table)}
		dump := "id,v\n0," + c.fits + "\n"
		all := dump
		for n, other := range c.others {
			all += string(rune('1'+n)) + "," + other + "\n"
		}
		j.write("dump.csv", all)
		for _, dry := range []string{"--dry-run", "--dry-run=false"} {
			if o := j.run(min(2, 2*len(c.others)), append(flags, dry)...); len(c.others) > 0 {
				o.says(fmt.Sprintf(" %d key", len(c.others)), `column "v"`)
			}
		}
		j.expect("SELECT id FROM "+table, "0")
		j.write("dump.csv", dump)
		j.run(0, flags...)
		j.run(0, append(flags, "--rebuild")...).counts(0, 0, 0)
	}
}

func refusesRounding(j *job) {
	cases := []misfit{
		{"bigint", "12.0", []string{"1.5", "9223372036854775808"}},
		{"double precision", "0.30000000000000004", []string{"9007199254740993", "0.123456789012345678901", "1e999"}},
	}
	if j.db.Scheme == "sqlite" {
		j.refuses(append(cases,
			misfit{"DECIMAL(30, 20)", "1.50", []string{"0.12345678901234567891"}},
			misfit{"REAL", "Infinity", []string{"NaN"}},
			misfit{"DATE", "20240101", []string{"01012024", "1e3", "1.50"}})...)
		return
	}
	j.refuses(append(cases,
		misfit{"decimal(5, 2)", "1.500", []string{"1.005", "1000"}},
		misfit{"varchar(3)", "äöü", []string{"abcd", "abc ", "a     "}},
		misfit{"char(3)", "a", []string{"abcd", "a "}},
		misfit{"float(24)", "0.1", []string{"0.123456789", "16777217"}},
		misfit{"date", "2024-01-01 00:00:00", []string{"2024-01-01 10:00:00", "2023-02-29"}},
		misfit{"time(0)", "10:00:00", []string{"10:00:00.5"}},
		misfit{j.pick("timestamp(3)", "datetime(3)", ""), "2024-01-01 10:00:00.125", []string{"2024-01-01 10:00:00.1255"}},
	)...)
}

func postgresTypes(j *job) {
	j.sql("CREATE DOMAIN short AS varchar(2)", "CREATE TYPE mood AS ENUM ('sad', 'ok')")
	j.refuses(
		misfit{"short", "ab", []string{"abc"}},
		misfit{"mood", "ok", []string{"OK"}},
		misfit{"text", "a", []string{"a\x00b"}},
		misfit{"numeric", "NaN", nil},
		misfit{"date", "0044-03-15 BC", nil},
		misfit{"timestamptz", "-infinity", []string{"2024-01-01 00:00:00.1234567Z"}},
		misfit{"interval", "1 year -3 days 04:05:06.5", nil},
		misfit{"uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", []string{"a"}},
		misfit{"jsonb", `"{""b"":1.0, ""aa"":[null]}"`, []string{"{"}},
		misfit{"integer[]", `"{1,2}"`, []string{"x"}},
	)
	j.sql("CREATE TABLE t (id inet, n integer GENERATED ALWAYS AS (v * 2) STORED, v integer)")
	j.sync(2, "id,n,v\n::1,2,1\n0::1,4,2\nx,6,3\n", "-k", "id").says("another spelling")
	j.sync(0, "id,n,v\n::1,2,1\n")
	j.expect("SELECT * FROM t", "::1,2,1")
}

func mysqlTypes(j *job) {
	own := misfit{"json", `"{""b"":1.0, ""aa"":[null]}"`, []string{"{", "1234567890.123456789012"}}
	if j.db.Product == dbtest.ProductMariaDB {
		own = misfit{"uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", []string{"a"}}
	}
	j.refuses(own,
		misfit{"enum('sad', 'it''s')", "it's", []string{"SAD", "1"}},
		misfit{"varchar(5) CHARSET latin1", "é", []string{"日本"}},
		misfit{"tinytext", "a", []string{strings.Repeat("é", 200), "a" + strings.Repeat(" ", 300)}},
		misfit{"binary(2)", `\x0001`, []string{`\x01`}},
		misfit{"year", "2024", []string{"24"}},
		misfit{"bit(9)", "300", []string{"512"}},
		misfit{"boolean", "2", []string{"maybe"}},
		misfit{"bigint unsigned", "18446744073709551615", []string{"-1"}},
		misfit{"decimal(5, 2) zerofill", "1.5", []string{"NaN"}},
		misfit{"datetime", "0000-00-00 00:00:00", []string{"infinity"}},
		misfit{"time", "-100:00:00", []string{"900:00:00"}},
	)
	j.sql("CREATE TABLE t (id integer) ENGINE = MyISAM")
	j.sync(2, "id\n1\n", "-k", "id").says("MyISAM")
}

func untypedColumns(j *job) {
	j.sql("CREATE TABLE t (id, v, n INTEGER)", "INSERT INTO t VALUES (1, 1.5, 'text'), ('01', 'x', 2), (2, 'gone', 3)")
	j.sync(0, "id,v,n\n1,2.5,1\n01,x,2\n", "-k", "id", "--max-deletes", "1").counts(0, 1, 1)
	j.expect("SELECT * FROM t", "1,2.5,1", "01,x,2")
}

func sqliteIndexes(j *job) {
	j.sql("CREATE TABLE t (id TEXT)", "CREATE INDEX useless ON t (id COLLATE NOCASE)", "CREATE TABLE u (id TEXT COLLATE NOCASE UNIQUE)")
	j.sync(0, "id\na\n", "-k", "id")
	j.run(0, "sync", "dump.csv", "-k", "id", "--state", "u", "--to", j.table("u"))
	j.expect("SELECT tbl_name FROM sqlite_schema WHERE name LIKE 'keydiff%'", "t")
}

func collationMerges(j *job) {
	if j.db.Scheme == "postgres" {
		j.sql("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
	}
	text := "varchar(9) COLLATE " + j.pick("loose", "utf8mb4_general_ci", "NOCASE")
	j.sql("CREATE TABLE t (id " + text + ", v text)")
	j.sync(0, "id,v\na,1\nA,2\na ,3\n", "-k", "id")
	j.sync(0, "id,v\na,4\na ,3\n").counts(0, 1, 1)
	j.expect("SELECT * FROM t", "a,4", `"a ",3`)

	j.sql("DROP TABLE t", "CREATE TABLE t (id "+text+" PRIMARY KEY"+j.pick("", "", " ON CONFLICT REPLACE")+", v text)")
	j.sync(0, "id,v\na,1\n", "--rebuild")
	for range 2 { // first as added, then as in doubt
		j.sync(2, "id,v\na,1\nA,2\n").says("key A:")
	}
	j.sync(0, "id,v\na,1\n")
	j.expect("SELECT * FROM t", "a,1")
}

func typeMerges(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, v text)")
	j.sync(0, "id,v\n7,a\n", "-k", "id")
	j.sync(2, "id,v\n7,a\n007,b\n8,c\n").says("rejected 1 key")
	j.expect("SELECT * FROM t", "7,a", "8,c")

	// A list that was made without the table takes the table's types.
	j.run(0, "snapshot", j.write("old.csv", "id,v\n7,a\n8,c\n"), "-k", "id", "--state", "state", "--overwrite")
	j.sync(2, "id,v\n007,b\n", "--partial").says("key 007:", "--rebuild")
	j.sync(2, "id,v\n7,a\n007,b\n8,c\n").counts(0, 1, 0).says("key 7:")
	j.expect("SELECT * FROM t", "7,a", "8,c")
	j.sync(0, "id,v\n7,a\n08,c\n").counts(0, 1, 0)
	j.expect("SELECT * FROM t", "7,a", "8,c")
}
