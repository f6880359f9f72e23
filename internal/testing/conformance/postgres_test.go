package conformance

import (
	"fmt"
	"strings"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// takes checks that each column keeps a cell without a second write, and gives it
// back in a spelling of its own.
func (j *job) takes(cases ...[3]string) {
	for i, c := range cases {
		declared, cell, kept := c[0], c[1], c[2]
		j.Log(declared, cell)
		table := fmt.Sprint("kept", i)
		j.sql("CREATE TABLE " + table + " (id integer, v " + declared + ", own integer)")
		flags := []string{"sync", "dump.csv", "-k", "id", "--state", table, "--to", j.table(table)}
		line := `1,"` + strings.ReplaceAll(cell, `"`, `""`) + "\"\n"
		j.write("dump.csv", "id,v\n"+line)
		j.run(0, append(flags, "--dry-run")...)
		j.run(0, flags...)
		j.sql("UPDATE " + table + " SET own = 1")
		j.write("dump.csv", "id,v\n"+line+"1,\n")
		j.run(0, flags...)
		j.expect("SELECT own FROM "+table+" WHERE concat(v, '') = '"+kept+"'", "1")
	}
}

func postgresSpellings(j *job) {
	j.sql("CREATE DOMAIN cents AS numeric(5, 2)", "CREATE TYPE mood AS ENUM ('sad', 'ok')", "CREATE TYPE pair AS (a integer, b text)")
	j.takes(
		[3]string{"numeric(6, 2)[]", "{ 1.5, NULL }", "{1.50,NULL}"},
		[3]string{"cents[]", "[1.5, null]", "{1.50,NULL}"},
		[3]string{"text[]", `["a", "b c", "", "NULL", "q\"", null]`, `{a,"b c","","NULL","q\"",NULL}`},
		[3]string{"text[]", `{a b , "c,d"}`, `{"a b","c,d"}`},
		[3]string{"integer[]", "[[1,2],[3,4]]", "{{1,2},{3,4}}"},
		[3]string{"integer[]", "[0:1]={+7,8}", "[0:1]={7,8}"},
		[3]string{"integer[]", "[]", "{}"},
		[3]string{"boolean[]", "[true,false]", "{t,f}"},
		[3]string{"char(2)[]", "{a}", `{"a "}`},
		[3]string{"jsonb[]", `[{"b":1,"a":[2]}]`, `{"{\"a\": [2], \"b\": 1}"}`},
		[3]string{"mood[]", `["ok"]`, "{ok}"},
		[3]string{"inet", "0:0::1/128", "::1"},
		[3]string{"macaddr", "08-00-2B-01-02-03", "08:00:2b:01:02:03"},
		[3]string{"int4range", "[1, 3]", "[1,4)"},
		[3]string{"point", "( 1.0, 2 )", "(1,2)"},
		[3]string{"pair", `( 1,"x")`, "(1,x)"},
		[3]string{"timetz(0)", "9:05+1", "09:05:00+01"},
		[3]string{"bit(3)", "101", "101"},
		[3]string{"xml", "<a/>", "<a/>"},
		[3]string{"jsonb", `{"b":1.50,"a":1e2}`, `{"a": 100, "b": 1.50}`},
	)
	j.refuses(
		misfit{"numeric(5, 2)[]", "{1.01}", []string{"{1.005}", "{1000}", "{1", "1"}},
		misfit{"cents[]", "{1.01}", []string{"{1.005}"}},
		misfit{"real[]", "{0.1}", []string{"{0.123456789}"}},
		misfit{"varchar(2)[]", "{ab}", []string{"{abc}"}},
		misfit{"timetz(0)", "10:00:00+01", []string{"10:00:00.5+01"}},
		misfit{"interval year to month", "P1Y2M", []string{"P1Y2M3D"}},
		misfit{"bit(3)", "101", []string{"10"}},
		misfit{`"char"`, "a", []string{"ab"}},
	)
}

func postgresMoney(j *job) {
	for i, locale := range []string{"C", "de_DE.UTF-8"} {
		if j.db.Pooled() && i > 0 {
			return // its connections keep the setting that they started with
		}
		if err := j.db.Exec(j.Context(), "ALTER DATABASE "+j.db.Name+" SET lc_monetary = '"+locale+"'"); err != nil {
			dbtest.Lacks(j, err)
		}
		money, plain := fmt.Sprint("money", i), fmt.Sprint("plain", i)
		j.sql("CREATE TABLE "+money+" (id integer, m money)", "CREATE TABLE "+plain+" (id integer, m numeric(12, 2))")
		j.write("dump.csv", "id,m\n1,12.50\n2,-1234.5\n3,1.005\n4,1.5k\n")
		j.run(2, "sync", "dump.csv", "-k", "id", "--state", money, "--to", j.table(money)).says("rejected 2 keys", "key 3:", "key 4:")
		j.run(0, "sync", j.table(money), "-k", "id", "--state", plain, "--to", j.table(plain))
		j.run(0, "sync", j.table(money), "-k", "id", "--state", money+"-copy", "--to", j.table(money+"_copy"))
		for _, table := range []string{money, plain, money + "_copy"} {
			j.expect("SELECT id, m::numeric(12, 2) FROM "+table, "1,12.50", "2,-1234.50")
			j.run(0, "diff", j.table(money), j.table(table), "-k", "id")
		}
	}
}

func identityColumns(j *job) {
	j.sql("CREATE TABLE t (id integer GENERATED ALWAYS AS IDENTITY, sku text PRIMARY KEY, v text, own text)")
	j.sync(0, "id,sku,v\n1,x,a\n2,y,b\n", "-k", "sku")
	j.sql("UPDATE t SET own = 'kept'")
	j.sync(0, "id,sku,v\n1,x,c\n7,y,b\n")
	j.expect("SELECT id, sku, v FROM t", "1,x,c", "7,y,b")
	j.expect("SELECT own FROM t WHERE id = 1", "kept")
	j.sql("INSERT INTO t (sku) VALUES ('z')")
	j.expect("SELECT id FROM t WHERE sku = 'z'", "8")
}

func sequences(j *job) {
	j.sql("CREATE SEQUENCE down INCREMENT -1", "CREATE SEQUENCE ahead START 500",
		"CREATE TABLE t (id serial PRIMARY KEY, d bigint DEFAULT nextval('down'), a integer DEFAULT nextval('ahead'), n integer CHECK (n > 0))")
	j.sync(2, "id,d,a,n\n1,-5,1,1\n20,-2,2,1\n900,-900,900,0\n", "-k", "id")
	j.sql("INSERT INTO t (n) VALUES (9)")
	j.expect("SELECT id, d, a FROM t WHERE n = 9", "21,-6,500")

	// The usual grant to an application's role lets it draw numbers, but not set them.
	j.sql("CREATE TABLE u (id serial)")
	url := j.asRole("ALL ON u", "USAGE ON SEQUENCE u_id_seq")
	j.run(0, "sync", j.write("dump.csv", "id\n40\n"), "-k", "id", "--state", "u", "--to", url+"#u")
	j.sql("INSERT INTO u DEFAULT VALUES")
	j.expect("SELECT id FROM u", "40", "41")
}

// asRole makes later sessions of keydiff act as a role with just these grants.
func (j *job) asRole(grants ...string) (url string) {
	role := "role_" + j.db.Name
	j.sql("CREATE ROLE " + role + " LOGIN PASSWORD '" + dbtest.Password + "'")
	for _, grant := range grants {
		j.sql("GRANT " + grant + " TO " + role)
	}
	return strings.Replace(j.db.Direct().URL, dbtest.User+":", role+":", 1)
}

func publications(j *job) {
	j.sql("CREATE PUBLICATION everything FOR ALL TABLES")
	j.sync(0, "id,v\n1,a\n2,b\n", "-k", "id")
	j.sync(0, "id,v\n1,c\n")
	j.expect("SELECT * FROM t", "1,c")
}

func partitions(j *job) {
	j.sql("CREATE TABLE t (id integer, region text, v text, PRIMARY KEY (id, region)) PARTITION BY LIST (region)",
		"CREATE TABLE north PARTITION OF t FOR VALUES IN ('n')", "CREATE TABLE south PARTITION OF t FOR VALUES IN ('s')",
		"CREATE TABLE child (id integer, region text, FOREIGN KEY (id, region) REFERENCES north ON DELETE CASCADE)")
	j.sync(0, "id,region,v\n1,n,a\n1,s,b\n2,n,c\n3,n,d\n", "-k", "id")
	j.sql("INSERT INTO child VALUES (2, 'n')")
	j.sync(2, "id,region,v\n1,n,a\n3,s,d\n4,w,e\n").says("rejected 2 keys", "key 2:", "key 4:")
	j.expect("SELECT * FROM t", "1,n,a", "2,n,c", "3,s,d")
	j.sync(2, "id,region,v\n1,n,a\n2,s,c\n3,s,d\n").says("key 2:", "child")
	j.expect("SELECT id FROM child", "2")
}

func rowSecurity(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, v text)", "ALTER TABLE t ENABLE ROW LEVEL SECURITY", "CREATE POLICY p ON t USING (true)",
		"CREATE TABLE child (id integer REFERENCES t ON DELETE CASCADE)")
	table := j.asRole("ALL ON t, child") + "#t"
	sync := func(code int, dump string, flags ...string) outcome {
		j.Helper()
		return j.run(code, append([]string{"sync", j.write("dump.csv", dump), "-k", "id", "--state", "state", "--to", table}, flags...)...)
	}
	sync(0, "id,v\n1,a\n2,b\n3,c\n4,d\n")
	j.run(0, "diff", "dump.csv", table, "-k", "id")

	j.sql("ALTER POLICY p ON t USING (id > 1) WITH CHECK (v <> 'no')")
	j.run(3, "diff", "dump.csv", table, "-k", "id").says("--allow row-security")
	j.run(1, "diff", "dump.csv", table, "-k", "id", "--allow", "row-security").counts(0, 0, 1)
	sync(3, "id,v\n1,a\n", "--rebuild").says("--allow row-security")
	sync(2, "id,v\n2,no\n3,x\n4,d\n").says("rejected 2 keys", "key 1: its rows are not to be seen", "key 2:")
	j.expect("SELECT * FROM t", "1,a", "2,b", "3,x", "4,d")

	// A cascade reaches rows that the role cannot see.
	j.sql("ALTER POLICY p ON t USING (true)", "INSERT INTO child VALUES (4)", "ALTER TABLE child ENABLE ROW LEVEL SECURITY")
	sync(2, "id,v\n1,a\n2,b\n3,x\n").says("key 4:", "child", "--allow cascade")
	j.expect("SELECT * FROM child", "4")
	j.run(3, "sync", j.write("dump.csv", "id\n4\n"), "-k", "id", "--state", "child", "--to", strings.TrimSuffix(table, "t")+"child").says("--allow row-security")
}

func reloadedSource(j *job) {
	j.sql("CREATE TABLE t AS SELECT 1 AS id", "CREATE VIEW v AS SELECT * FROM t",
		"CREATE FUNCTION f() RETURNS SETOF integer LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT id FROM t; END'")
	j.write("dump.csv", "id\n1\n")
	for _, c := range []struct {
		reload string
		source []string
		code   int
	}{
		{"TRUNCATE t; INSERT INTO t VALUES (1)", []string{j.table("t")}, 0},
		{"TRUNCATE t; INSERT INTO t VALUES (1)", []string{j.db.URL, "--query", "SELECT * FROM v"}, 0},
		{"TRUNCATE t; INSERT INTO t VALUES (1)", []string{j.db.URL, "--query", "SELECT id FROM f() id"}, 2},
		{"DROP TABLE t CASCADE; CREATE TABLE t AS SELECT 1 AS id", []string{j.table("t")}, 0},
	} {
		conn, err := j.db.Connect(j.Context())
		j.must(err)
		j.must(conn.Exec(j.Context(), append([]string{"BEGIN"}, strings.Split(c.reload, "; ")...)...))
		cmd := j.command(append([]string{"diff", "-k", "id", "dump.csv"}, c.source...)...)
		j.must(cmd.Start())
		j.await("SELECT count(*) FROM pg_locks WHERE NOT granted", "1")
		j.must(conn.Exec(j.Context(), "COMMIT"))
		j.must(conn.Close())
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != c.code {
			j.Fatalf("%v: %v, want exit status %d", c.source[1:], err, c.code)
		}
	}
}

func columnGrants(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, v text, secret text)")
	url := j.asRole("SELECT (id, v), INSERT (id, v), UPDATE (id, v), DELETE ON t")
	for _, dump := range []string{"id,v\n1,a\n2,b\n", "id,v\n1,c\n"} {
		j.run(0, "sync", j.write("dump.csv", dump), "-k", "id", "--state", "state", "--to", url+"#t")
	}
	j.expect("SELECT id, v FROM t", "1,c")
}
