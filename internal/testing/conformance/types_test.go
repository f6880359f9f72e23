package conformance

import "fmt"

// followsTable turns a column of numbers into text, with a dump that stays as it is.
func followsTable(j *job) {
	const dump = "id,zip\n1,01234\n2,5678\n"
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, zip integer)")
	j.sync(0, dump+"3,9\n", "-k", "id")
	j.sql("CREATE TABLE u (id integer PRIMARY KEY, zip varchar(9))", "INSERT INTO u SELECT * FROM t", "DROP TABLE t", "ALTER TABLE u RENAME TO t")
	j.sync(0, dump).counts(0, 1, 1)
	j.expect("SELECT * FROM t", "1,01234", "2,5678")
	j.sync(0, "id,zip\n1,01234\n2,05678\n").counts(0, 1, 0)
}

func (j *job) syncJSON(code int, dump string, flags ...string) outcome {
	j.Helper()
	return j.run(code, append([]string{"sync", j.write("dump.json", dump), "-k", "id", "--state", "state", "--to", j.table("t")}, flags...)...)
}

func missingMembers(j *job) {
	for i, flags := range [][]string{nil, {"--hash-column", "digest"}} {
		j.sql("DROP TABLE IF EXISTS t", "CREATE TABLE t (id integer PRIMARY KEY, a varchar(9), b integer, digest varchar(41))")
		j.dir = j.TempDir()
		j.Log("round", i)
		j.syncJSON(0, `[{"id":1,"a":"x"},{"id":2},{"id":3}]`, flags...)
		j.syncJSON(0, `[{"id":1},{"id":2,"b":5},{"id":3}]`, flags...).counts(0, 2, 0)
		j.expect("SELECT id, a, b FROM t", "1,NULL,NULL", "2,NULL,5", "3,NULL,NULL")
		j.syncJSON(0, `[{"id":1},{"id":2,"b":5},{"id":3}]`, flags...).counts(0, 0, 0)
		j.syncJSON(0, `[{"id":2}]`, append(flags, "--partial")...).counts(0, 1, 0)
		j.expect("SELECT id, a, b FROM t", "1,NULL,NULL", "2,NULL,NULL", "3,NULL,NULL")
	}
}

// mixedKinds gives a JSON column each value as it is, and a column of text each one's text.
func mixedKinds(j *job) {
	if j.db.Scheme != "postgres" {
		return
	}
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, a jsonb, b text)")
	j.syncJSON(0, `[{"id":1,"a":7,"b":7},{"id":2,"a":"7","b":"7"},{"id":3,"a":"n/a","b":"n/a"},{"id":4,"a":[1],"b":true}]`)
	j.expect("SELECT id, jsonb_typeof(a), b FROM t", "1,number,7", "2,string,7", "3,string,n/a", "4,array,true")
}

// declaredTypes gives a new table the type that is declared for a typed column.
func declaredTypes(j *job) {
	j.syncJSON(0, `[{"id":1,"on":true},{"id":2,"on":false}]`, "--type", "on=int", "--rename", "on=state")
	j.expect("SELECT sum(state) FROM t", "1")
}

// sinceEpoch commits a row late by a minute, under a cursor in milliseconds.
func sinceEpoch(j *job) {
	const now = 1_700_000_000_000
	j.sql("CREATE TABLE s (id integer, at bigint)", fmt.Sprintf("INSERT INTO s VALUES (1, %d), (2, %d)", now-3_600_000, now))
	j.follow(2)
	j.sql(fmt.Sprintf("INSERT INTO s VALUES (3, %d)", now-60_000))
	j.follow(2).counts(1, 0, 0)
}
