package conformance

import (
	"strings"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

func mysqlSpellings(j *job) {
	j.takes(
		[3]string{"set('a', 'b')", "b,a", "a,b"},
		[3]string{"decimal(5, 2)", "+1.5", "1.50"},
		[3]string{"datetime(3)", "2024-01-02T03:04:05+01:00", "2024-01-02 02:04:05.000"},
		[3]string{"time", "9:05 PM", "21:05:00"},
		[3]string{"float", "0.10000000149011612", "0.1"},
		[3]string{"boolean", "yes", "1"},
	)
}

func requiredPrimaryKey(j *job) {
	setting := "sql_require_primary_key"
	if j.db.Product == dbtest.ProductMariaDB {
		setting = "innodb_force_primary_key"
	}
	j.sql("SET GLOBAL " + setting + " = on")
	defer j.sql("SET GLOBAL " + setting + " = off")
	j.sync(0, "id,v\n1,a\n1,b\n2,c\n", "-k", "id")
	j.sync(0, "id,v\n1,a\n2,d\n")
	j.expect("SELECT * FROM t", "1,a", "2,d")
	j.run(0, "diff", "dump.csv", j.table("t"), "-k", "id")
}

func invisibleColumns(j *job) {
	j.sql("CREATE TABLE a (id integer PRIMARY KEY, at integer, h varchar(9) INVISIBLE)", "INSERT INTO a (id, at, h) VALUES (1, 1, 'kept')", "CREATE TABLE t LIKE a")
	arguments := []string{"sync", j.table("a"), "-k", "id", "--state", "state", "--to", j.table("t"), "--since-column", "at"}
	j.run(0, arguments...)
	j.expect("SELECT h FROM t", "kept")
	j.sql("UPDATE a SET at = 2, h = 'changed'")
	j.run(0, arguments...)
	j.expect("SELECT h FROM t", "changed")
}

func binaryUUIDs(j *job) {
	j.sql("CREATE TABLE t (id binary(16) PRIMARY KEY, v text)")
	j.sync(0, "id,v\n123e4567-e89b-12d3-a456-426614174000,a\n", "-k", "id")
	const dump = "id,v\n123E4567-E89B-12D3-A456-426614174000,b\n"
	j.sync(0, dump).counts(0, 1, 0)
	j.expect("SELECT hex(id), v FROM t", "123E4567E89B12D3A456426614174000,b")
	j.settled(dump)
}

func selfUpdatingColumns(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, v text, at datetime ON UPDATE CURRENT_TIMESTAMP)")
	j.sync(0, "id,v,at\n1,a,2020-01-01\n", "-k", "id")
	j.sync(0, "id,v,at\n1,b,2020-01-01\n")
	j.expect("SELECT v, year(at) FROM t", "b,2020")
}

// unshownChildren checks roles to which the server does not show a foreign key.
func unshownChildren(j *job) {
	role := "role_" + j.db.Name
	account := role + "@'127.0.0.1'"
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, v text)", "CREATE TABLE child (id integer, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)",
		"CREATE USER "+account+" IDENTIFIED BY '"+dbtest.Password+"'",
		"GRANT SELECT, INSERT, UPDATE, DELETE ON t TO "+account, "GRANT CREATE TEMPORARY TABLES ON "+j.db.Name+".* TO "+account)
	sync := func(code int, dump string) outcome {
		j.Helper()
		return j.run(code, "sync", j.write("dump.csv", dump), "-k", "id", "--state", "state", "--to", strings.Replace(j.table("t"), dbtest.User+":", role+":", 1))
	}
	sync(0, "id,v\n1,a\n2,b\n3,c\n")
	j.sql("INSERT INTO child VALUES (1)")
	sync(2, "id,v\n3,d\n").says("rejected 2 keys", "grant it SELECT")
	j.sql("GRANT SELECT ON " + j.db.Name + ".* TO " + account)
	sync(2, "id,v\n3,d\n").says("rejected 1 key", "child")
	j.expect("SELECT * FROM t", "1,a", "3,d")
	j.expect("SELECT * FROM child", "1")
}
