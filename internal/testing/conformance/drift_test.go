package conformance

func showsDrift(j *job) {
	j.sql("CREATE TABLE t (person integer PRIMARY KEY, full_name text, name text, note text)")
	const rename = "--rename=id=person,name=full_name"
	j.sync(0, "id,name\n1,Ada\n2,Max\n3,Eve\n", "-k", "id", rename)
	j.sql("UPDATE t SET name = 'own', note = 'own'")
	j.run(0, "diff", "state", j.table("t"))
	j.run(0, "diff", "dump.csv", j.table("t"), "-k", "id", rename, "--columns", "name")
	j.sql("UPDATE t SET full_name = 'Bob' WHERE person = 2", "DELETE FROM t WHERE person = 3")
	j.run(1, "diff", "state", j.table("t")).counts(0, 1, 1)
	j.run(1, "diff", j.table("t"), "state").counts(1, 1, 0)

	// The further columns of any other table are a change of schema.
	j.sql("CREATE TABLE u (id integer, name text, note text)")
	j.run(3, "diff", "state", j.table("u")).says(`"note"`)
}

// lossyColumns checks that what a column does not keep is never a change.
func lossyColumns(j *job) {
	j.sql("CREATE TABLE t (id char(3) PRIMARY KEY, code char(4), f double precision, r " + j.pick("real", "float", "REAL") + ")")
	const dump = "id,code,f,r\n" + "a  ,ab  ,-0,-0.0\n" + "b,ab,-0.0,0.10000000149011612\n" + "ccc,    ,0,0.100000001\n" + "d  ,,1,3.14159274\n"
	j.sync(0, dump, "-k", "id").counts(4, 0, 0)
	j.settled(dump)
	j.run(0, "diff", "state", j.table("t"))
	j.run(0, "sync", "dump.csv", "-k", "id", "--state", "adopted", "--to", j.table("t"), "--empty-is-null").counts(0, 0, 0)
	j.sync(0, "id,code,f,r\na  , ab ,-1,0\nb,ab,-0.0,0.10000000149011612\n").counts(0, 1, 2)
	j.expect("SELECT count(*), min(f) FROM t", "2,-1")

	j.sql("ALTER TABLE t ADD digest text")
	j.run(0, "sync", j.write("dump.csv", dump), "-k", "id", "--to", j.table("t"), "--hash-column", "digest")
	j.run(0, "diff", j.table("t"), "dump.csv", "-k", "id", "--hash-column", "digest")
	j.run(0, "diff", j.table("t"), "dump.csv", "-k", "id", "--ignore", "digest")
}

func filteredDrift(j *job) {
	j.sync(0, "id,v\n1,on\n2,off\n", "-k", "id", "--where", `v == "on"`).counts(1, 0, 0)
	j.sql("INSERT INTO t VALUES ('2', 'off')")
	j.run(1, "diff", "state", j.table("t")).counts(1, 0, 0)
}

func tombstoneColumn(j *job) {
	j.sync(0, "id,v\n1,a\n2,b\n", "-k", "id")
	delta := []string{"--partial", "--deleted-when", `lower(op) == "d"`}
	j.sync(2, "id,op,v,w\n1,D,,\n", append(delta, "--ignore", "op,w")...).says(`"w"`)
	j.sync(0, "id,op,v\n1,D,\n2,U,c\n3,I,d\n", append(delta, "--ignore", "op")...).counts(1, 1, 1)
	j.expect("SELECT * FROM t", "2,c", "3,d")
	j.settled("id,op,v\n1,D,\n2,U,c\n3,I,d\n")
	j.settled("id,v\n2,c\n3,d\n")
}
