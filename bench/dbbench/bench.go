package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// columns are those of the flat shape, in types that all three databases know.
const columns = `id bigint NOT NULL, name text, price decimal(10, 2), sku text, brand text, category text, status text, country text,
	city text, postcode text, contact text, quantity integer, weight decimal(10, 3), rating smallint, in_stock boolean,
	created date, updated_at timestamp, site text, channel text, tag text, note text`

// nights is odd, so that the last run leaves the new dump.
const nights = 3

// bench runs steps on one database. After a step fails, the rest do nothing.
type bench struct {
	ctx                           context.Context
	program, dir, old, new, state string
	rows, oldRows                 int64
	want                          workload.Counts
	db                            dbtest.Database
	err                           error
}

func (b bench) on(start dbtest.Starter, dir string, steps func(*bench)) error {
	server, err := start(dbtest.Options{Dir: dir, Durable: true})
	if err != nil {
		return err
	}
	b.db, b.err = server.NewDatabase(b.ctx)
	steps(&b)
	return errors.Join(b.err, server.Close())
}

func (b *bench) table() string { return b.db.URL + "#items" }

func (b *bench) sql(statements ...string) {
	if b.err == nil {
		b.err = b.db.Exec(b.ctx, statements...)
	}
}

func (b *bench) ask(query string) string {
	if b.err != nil {
		return ""
	}
	var rows []string
	rows, b.err = b.db.Rows(b.ctx, query)
	return strings.Trim(strings.Join(rows, " "), `"`)
}

func (b *bench) time(program string, arguments ...string) (usage timing.Usage) {
	if b.err == nil {
		usage, b.err = timing.Execute(exec.CommandContext(b.ctx, program, arguments...))
	}
	return usage
}

// client times one of a database's own programs.
func (b *bench) client(name string, arguments ...string) float64 {
	program, err := b.db.Program(name)
	b.err = cmp.Or(b.err, err)
	return b.time(program, arguments...).Seconds
}

// keydiff times a command, and returns the counts that it found.
func (b *bench) keydiff(arguments ...string) (m timing.Usage, got workload.Counts) {
	if m = b.time(b.program, append(arguments, "-k", "id", "--json", "--quiet")...); b.err == nil {
		b.err = json.Unmarshal(m.Stdout, &got)
	}
	return m, got
}

func (b *bench) check(what string, got, want workload.Counts) {
	if err := want.Check(got); b.err == nil && err != nil {
		b.err = fmt.Errorf("%s: %w", what, err)
	}
}

func (b *bench) sync(dump string, want workload.Counts) timing.Usage {
	m, got := b.keydiff("sync", dump, "--state", b.state, "--to", b.table(), "--allow", "stale") // the nights go back and forth
	b.check("sync", got, want)
	return m
}

// load fills the table from the old dump.
func (b *bench) load() timing.Usage {
	return b.sync(b.old, workload.Counts{Rows: b.oldRows, Added: b.oldKeys()})
}

func (b *bench) oldKeys() int64 { return b.want.Changed + b.want.Deleted + b.want.Unchanged }

// nightly times runs that each deliver 2% of the keys, to the new dump and back,
// and returns the median.
func (b *bench) nightly(before ...string) timing.Usage {
	back := workload.Counts{Rows: b.oldRows, Added: b.want.Deleted, Changed: b.want.Changed, Deleted: b.want.Added, Unchanged: b.want.Unchanged}
	runs := make([]timing.Usage, nights)
	for i := range runs {
		b.sql(before...)
		if i%2 == 0 {
			runs[i] = b.sync(b.new, b.want)
		} else {
			runs[i] = b.sync(b.old, back)
		}
	}
	b.verify()
	slices.SortFunc(runs, func(x, y timing.Usage) int { return cmp.Compare(x.Seconds, y.Seconds) })
	return runs[nights/2]
}

// verify compares every cell of the table with the new dump.
func (b *bench) verify() {
	_, got := b.keydiff("diff", b.new, b.table())
	b.check("the table afterwards", got, workload.Counts{Rows: b.want.Rows, Unchanged: b.want.Added + b.want.Changed + b.want.Unchanged})
}

func (b *bench) report(m timing.Usage, c results.Case) {
	if b.err == nil {
		c.Rows, c.Runs, c.Seconds, c.PeakBytes = b.rows, max(c.Runs, 1), m.Seconds, m.Peak
		fmt.Fprintln(os.Stderr, c)
		b.err = json.NewEncoder(os.Stdout).Encode(c)
	}
}
