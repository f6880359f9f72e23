package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// watchWrites makes table log count the rows that are written to table t.
func (j *job) watchWrites() {
	j.sql("CREATE TABLE log (event varchar(9))")
	for _, event := range []string{"INSERT", "UPDATE", "DELETE"} {
		j.trigger("log_"+event, "AFTER "+event, "INSERT INTO log VALUES ('"+event+"');")
	}
}

// trigger runs statements for each row of table t.
func (j *job) trigger(name, when, statements string) {
	j.Helper()
	start := "CREATE TRIGGER " + name + " " + when + " ON t FOR EACH ROW "
	if j.db.Scheme != "postgres" {
		j.sql(start + "BEGIN " + statements + " END")
		return
	}
	j.sql("CREATE FUNCTION "+name+"() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "+statements+" RETURN coalesce(new, old); END $$",
		start+"EXECUTE FUNCTION "+name+"()")
}

func keepsOtherRows(j *job) {
	j.sql("CREATE TABLE t (ord integer, line integer, qty decimal(5, 2), picked text, PRIMARY KEY (ord, line))",
		"CREATE TABLE note (ord integer, line integer, FOREIGN KEY (ord, line) REFERENCES t (ord, line) ON DELETE CASCADE)")
	j.sync(0, "ord,line,qty\n1,1,5\n1,2,7\n1,3,9\n", "-k", "ord")
	j.sql("INSERT INTO note VALUES (1, 1), (1, 2)", "UPDATE t SET picked = 'yes'")
	j.watchWrites()
	j.sync(0, "ord,line,qty\n1,4,1\n1,2,8\n01,1,5.0\n").counts(0, 1, 0)
	j.expect("SELECT line, picked FROM t WHERE qty IN (1, 5, 8)", "1,yes", "2,yes", "4,NULL")
	j.expect("SELECT line FROM note", "1", "2")
	j.expect("SELECT event FROM log", "INSERT", "UPDATE", "DELETE")

	// Keys that are sent again as they are cost no write.
	j.sync(0, "ord,line,qty\n1,4,1\n1,2,8\n1,1,5\n", "--trim", "--accept-schema").counts(0, 1, 0)
	j.expect("SELECT count(*) FROM log", "3")
}

func twinRows(j *job) {
	j.sql("CREATE TABLE t (id integer, f " + j.pick("real", "float", "REAL") + ", own text)")
	j.sync(0, "id,f\n1,0.1\n1,0.1\n1,0.1\n1,1.0000001\n1,1.0000002\n", "-k", "id")
	j.sql("UPDATE t SET own = 'kept'")
	const dump = "id,f\n1,0.1\n1,0.1\n1,1.0000002\n"
	j.sync(0, dump)
	j.expect("SELECT own FROM t", "kept", "kept", "kept")
	j.settled(dump)
}

func respellsInPlace(j *job) {
	j.sql("CREATE TABLE t (id varchar(9), line integer, v varchar(9) CHECK (v <> 'bad'), own text, PRIMARY KEY (id, line))")
	j.sync(0, "id,line,v\nann,1,a\nann,2,b\nbob,1,c\n", "-k", "id", "--ignore-case")
	j.sql("UPDATE t SET own = v")
	j.sync(2, "id,line,v\nANN,1,a\nANN,2,x\nBOB,1,bad\n").says("key BOB:")
	j.expect("SELECT * FROM t", "ANN,1,a,a", "ANN,2,x,b", "bob,1,c,c")
	j.sync(0, "id,line,v\nANN,1,a\nANN,2,x\n")
	j.expect("SELECT id FROM t", "ANN", "ANN")
}

func changedNullRules(j *job) {
	const dump = "id,v\nNA,1\nx,2\n"
	j.sync(0, dump, "-k", "id")
	j.sync(0, dump, "--null", "NA", "--accept-schema")
	j.expect("SELECT * FROM t", "NULL,1", "x,2")
	j.sync(0, "id,v\nx,2\n")
	j.expect("SELECT * FROM t", "x,2")
}

func rewritingTriggers(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, mail varchar(20), n integer)")
	for _, event := range []string{"INSERT", "UPDATE"} {
		j.trigger("lower_"+event, j.pick("BEFORE ", "BEFORE ", "AFTER ")+event,
			j.pick("new.mail = lower(new.mail);", "SET new.mail = lower(new.mail);", "UPDATE t SET mail = lower(mail) WHERE id = new.id;"))
	}
	const dump = "id,mail,n\n1,Kim@x,1\n2,lee@x,2\n"
	j.sync(2, dump, "-k", "id").says(`key 1: column "mail"`, `"Kim@x"`, `"kim@x"`, "--unverified")
	j.expect("SELECT id FROM t", "2")
	j.sync(2, dump, "--unverified", "id").says("part of the key")
	j.sync(0, dump, "--unverified", "mail")
	j.sync(0, "id,mail,n\n1,Kim@x,1\n2,MAX@x,2\n")
	j.expect("SELECT * FROM t", "1,kim@x,1", "2,max@x,2")
}

func swallowedWrites(j *job) {
	if j.db.Scheme == "mysql" { // whose triggers can only change or refuse a row
		j.sql("CREATE TABLE t (id integer, v text)")
		j.trigger("moves", "BEFORE INSERT", "SET new.id = new.id + 100 * (new.v = 'skip');")
		j.sync(2, "id,v\n1,a\n2,skip\n", "-k", "id").says("key 2: its row is missing")
		j.expect("SELECT * FROM t", "1,a")
		return
	}
	j.sql("CREATE TABLE t (id integer, v text)")
	j.sync(0, "id,v\n1,skip\n2,skip\n3,c\n", "-k", "id")
	for event, row := range map[string]string{"INSERT": "new", "UPDATE": "old", "DELETE": "old"} {
		j.trigger("skip_"+event, "BEFORE "+event, j.pick("IF "+row+".v = 'skip' THEN RETURN NULL; END IF;", "", "SELECT RAISE(IGNORE) WHERE "+row+".v = 'skip';"))
	}
	j.sync(2, "id,v\n1,a\n4,skip\n5,e\n").says("rejected 3 keys", `key 1: column "v"`, "key 2: a row that should be gone", "key 4: its row is missing")
	j.expect("SELECT * FROM t", "1,skip", "2,skip", "5,e")
}

func namesOnlyTheFaultyCell(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, secret text, n smallint CHECK (n <> 13))")
	o := j.sync(2, "id,secret,n\n1,hush,13\n2,hush,99999999999999999999\n3,hush,1\n", "-k", "id")
	o.says("rejected 2 keys", `column "n"`, "99999999999999999999")
	if strings.Contains(o.stderr, "hush") {
		j.Fatalf("another column's value is in the log:\n%s", o.stderr)
	}
}

func listsRejects(j *job) {
	const bad = 1200
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, n integer NOT NULL)")
	dump := "id,n\n"
	for id := range bad {
		dump += fmt.Sprint(id, ",\n")
	}
	dump += "5000,1\n5001,1\n5002,1\n"
	flags := []string{"-k", "id", "--batch-size", "600", "--max-batches", "1", "--rejects", "rejects.csv"}
	j.sync(2, dump, flags...).says("rejected 1,200 keys")
	j.expect("SELECT id FROM t", "5000", "5001", "5002")
	rejects := func() []string {
		text, err := os.ReadFile(filepath.Join(j.dir, "rejects.csv"))
		j.must(err)
		return strings.Split(strings.TrimSpace(string(text)), "\n")
	}
	if lines := rejects(); len(lines) != 1+bad || lines[0] != "_op,id,_cause" || !strings.Contains(lines[bad], "cannot be NULL") {
		j.Fatalf("%d lines, from %q to %q", len(lines), lines[0], lines[len(lines)-1])
	}
	j.sync(0, "id,n\n5000,1\n", "--rejects", "rejects.csv", "--max-deletes", "100%")
	j.same(rejects(), []string{"_op,id,_cause"})
}

func updatableViews(j *job) {
	j.sql("CREATE TABLE base (id integer PRIMARY KEY, mail varchar(20) NOT NULL UNIQUE, own varchar(9) DEFAULT 'new')",
		"CREATE TABLE child (id integer, FOREIGN KEY (id) REFERENCES base (id) ON DELETE CASCADE)",
		"CREATE VIEW t AS SELECT id, mail FROM base")
	if j.db.Scheme == "sqlite" {
		j.trigger("i", "INSTEAD OF INSERT", "INSERT INTO base (id, mail) VALUES (new.id, new.mail);")
		j.trigger("u", "INSTEAD OF UPDATE", "UPDATE base SET mail = new.mail WHERE id = old.id;")
		j.trigger("d", "INSTEAD OF DELETE", "DELETE FROM base WHERE id = old.id;")
	}
	j.sync(0, "id,mail\n1,a\n2,b\n3,c\n4,d\n", "-k", "id")
	j.sql("UPDATE base SET own = 'kept'", "INSERT INTO child VALUES (1), (3)")
	j.sync(2, "id,mail\n1,b\n2,a\n5,e\n").says("rejected 1 key", "key 3:", "child")
	j.expect("SELECT * FROM base", "1,b,kept", "2,a,kept", "3,c,kept", "5,e,new")
	j.expect("SELECT * FROM child", "1", "3")
}

func pairsUnderRules(j *job) {
	j.sql("CREATE TABLE t (id integer, v varchar(9), own varchar(9))")
	j.sync(0, "id,v\n1,b\n1,c\n", "-k", "id", "--ignore-case")
	j.sql("UPDATE t SET own = v")
	j.sync(0, "id,v\n1,a\n1,B\n1,c\n")
	j.expect("SELECT v, own FROM t", "a,NULL", "B,b", "c,c")

	// What a trigger has made of a column says little of which row is which.
	j.sql("UPDATE t SET v = lower(v)")
	j.sync(0, "id,v\n1,X\n1,Y\n1,C\n1,B\n", "--ignore-case=false", "--accept-schema", "--unverified", "v")
	j.expect("SELECT v, own FROM t", "X,NULL", "Y,NULL", "B,b", "C,c")
}
