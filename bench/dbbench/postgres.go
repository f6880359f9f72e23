package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

// psql times commands in one transaction. Like keydiff's runs, it starts after a
// checkpoint, so that it logs each page that it touches in full.
func (b *bench) psql(commands ...string) float64 {
	b.sql("CHECKPOINT")
	arguments := []string{"-Xq1", "-v", "ON_ERROR_STOP=1", "-d", b.db.URL}
	for _, command := range commands {
		arguments = append(arguments, "-c", command)
	}
	return b.client("psql", arguments...)
}

// postgresTable creates the table, and times its reload.
func (b *bench) postgresTable(key, index string) (reload float64, note string) {
	b.sql("CREATE TABLE items ("+columns+key+") WITH (autovacuum_enabled = off)", index)
	reload = b.psql("TRUNCATE items", `\copy items FROM '`+b.new+`' CSV HEADER`)
	b.sql("TRUNCATE items", "CHECKPOINT")
	return reload, "PostgreSQL " + strings.Fields(b.ask("SHOW server_version") + " ?")[0] + ", fsync on, 2 GB of buffers, typed columns and "
}

func (b *bench) postgresFanout() {
	reload, note := b.postgresTable("", "CREATE INDEX ON items (id)")
	b.load()
	b.sql("VACUUM ANALYZE items")
	b.report(b.nightly("CHECKPOINT"), results.Case{
		Name: "PostgreSQL: sync of fanout, 2% of keys differ", Runs: nights, Faster: 10, Note: note + "an index on the key",
		Against: map[string]float64{"reload with COPY": reload},
	})
}

func (b *bench) postgres() {
	reload, note := b.postgresTable(", PRIMARY KEY (id)", "SELECT")
	note += "a primary key"
	b.report(b.load(), results.Case{Name: "PostgreSQL: first load", Against: map[string]float64{`psql \copy`: reload}, Within: 1.3, Note: note})

	b.sql("VACUUM ANALYZE items")
	m := b.nightly("CHECKPOINT")
	// Going back to the old dump is as much work as coming from it.
	merge := b.psql("CREATE TEMPORARY TABLE stage (LIKE items)", `\copy stage FROM '`+b.old+`' CSV HEADER`, "ANALYZE stage",
		"DELETE FROM items t WHERE NOT EXISTS (SELECT FROM stage s WHERE s.id = t.id)", mergeStatement())
	b.report(m, results.Case{
		Name: "PostgreSQL: sync, 2% of keys differ", Runs: nights, Faster: 10, Note: note,
		Against: map[string]float64{"reload with COPY": reload, "staging and MERGE": merge},
	})

	b.sql("CREATE INDEX ON items (updated_at)", "VACUUM ANALYZE items")
	read := b.psql(`\copy items TO '` + os.DevNull + `'`)
	b.state += "-read"
	m, got := b.keydiff("snapshot", b.table(), "--state", b.state, "--since-column", "updated_at")
	b.check("snapshot", got, workload.Counts{Rows: b.oldRows, Added: b.oldRows})
	b.report(m, results.Case{Name: "PostgreSQL: read a table into a list", Against: map[string]float64{`psql \copy to nothing`: read}, Within: 1.2, Note: note})

	incremental, full := b.follow("incremental", "never"), b.follow("full", "0")
	b.report(incremental, results.Case{
		Name: "PostgreSQL: --since-column, 0.1% of keys touched", Faster: 20, Note: note + "; the column is indexed",
		Against: map[string]float64{"keydiff reading the whole table": full.Seconds},
	})
}

// follow touches one key in a thousand, and delivers them to a file.
func (b *bench) follow(name, fullEvery string) timing.Usage {
	const touched = " WHERE id % 1000 = 1"
	b.sql("UPDATE items SET quantity = quantity + 1, updated_at = now() AT TIME ZONE 'UTC'" + touched)
	want := b.ask("SELECT count(*) FROM items" + touched)
	m, got := b.keydiff("sync", b.table(), "--state", b.state, "--to", filepath.Join(b.dir, name+".csv"),
		"--since-column", "updated_at", "--full-every", fullEvery)
	if b.err == nil && (strconv.FormatInt(got.Changed, 10) != want || got.Added+got.Deleted > 0) {
		b.err = fmt.Errorf("the %s run found %+v, but %s keys changed", name, got, want)
	}
	return m
}

// columnNames returns those of the constant columns.
func columnNames() (names []string) {
	for column := range strings.SplitSeq(columns, ",") {
		if name := strings.Fields(column)[0]; !strings.HasSuffix(name, ")") {
			names = append(names, name)
		}
	}
	return names
}

func mergeStatement() string {
	rest := columnNames()[1:]
	list := func(prefix string) string { return prefix + strings.Join(rest, ", "+prefix) }
	return fmt.Sprintf(`MERGE INTO items t USING stage s ON t.id = s.id
		WHEN MATCHED AND (%s) IS DISTINCT FROM (%s) THEN UPDATE SET (%s) = (%[2]s)
		WHEN NOT MATCHED THEN INSERT VALUES (s.id, %[2]s)`, list("t."), list("s."), list(""))
}
