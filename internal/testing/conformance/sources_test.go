package conformance

import (
	"time"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

func queries(j *job) {
	j.sql("CREATE TABLE t (id integer, v text)", "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (2, 'c')")
	diff := func(code int, query string) outcome {
		j.Helper()
		return j.run(code, "diff", j.write("dump.csv", "id,n\n1,1\n2,2\n"), j.db.URL, "-k", "id", "--query", query)
	}
	diff(0, "WITH c AS (SELECT id, count(*) AS n FROM t GROUP BY id) SELECT * FROM c ORDER BY id;\n")
	diff(1, `SELECT "id", 1 AS n FROM t WHERE id = 1 -- a comment`).counts(0, 0, 1)
	diff(2, "SELECT id, nope FROM t").says("nope")
	diff(2, "SELECT id, id FROM t").says("id")
	diff(2, "SELECT id FROM t; DELETE FROM t")
	diff(2, "DELETE FROM t RETURNING id")
	j.run(2, "diff", "dump.csv", j.db.URL, "-k", "id").says("--query")
	j.expect("SELECT count(*) FROM t", "3")
}

// follow delivers table s incrementally, and checks how many rows that read.
func (j *job) follow(rows int64, flags ...string) outcome {
	j.Helper()
	o := j.run(0, append([]string{"sync", j.table("s"), "-k", "id", "--state", "state", "--to", j.table("t"), "--since-column", "at"}, flags...)...)
	if o.Rows != rows {
		j.Fatalf("read %d rows, want %d", o.Rows, rows)
	}
	return o
}

func sinceTime(j *job) {
	j.sql("CREATE TABLE s (id integer, v text, at "+j.pick("timestamptz", "datetime(6)", "DATETIME")+")",
		`INSERT INTO s VALUES (1, 'a', '2020-01-01 00:00:00'), (1, 'b', '2020-01-01 00:00:00'), (2, 'c', '2020-01-01 00:00:00'),
			(NULL, 'd', '2020-01-01 00:00:00'), (3, 'e', '2020-06-01 12:00:00.123456'), (4, 'f', '2999-01-01 00:00:00')`)
	j.follow(6).counts(5, 0, 0)
	j.follow(2).counts(0, 0, 0)
	// One of a key's rows, a late commit, a NULL key, and a row without a time.
	j.sql("UPDATE s SET v = 'B', at = (SELECT at FROM (SELECT at FROM s WHERE id = 3) x) WHERE v = 'b'",
		j.pick("SET TimeZone = 'UTC'", "SELECT 1", "SELECT 1"),
		"INSERT INTO s VALUES (5, 'g', '2020-06-01 06:28:00'), (NULL, 'h', '2021-01-01 00:00:00'), (6, 'i', NULL)")
	j.follow(8, "--overlap", "6h").counts(2, 2, 0)
	j.same(j.rows("SELECT id, v FROM t"), j.rows("SELECT id, v FROM s"))

	for column, cause := range map[string]string{"att": "did you mean", "v": "no numbers"} {
		j.run(2, "sync", j.table("s"), "--state", "state", "--to", j.table("t"), "--since-column", column).says(cause)
	}
	j.run(2, "sync", j.table("s"), "--state", "state", "--to", j.table("t"), "--since-column", "at", "--overlap", "5").says("duration")
}

func sinceNumber(j *job) {
	j.sql("CREATE TABLE s (id integer, at bigint)", "INSERT INTO s VALUES (1, 5), (2, 9007199254740993), (3, 9007199254740992)")
	j.follow(3, "--overlap", "0")
	j.sql("INSERT INTO s VALUES (4, 9007199254740993)") // a tie
	j.follow(2, "--overlap", "0").counts(1, 0, 0)
	j.follow(3)
}

func sqliteSinceSpellings(j *job) {
	j.sql("CREATE TABLE s (id, at)", "INSERT INTO s VALUES (1, '2020-01-01T08:00:00Z'), (2, '2019-01-01')")
	j.follow(2)
	j.sql("INSERT INTO s VALUES (3, '2020-01-01 09:00:00'), (4, '2020-01-01 04:00:00-05:00'), (5, 'soon')")
	j.follow(4).counts(3, 0, 0)
}

func postgresReplicas(j *job) {
	j.sql("CREATE TABLE s (id integer, at integer)", "INSERT INTO s VALUES (1, 1), (2, 1)")
	standby := dbtest.Start(j.T, j.db.Standby).Database(j.db.Name)
	sync := func(code int, db dbtest.Database) outcome {
		j.Helper()
		return j.run(code, "sync", db.URL+"#s", "-k", "id", "--state", "state", "--to", "sqlite:copy.db#t", "--since-column", "at")
	}
	await := func(query, want string) {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			got, err := standby.Rows(j.Context(), query)
			if j.must(err); got[0] == want {
				return
			} else if time.Now().After(deadline) {
				j.Fatalf("%s gives %q, want %q", query, got, want)
			}
		}
	}
	sync(0, standby).counts(2, 0, 0)
	j.must(standby.Exec(j.Context(), "SELECT pg_wal_replay_pause()"))
	await("SELECT pg_get_wal_replay_pause_state()", "paused")
	j.sql("INSERT INTO s VALUES (3, 1)") // which the column's values do not show
	sync(0, j.db).counts(1, 0, 0)
	sync(3, standby).says("behind")
	j.must(standby.Exec(j.Context(), "SELECT pg_wal_replay_resume()"))
	await("SELECT pg_last_wal_replay_lsn() >= '"+j.rows("SELECT pg_current_wal_flush_lsn()")[0]+"'", "t")
	sync(0, standby).counts(0, 0, 0)
}
