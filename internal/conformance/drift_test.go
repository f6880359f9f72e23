package conformance

func showsDrift(j *job) {
	j.sql("CREATE TABLE t (person integer PRIMARY KEY, full_name text, name text, note text)")
	const rename = "--rename=id=person,name=full_name"
	j.sync(0, "id,name\n1,Ada\n2,Max\n3,Eve\n", "-k", "id", rename)
	j.sql("UPDATE t SET name = 'own', note = 'own'")
	j.run(0, "diff", "state", j.table("t"), rename)
	j.sql("UPDATE t SET full_name = 'Bob' WHERE person = 2", "DELETE FROM t WHERE person = 3")
	j.run(1, "diff", "state", j.table("t"), rename).counts(0, 1, 1)
	j.run(1, "diff", j.table("t"), "state", rename).counts(1, 1, 0)

	// The further columns of any other table are a change of schema.
	j.sql("CREATE TABLE u (id integer, name text, note text)")
	j.run(3, "diff", "state", j.table("u")).says(`"note"`)
}
