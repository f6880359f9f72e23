package main

import (
	"fmt"
	"strings"

	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/workload"
	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

func (b *bench) mysql() {
	b.sql("SET GLOBAL local_infile = 1", "CREATE TABLE items ("+strings.Replace(columns, "timestamp", "datetime", 1)+", PRIMARY KEY (id))")
	var cells, set []string
	for _, name := range columnNames() {
		switch name {
		case "brand", "city", "postcode", "contact", "weight", "rating", "note":
			cells, set = append(cells, "@"+name), append(set, fmt.Sprintf("%s = nullif(@%[1]s, '')", name))
		case "in_stock":
			cells, set = append(cells, "@"+name), append(set, "in_stock = @in_stock = 'true'")
		default:
			cells = append(cells, name)
		}
	}
	// Without these checks MariaDB sorts the rows of an empty table and loads them in bulk.
	reload := b.client(strings.ToLower(string(b.db.Product)), "--no-defaults", "--local-infile", "-h127.0.0.1", fmt.Sprint("-P", b.db.Port), "-ukeydiff", "-p"+dbtest.Password, b.db.Name, "-e",
		fmt.Sprintf("SET unique_checks = 0, foreign_key_checks = 0; LOAD DATA LOCAL INFILE '%s' INTO TABLE items FIELDS TERMINATED BY ',' IGNORE 1 LINES (%s) SET %s",
			b.old, strings.Join(cells, ", "), strings.Join(set, ", ")))
	b.sync(b.old, workload.Counts{Rows: b.oldRows, Unchanged: b.oldKeys()})
	product := string(b.db.Product)
	b.report(b.nightly(), results.Case{
		Name: product + ": sync, 2% of keys differ", Runs: nights, Faster: 10, Against: map[string]float64{"reload with LOAD DATA, checks off": reload},
		Note: product + " " + strings.Split(b.ask("SELECT version()"), "-")[0] + ", synced commits, no binary log, a 4 GB buffer pool, typed columns and a primary key",
	})
}

func (b *bench) sqlite() {
	const table, index = "CREATE TABLE items (" + columns + ")", "CREATE UNIQUE INDEX items_id ON items (id)"
	// The fastest reload fills a new file without a journal, and then indexes it.
	reload := b.client("sqlite3", "-bail", strings.TrimPrefix(b.db.Database("reloaded").URL, "sqlite:"),
		"PRAGMA journal_mode = off; PRAGMA cache_size = -1000000", table, `.import --csv --skip 1 "`+b.new+`" items`, index)
	b.sql(table, index)
	b.load()
	b.report(b.nightly(), results.Case{
		Name: "SQLite: sync, 2% of keys differ", Runs: nights, Faster: 5, Against: map[string]float64{"reload with .import, no journal": reload},
		Note: "a rollback journal and synced commits, typed columns and a unique index",
	})
}
