package conformance

import (
	"fmt"
	"strings"
)

func cascades(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, code varchar(9) UNIQUE, v integer)",
		"CREATE TABLE track (id integer, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)",
		"CREATE TABLE label (code varchar(9), FOREIGN KEY (code) REFERENCES t (code) ON DELETE SET NULL ON UPDATE CASCADE)")
	j.sync(0, "id,code,v\n1,a,0\n2,b,0\n3,c,0\n4,d,0\n5,e,0\n6,f,0\n", "-k", "id")
	j.sql("INSERT INTO track VALUES (1), (5)", "INSERT INTO label VALUES ('b'), ('c'), ('e')")
	const dump = "id,code,v\n3,x,0\n5,e,1\n6,y,0\n"
	j.sync(2, dump).says("rejected 3 keys", "track", "label", "--allow cascade")
	j.expect("SELECT * FROM t", "1,a,0", "2,b,0", "3,c,0", "5,e,1", "6,y,0")
	j.expect("SELECT * FROM label", "b", "c", "e")
	j.sync(0, dump, "--allow", "cascade")
	j.expect("SELECT * FROM track", "5")
	j.expect("SELECT * FROM label", "NULL", "x", "e")

	// Labels follow their rows through a swap.
	j.sync(0, "id,code,v\n3,y,0\n5,e,1\n6,x,0\n", "--allow", "cascade")
	j.expect("SELECT * FROM label", "NULL", "y", "e")
}

// cascadesBack checks that an allowed cascade does not come round to the table.
func cascadesBack(j *job) {
	const table = "CREATE TABLE t (id integer PRIMARY KEY, team integer"
	const member = "FOREIGN KEY (team) REFERENCES team (id) ON DELETE CASCADE"
	j.sql(table+j.pick(")", ")", ", "+member+")"), "CREATE TABLE team (id integer PRIMARY KEY, head integer, FOREIGN KEY (head) REFERENCES t (id) ON DELETE CASCADE)")
	if j.db.Scheme != "sqlite" {
		j.sql("ALTER TABLE t ADD " + member)
	}
	j.sql("INSERT INTO team VALUES (7, NULL)")
	j.sync(0, "id,team\n1,7\n2,7\n", "-k", "id")
	j.sql("UPDATE team SET head = 1")
	j.sync(2, "id,team\n2,7\n", "--allow", "cascade").says("rows of this table")
	j.expect("SELECT id FROM t", "1", "2")
}

func selfReferences(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, boss integer, FOREIGN KEY (boss) REFERENCES t (id) ON DELETE CASCADE)")
	const chain = 300
	dump := "id,boss\n"
	for id := 1; id < chain; id++ {
		dump += fmt.Sprintf("%d,%d\n", id, id+1)
	}
	j.sync(0, dump+fmt.Sprint(chain, ",\n"), "-k", "id", "--batch-size", "7")
	j.expect("SELECT count(*) FROM t", fmt.Sprint(chain))

	// 3 is still 2's boss, whatever is allowed.
	const rest = "id,boss\n1,2\n2,%s\n300,\n"
	j.sync(2, fmt.Sprintf(rest, "3"), "--max-deletes", "100%", "--allow", "cascade").says("key 3:")
	j.expect("SELECT * FROM t WHERE id < 4", "1,2", "2,3", "3,4")
	j.sync(0, fmt.Sprintf(rest, "300"), "--max-deletes", "100%", "--batch-size", "7")
	j.expect("SELECT * FROM t", "1,2", "2,300", "300,NULL")
}

func referenceCycles(j *job) {
	for i, declared := range []string{"", " NOT NULL"} {
		j.sql("DROP TABLE IF EXISTS t", "CREATE TABLE t (id integer PRIMARY KEY, mate integer"+declared+", FOREIGN KEY (mate) REFERENCES t (id) ON DELETE CASCADE)")
		flags := []string{"sync", "dump.csv", "-k", "id", "--state", fmt.Sprint(i), "--to", j.table("t"), "--batch-size", "1"}
		j.write("dump.csv", "id,mate\n1,2\n2,3\n3,1\n4,4\n")
		j.run(0, flags...)
		j.expect("SELECT * FROM t", "1,2", "2,3", "3,1", "4,4")
		j.write("dump.csv", "id,mate\n5,6\n6,5\n")
		j.run(0, flags...)
		j.expect("SELECT * FROM t", "5,6", "6,5")
	}
}

func deletesOwnParent(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, boss integer NOT NULL, FOREIGN KEY (boss) REFERENCES t (id))")
	j.sync(0, "id,boss\n3,3\n5,5\n", "-k", "id")
	j.sync(0, "id,boss\n5,5\n")
	j.expect("SELECT * FROM t", "5,5")

	j.sql("CREATE TABLE u (id integer PRIMARY KEY, code integer NOT NULL UNIQUE, boss integer NOT NULL, FOREIGN KEY (boss) REFERENCES u (code))")
	for _, dump := range []string{"id,code,boss\n1,1,1\n2,2,2\n", "id,code,boss\n1,7,7\n2,2,2\n"} {
		j.run(0, "sync", j.write("dump.csv", dump), "-k", "id", "--state", "u", "--to", j.table("u"))
	}
	j.expect("SELECT * FROM u", "1,7,7", "2,2,2")
}

// updatesOwnParent changes a row that refers to itself along with another's value.
func updatesOwnParent(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, u integer NOT NULL UNIQUE, boss integer, v integer, FOREIGN KEY (boss) REFERENCES t (u))")
	j.sync(0, "id,u,boss,v\n1,10,10,0\n2,20,,0\n3,30,10,0\n", "-k", "id")
	j.sync(0, "id,u,boss,v\n1,10,10,1\n2,21,,1\n3,30,10,1\n")
	j.expect("SELECT * FROM t", "1,10,10,1", "2,21,NULL,1", "3,30,10,1")
}

// tradesWithParent moves the values that rows refer to, while the references stay.
func tradesWithParent(j *job) {
	for i, action := range []string{"CASCADE", "SET NULL", "NO ACTION"} {
		j.sql("DROP TABLE IF EXISTS t", "CREATE TABLE t (id integer PRIMARY KEY, u integer NOT NULL UNIQUE, boss integer, FOREIGN KEY (boss) REFERENCES t (u) ON DELETE CASCADE ON UPDATE "+action+")")
		flags := []string{"sync", "dump.csv", "-k", "id", "--state", fmt.Sprint(i), "--to", j.table("t")}
		for _, rows := range [][]string{{"1,10,10", "2,20,30", "3,30,30"}, {"1,11,10", "2,10,30", "3,30,30"}, {"1,10,10", "2,11,30", "3,30,30"}} {
			j.write("dump.csv", "id,u,boss\n"+strings.Join(rows, "\n"))
			j.run(0, flags...)
			j.expect("SELECT * FROM t", rows...)
		}
		j.write("dump.csv", "id,u,boss\n1,10,10\n2,30,30\n3,31,30\n4,40,99\n")
		j.run(2, flags...).says("key 4:")
		j.expect("SELECT * FROM t", "1,10,10", "2,30,30", "3,31,30")
	}
}

func swaps(j *job) {
	j.sql(j.pick("CREATE TYPE label AS ENUM ('a', 'b', 'c', 'd')", "DO 1", "SELECT 1"))
	j.sql("CREATE TABLE desk (id integer PRIMARY KEY)", "INSERT INTO desk VALUES (10), (20), (30), (40)")
	for i, c := range []struct {
		declared, values string
		// childless is set if no value is left to park a row at.
		childless bool
	}{
		{declared: "varchar(9)", values: "a b c"},
		{declared: "varchar(1) NOT NULL", values: "a b c"},
		{declared: "varchar(20) NOT NULL CHECK (v LIKE '_@example.org')", values: "a@example.org b@example.org c@example.org"},
		{declared: "varchar(20) NOT NULL CHECK (v LIKE 'SKU-%')", values: "SKU-1 SKU-2 SKU-3"},
		{declared: "smallint NOT NULL CHECK (v > 0)", values: "1 2 3"},
		{declared: "integer NOT NULL CHECK (v BETWEEN 1 AND 9)", values: "1 2 9"},
		{declared: j.pick("label", "enum('a', 'b', 'c', 'd')", "text") + " NOT NULL", values: "a b c"},
		{declared: "smallint NOT NULL", values: "32765 32766 32767"},
		{declared: "date NOT NULL", values: "2024-01-01 2024-01-02 2024-01-03"},
		{declared: j.pick("uuid", "char(36)", "text") + " NOT NULL", values: "00000000-0000-4000-8000-000000000001 00000000-0000-4000-8000-000000000002 00000000-0000-4000-8000-000000000003"},
		{declared: "integer NOT NULL, FOREIGN KEY (v) REFERENCES desk (id)", values: "10 20 30"},
		{declared: "integer NOT NULL CHECK (v BETWEEN 1 AND 3)", values: "1 2 3", childless: true},
	} {
		j.Log(c.declared)
		t, child := fmt.Sprint("t", i), fmt.Sprint("child", i)
		j.sql("CREATE TABLE "+t+" (id integer PRIMARY KEY, own integer, v "+c.declared+", UNIQUE (v))",
			"CREATE TABLE "+child+" (id integer, FOREIGN KEY (id) REFERENCES "+t+" (id) ON DELETE CASCADE)")
		v := strings.Fields(c.values)
		sync := func(code, a, b, c int, flags ...string) {
			j.Helper()
			j.write("dump.csv", "id,v\n1,"+v[a]+"\n2,"+v[b]+"\n3,"+v[c]+"\n")
			j.run(code, append([]string{"sync", "dump.csv", "-k", "id", "--state", t, "--to", j.table(t)}, flags...)...)
		}
		children := "INSERT INTO " + child + " VALUES (1), (2), (3)"
		sync(0, 0, 1, 2)
		j.sql("UPDATE " + t + " SET own = id")
		if !c.childless {
			j.sql(children)
		}
		sync(0, 1, 0, 2)
		sync(0, 0, 2, 1, "--batch-size", "1")
		if c.childless {
			j.sql(children)
			sync(2, 0, 1, 2, "--allow", "cascade")
		}
		j.expect("SELECT * FROM "+t, "1,1,"+v[0], "2,2,"+v[2], "3,3,"+v[1])
		j.expect("SELECT * FROM "+child, "1", "2", "3")
	}
}

func looseUniqueIndexes(j *job) {
	j.sql("CREATE TABLE t (id integer, line integer, mail varchar(20) NOT NULL, main integer NOT NULL CHECK (main IN (0, 1)), own text, PRIMARY KEY (id, line))")
	if j.db.Scheme == "mysql" {
		j.sql("ALTER TABLE t ADD folded varchar(20) AS (lower(mail)) STORED UNIQUE, ADD chosen integer AS (if(main, id, NULL)) STORED UNIQUE")
	} else {
		j.sql("CREATE UNIQUE INDEX folded ON t (lower(mail))", "CREATE UNIQUE INDEX chosen ON t (id) WHERE main = 1")
	}
	j.sync(0, "id,line,mail,main\n1,1,a,1\n1,2,b,0\n2,1,c,1\n3,1,d,1\n", "-k", "id")
	j.sql("UPDATE t SET own = mail")
	j.watchWrites()
	j.sync(0, "id,line,mail,main\n1,1,a,0\n1,2,b,1\n2,1,D,1\n3,1,C,1\n")
	j.sync(0, "id,line,mail,main\n1,1,a,1\n1,2,b,0\n2,1,D,1\n3,1,C,1\n")
	j.expect("SELECT mail, main, own FROM t", "a,1,a", "b,0,b", "D,1,c", "C,1,d")
	j.expect("SELECT DISTINCT event FROM log", "UPDATE")
}

func deferredConstraints(j *job) {
	j.sql("CREATE TABLE parent (id integer PRIMARY KEY)", `CREATE TABLE t (id integer PRIMARY KEY, p integer REFERENCES parent DEFERRABLE INITIALLY DEFERRED,
		seat integer NOT NULL CHECK (seat IN (1, 2, 3)) UNIQUE DEFERRABLE)`)
	j.sync(0, "id,p,seat\n1,,1\n2,,2\n", "-k", "id")
	j.watchWrites()
	j.sync(2, "id,p,seat\n0,9,3\n1,,2\n2,,1\n").says("rejected 1 key", "key 0:")
	j.expect("SELECT id, seat FROM t", "1,2", "2,1")
	j.expect("SELECT event FROM log", "UPDATE", "UPDATE")
}

// indirectCascades checks referenced values that the server derives from the dump's.
func indirectCascades(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, v integer, mail varchar(9) NOT NULL, folded varchar(9) GENERATED ALWAYS AS (lower(mail)) STORED UNIQUE)",
		"CREATE TABLE child (folded varchar(9), FOREIGN KEY (folded) REFERENCES t (folded) ON UPDATE CASCADE)")
	j.sync(0, "id,v,mail\n1,0,a\n2,0,b\n3,0,c\n4,0,d\n", "-k", "id")
	j.sql("INSERT INTO child VALUES ('a'), ('b')")
	j.sync(2, "id,v,mail\n1,0,x\n2,1,B\n3,0,d\n4,0,c\n").says("rejected 1 key", "key 1:", "child")
	j.expect("SELECT id, v, mail FROM t", "1,0,a", "2,1,B", "3,0,d", "4,0,c")
	j.expect("SELECT * FROM child", "a", "b")
}

func renamingViews(j *job) {
	j.sql("CREATE TABLE base (id "+j.pick("serial", "integer", "integer")+" PRIMARY KEY, code integer, mail varchar(9) UNIQUE)",
		"CREATE TABLE child (id integer, mail varchar(9), FOREIGN KEY (id) REFERENCES base (id) ON DELETE CASCADE, FOREIGN KEY (mail) REFERENCES base (mail) ON UPDATE SET NULL)",
		"CREATE VIEW t AS SELECT id rid, code id, mail AS address FROM base")
	if j.db.Scheme == "sqlite" {
		j.trigger("u", "INSTEAD OF UPDATE", "UPDATE base SET mail = new.address WHERE id = old.rid;")
		j.trigger("d", "INSTEAD OF DELETE", "DELETE FROM base WHERE id = old.rid;")
	}
	j.sql("INSERT INTO base VALUES (1, 10, 'a'), (2, 20, 'b'), (3, 30, 'c'), (4, 40, 'd')", "INSERT INTO child VALUES (1, 'b')")
	j.sync(2, "id,rid,address\n20,2,x\n40,4,y\n", "-k", "id", "--max-deletes", "2").says("rejected 2 keys", "key 10:", "key 20:")
	j.expect("SELECT id, mail FROM base", "1,a", "2,b", "4,y")
	j.expect("SELECT * FROM child", "1,b")
	if j.db.Scheme == "postgres" {
		j.expect("SELECT last_value FROM base_id_seq", "4")
	}
}

func shifts(j *job) {
	const rows = 300
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, place integer NOT NULL UNIQUE)")
	for i, shift := range []int{0, 1, -1} {
		dump := "id,place\n"
		for id := range rows {
			dump += fmt.Sprint(id, ",", id+shift, "\n")
		}
		j.sync(0, dump, "-k", "id", "--batch-size", "100")
		j.expect("SELECT DISTINCT place - id FROM t", fmt.Sprint(shift))
		if i == 0 {
			j.watchWrites()
		}
	}
	j.expect("SELECT count(*) FROM log", fmt.Sprint(2*rows))
}

func exclusions(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, span int4range NOT NULL, EXCLUDE USING gist (span WITH &&))", "CREATE TABLE child (id integer REFERENCES t)")
	j.sync(0, "id,span\n1,\"[1,7)\"\n2,\"[7,9)\"\n", "-k", "id")
	j.sql("INSERT INTO child VALUES (1), (2)")
	j.sync(0, "id,span\n1,\"[6,9)\"\n2,\"[1,6)\"\n")
	j.expect("SELECT id, lower(span) FROM t", "1,6", "2,1")
}

// deletesCycleInScope empties a scope whose rows must all refer to some row.
func deletesCycleInScope(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, mate integer NOT NULL, feed varchar(9), FOREIGN KEY (mate) REFERENCES t (id))", "INSERT INTO t VALUES (9, 9, 'other')")
	j.sync(0, "id,mate\n1,2\n2,3\n3,1\n", "-k", "id", "--scope", "feed=own")
	j.sync(0, "id,mate\n", "--max-deletes", "100%")
	j.expect("SELECT id, mate FROM t", "9,9")
}

// putsBackNoParent swaps values that leave no room to park a row, under a child that a
// delete and an insert would hand to the other row.
func putsBackNoParent(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, v integer NOT NULL UNIQUE CHECK (v BETWEEN 1 AND 2))",
		"CREATE TABLE child (v integer, FOREIGN KEY (v) REFERENCES t (v) ON UPDATE SET NULL"+j.pick(" DEFERRABLE)", ")", " DEFERRABLE INITIALLY DEFERRED)"))
	j.sync(0, "id,v\n1,1\n2,2\n", "-k", "id")
	j.sql("INSERT INTO child VALUES (1)")
	j.sync(2, "id,v\n1,2\n2,1\n")
	j.expect("SELECT * FROM t", "1,1", "2,2")
}
