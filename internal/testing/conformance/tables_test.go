package conformance

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

func updatesInPlace(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, v text, note varchar(9) DEFAULT 'new')",
		"CREATE TABLE child (id integer, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)")
	j.sync(0, "id,v\n01,a\n2,b\n3,c\n", "-k", "id")
	j.sql("UPDATE t SET note = 'kept'", "INSERT INTO child VALUES (1), (2)")
	j.sync(0, "id,v\n1,A\n2,b\n4,d\n").counts(1, 1, 1)
	j.expect("SELECT * FROM t", "1,A,kept", "2,b,kept", "4,d,new")
	j.expect("SELECT * FROM child", "1", "2")

	// Someone else adds a key that the dump then gains, and removes one that it changes.
	j.sql("INSERT INTO t VALUES (5, 'x', 'theirs')", "DELETE FROM t WHERE id = 4")
	j.sync(0, "id,v\n1,A\n2,b\n4,D\n5,e\n")
	j.expect("SELECT * FROM t", "1,A,kept", "2,b,kept", "4,D,new", "5,e,theirs")
}

func dependentRows(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, boss integer, desk integer UNIQUE, FOREIGN KEY (boss) REFERENCES t (id))")
	j.sync(0, "id,boss,desk\n1,2,1\n2,3,2\n3,4,3\n4,,9\n", "-k", "id")
	// Each takes the next one's desk, and the one who leaves is still a boss.
	j.sync(0, "id,boss,desk\n1,2,2\n2,3,3\n3,,4\n")
	j.expect("SELECT * FROM t", "1,2,2", "2,3,3", "3,NULL,4")
}

func wideRows(j *job) {
	header := "id"
	for i := range 500 {
		header += fmt.Sprint(",c", i)
	}
	j.sync(0, header+"\n1"+strings.Repeat(",a", 500)+"\n", "-k", "id")
	j.sync(0, header+"\n1"+strings.Repeat(",b", 500)+"\n")
	j.expect("SELECT c0, c499 FROM t", "b,b")
}

func nullKeyParts(j *job) {
	j.sql("CREATE TABLE t (a varchar(9), b integer, v text, note text, UNIQUE (a, b))")
	j.sync(0, "a,b,v\n,1,p\nx,,q\n,,r\n,,s\n\"\",1,t\n,2,u\n", "-k", "a,b")
	j.sql("UPDATE t SET note = 'kept'")
	const dump = "a,b,v\n,1,P\nx,,q\nx,,Q\n,,R\n\"\",1,t\n"
	j.sync(0, dump).counts(0, 3, 1)
	j.expect("SELECT * FROM t", "NULL,1,P,kept", "x,NULL,q,kept", "x,NULL,Q,NULL", "NULL,NULL,R,NULL", `"",1,t,kept`)
	j.settled(dump)
}

func adoptsRows(j *job) {
	j.sql("CREATE TABLE t (id integer, v text)", "INSERT INTO t VALUES (1, 'a'), (2, 'old'), (9, 'theirs')")
	const dump = "id,v\n1,a\n2,b\n3,c\n"
	j.sync(3, dump, "-k", "id").says("--max-deletes")
	j.expect("SELECT * FROM t", "1,a", "2,old", "9,theirs")
	j.sync(0, dump, "-k", "id", "--max-deletes", "1").counts(1, 1, 1)
	j.expect("SELECT * FROM t", "1,a", "2,b", "3,c")
}

func repairsDrift(j *job) {
	const dump = "id,v\n1,a\n2,b\n3,c\n"
	j.sync(0, dump, "-k", "id", "--dry-run").counts(3, 0, 0)
	j.run(2, "diff", j.table("t"), "dump.csv", "-k", "id") // the dry run made no table
	j.sync(0, dump, "-k", "id")
	j.run(0, "diff", "state", j.table("t"))
	j.sql("UPDATE t SET v = 'drift' WHERE id = '1'", "DELETE FROM t WHERE id = '2'")
	j.run(1, "diff", "state", j.table("t")).counts(0, 1, 1)
	j.sync(0, dump, "--rebuild").counts(1, 1, 0)
	j.expect("SELECT * FROM t", "1,a", "2,b", "3,c")
	j.sql("DELETE FROM t")
	j.sync(3, dump).says("--rebuild")
	j.sql("DROP TABLE t")
	j.sync(3, dump).says("--rebuild")
	j.sync(0, dump, "--rebuild").counts(3, 0, 0)
	j.run(3, "sync", "dump.csv", "--state", "state", "--to", j.table("other")).says("--retarget")
}

func hashColumn(j *job) {
	sync := func(code int, table, dump string) outcome {
		j.Helper()
		return j.run(code, "sync", j.write("dump.csv", dump), "-k", "id", "--to", j.table(table), "--hash-column", "h")
	}
	j.sql("CREATE TABLE typed (id integer, v decimal(5, 2), h char(41))", "CREATE TABLE short (id integer, v text, h integer)")
	for _, table := range []string{"created", "typed"} {
		sync(0, table, "id,v\n1,1.50\n2,2\n2,3\n3,4\n").counts(3, 0, 0)
		sync(0, table, "id,v\n1,1.50\n2,3\n2,2\n3,4\n").counts(0, 0, 0)
		j.sql("UPDATE " + table + " SET h = NULL WHERE id = '1'")
		sync(0, table, "id,v\n1,1.50\n2,3\n2,2\n3,4\n").counts(0, 1, 0)
		sync(0, table, "id,v\n1,1.50\n2,2\n4,5\n").counts(1, 1, 1)
		j.expect("SELECT id, length(h) FROM "+table, "1,41", "2,41", "4,41")
	}
	// A table that is created gets the digests that its own types will ask for.
	j.sql("CREATE TABLE source (id integer, f "+j.pick("real, z timestamptz, m money", "float, z timestamp NULL, m bigint unsigned", "REAL, z, m")+")",
		"INSERT INTO source VALUES (1, 0.5, '2024-01-01 10:00:00', 3)")
	for _, added := range []int64{1, 0} {
		j.run(0, "sync", j.table("source"), "-k", "id", "--to", j.table("copy"), "--hash-column", "h").counts(added, 0, 0)
		j.run(0, "sync", j.table("source"), "-k", "id", "--to", "sqlite:copy.db#copy", "--hash-column", "h").counts(added, 0, 0)
	}
	sync(2, "short", "id,v\n1,a\n").says("hash column", "41")
}

func renames(j *job) {
	j.sql("CREATE TABLE t (code integer PRIMARY KEY, label text)", "CREATE TABLE strict_one (id integer, v text, more text NOT NULL)")
	const dump = "id,Label\n1,a\n"
	j.sync(2, dump, "-k", "id").says(`"id"`, "--rename")
	j.sync(2, dump, "-k", "id", "--rename", "idd=code").says(`"idd"`)
	j.sync(2, dump, "-k", "id", "--rename", "id=Label").says("repeated")
	j.run(2, "sync", "dump.csv", "-k", "id", "--state", "state", "--to", j.table("strict_one"), "--rename", "Label=v").says(`"more"`)
	j.expect("SELECT * FROM t")
	j.sync(0, dump, "-k", "id", "--rename", "id=code")
	j.expect("SELECT * FROM t", "1,a")
	j.settled(dump, "--rename", "id=code")
}

func scopes(j *job) {
	sync := func(feed, state, dump string, flags ...string) outcome {
		j.Helper()
		return j.run(0, append([]string{"sync", j.write("dump.csv", dump), "-k", "id", "--state", state, "--to", j.table("t"), "--scope", "feed=" + feed}, flags...)...)
	}
	sync(`it's\`, "lower", "id,v\n1,a\n2,b\n").counts(2, 0, 0)
	sync(`IT'S\`, "upper", "id,v\n1,c\n2,d\n").counts(2, 0, 0)
	sync(`it's\`, "lower", "id,v\n1,A\n").counts(0, 1, 1)
	sync(`IT'S\`, "upper", "id,v\n1,c\n2,d\n", "--rebuild").counts(0, 0, 0)
	sync("x", "own", "id,v,feed\n1,e,x\n").counts(1, 0, 0)
	j.expect("SELECT id, v, feed FROM t", `1,A,"it's\\"`, `1,c,"IT'S\\"`, `2,d,"IT'S\\"`, "1,e,x")
}

func collapses(j *job) {
	j.sync(0, "id,v\n1,b\n1,a\n2,c\n", "-k", "id", "--list", "v")
	j.expect("SELECT id, replace(concat(v, ''), ' ', '') FROM t", `1,"[\"a\",\"b\"]"`, `2,"[\"c\"]"`)
	j.sync(0, "id,v\n1,a\n2,c\n", "--list", "v").counts(0, 1, 0)
	j.expect("SELECT id, v FROM t", `1,"[\"a\"]"`, `2,"[\"c\"]"`)
	j.run(3, "diff", "state", j.table("t")).says("collapsed")
}

func respelledKeys(j *job) {
	j.sync(0, "id,v\nann,1\nBob,2\nbob,3\n", "-k", "id", "--ignore-case")
	j.sync(0, "id,v\nANN,4\nbob,5\n").counts(0, 2, 0)
	j.expect("SELECT * FROM t", "ANN,4", "bob,5")
}

func oddNames(j *job) {
	for _, name := range []string{"select", "we \"ird`'; DROP TABLE t; --", "Größe 100% #1?"} {
		flags := []string{"--state", url.QueryEscape(name), "--to", j.table(url.PathEscape(name)), "-k", "order"}
		const header = "order,\"a\"\"b`c'd\\\",$1 ?,t.s); --\n"
		j.run(0, append([]string{"sync", j.write("dump.csv", header+"1,a,b,c\n2,d,e,f\n")}, flags...)...)
		j.run(0, append([]string{"sync", j.write("dump.csv", header+"1,A,b,c\n3,d,e,f\n")}, flags...)...).counts(1, 1, 1)
		j.run(0, "diff", "dump.csv", flags[3], "-k", "order")
	}
}

func hidesPasswords(j *job) {
	j.sync(0, "id,v\n1,a\n", "-k", "id")
	j.run(0, "snapshot", j.table("t"), "-k", "id", "--state", "read")
	j.run(0, "status", "--state", "state")
	j.run(2, "diff", "dump.csv", j.table("missing"), "-k", "id")
	if j.db.Scheme != "sqlite" {
		for _, wrong := range []string{
			j.db.URL + "x#t",
			j.db.URL + "?connect_timeout=x&timeout=x#t",
			strings.Replace(j.table("t"), "@", "x@", 1),
			strings.Replace(j.table("t"), "@", "%zz@", 1),
		} {
			j.run(2, "diff", "dump.csv", wrong, "-k", "id")
			j.run(2, "sync", "dump.csv", "--state", "other", "--to", wrong, "-k", "id")
		}
	}
	folder := os.DirFS(j.dir)
	j.must(fs.WalkDir(folder, ".", func(path string, _ fs.DirEntry, err error) error {
		if data, _ := fs.ReadFile(folder, path); strings.Contains(string(data), dbtest.Password) {
			j.Errorf("%s holds the password", path)
		}
		return err
	}))
}
