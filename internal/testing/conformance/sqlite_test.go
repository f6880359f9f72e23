package conformance

func storageClasses(j *job) {
	const columns = "(id, v, n INTEGER, raw BLOB, s TEXT, u UUID)"
	j.sql("CREATE TABLE a "+columns, "CREATE TABLE t "+columns,
		`INSERT INTO a VALUES (1, 2.0, 'text', 7, x'00', x'0011'), ('2', '10', 1.5, 'text', '7', 'text'), (x'03', x'', x'04', x'05', '\x00', 5),
			(4.5, '\x00', 4, 1.5, char(0) || 'i7', NULL)`)
	const all = "SELECT quote(id), quote(v), quote(n), quote(raw), hex(s), typeof(s), quote(u) FROM "
	for _, change := range []string{"SELECT 1", "UPDATE a SET v = iif(id = 1, '3', 3)", "DELETE FROM a WHERE id IN (x'03', 4.5)"} {
		j.sql(change)
		for _, table := range []string{"t", "created"} {
			j.run(0, "sync", j.table("a"), "-k", "id", "--state", table, "--to", j.table(table))
			j.run(0, "sync", j.table("a"), "--state", table, "--to", j.table(table), "--rebuild").counts(0, 0, 0)
		}
		j.same(j.rows(all+"t"), j.rows(all+"a"))
		j.same(j.rows("SELECT quote(id), quote(v) FROM created"), j.rows("SELECT quote(id), quote(v) FROM a"))
	}

	j.sql("CREATE TABLE typed (id, v)")
	j.run(0, "sync", j.write("dump.jsonl", `{"id":1,"v":2.5}`+"\n"), "-k", "id", "--state", "typed", "--to", j.table("typed"))
	j.expect("SELECT typeof(id), typeof(v) FROM typed", "integer,real")
}

func sqliteModules(j *job) {
	j.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT)", "CREATE VIRTUAL TABLE words USING fts5(v)", "CREATE VIRTUAL TABLE boxes USING rtree(id, low, high)")
	j.trigger("indexes", "AFTER INSERT", "INSERT INTO words (rowid, v) VALUES (new.id, new.v); INSERT INTO boxes VALUES (new.id, 0, 1);")
	j.sync(0, "id,v\n1,walnut\n2,oak\n", "-k", "id")
	j.run(0, "diff", j.write("found.csv", "id\n1\n"), j.db.URL, "-k", "id", "--query", "SELECT id FROM words JOIN boxes ON id = words.rowid WHERE words MATCH 'walnut'")
}

func conflictClauses(j *job) {
	j.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, mail TEXT NOT NULL UNIQUE ON CONFLICT REPLACE, kind TEXT)", "CREATE TABLE kinds (kind TEXT PRIMARY KEY)")
	j.trigger("kinds", "AFTER INSERT", "INSERT OR IGNORE INTO kinds VALUES (new.kind); SELECT RAISE(ROLLBACK, 'not that kind') WHERE new.kind = 'bad';")
	j.sync(0, "id,mail,kind\n1,a,x\n2,b,x\n", "-k", "id")
	j.sync(2, "id,mail,kind\n1,a,x\n2,a,x\n3,c,x\n4,a,x\n5,e,bad\n6,f,x\n").says("rejected 3 keys", "not that kind")
	j.expect("SELECT id, mail FROM t", "1,a", "2,b", "3,c", "6,f")
}
