package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/workload"
	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// columns are those of the flat shape, in types that all three databases know.
const columns = `id bigint NOT NULL, name text, price decimal(10, 2), sku text, brand text, category text, status text, country text,
	city text, postcode text, contact text, quantity integer, weight decimal(10, 3), rating smallint, in_stock boolean,
	created date, updated_at timestamp, site text, channel text, tag text, note text`

// bench runs steps on one database. After a step fails, the rest do nothing.
type bench struct {
	ctx                           context.Context
	program, dir, old, new, state string
	rows                          int64
	want                          workload.Counts
	db                            dbtest.Database
	err                           error
}

// measured is one run of a program.
type measured struct {
	seconds float64
	peak    int64
	stdout  []byte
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

func (b *bench) time(program string, arguments ...string) measured {
	if b.err != nil {
		return measured{}
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(b.ctx, program, arguments...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.err = fmt.Errorf("%s %q: %w\n%s%s", program, arguments, err, &stdout, &stderr)
		return measured{}
	}
	return measured{time.Since(start).Seconds(), peakOf(cmd.ProcessState), stdout.Bytes()}
}

// client times one of a database's own programs.
func (b *bench) client(name string, arguments ...string) float64 {
	program, err := dbtest.Program(name)
	b.err = cmp.Or(b.err, err)
	return b.time(program, arguments...).seconds
}

// keydiff times a command, and returns the counts that it found.
func (b *bench) keydiff(arguments ...string) (m measured, got workload.Counts) {
	if m = b.time(b.program, append(arguments, "-k", "id", "--json", "--quiet")...); b.err == nil {
		b.err = json.Unmarshal(m.stdout, &got)
	}
	return m, got
}

func (b *bench) check(what string, got, want workload.Counts) {
	if err := want.Check(got); b.err == nil && err != nil {
		b.err = fmt.Errorf("%s: %w", what, err)
	}
}

func (b *bench) sync(dump string, want workload.Counts) measured {
	m, got := b.keydiff("sync", dump, "--state", b.state, "--to", b.table())
	b.check("sync", got, want)
	return m
}

// oldRows is the size of the old dump.
func (b *bench) oldRows() int64 { return b.want.Rows - b.want.Added + b.want.Deleted }

// verify compares every cell of the table with the new dump.
func (b *bench) verify() {
	_, got := b.keydiff("diff", b.new, b.table())
	b.check("the table afterwards", got, workload.Counts{Rows: b.want.Rows, Unchanged: b.want.Rows})
}

func (b *bench) report(m measured, c results.Case) {
	if b.err == nil {
		c.Rows, c.Runs, c.Seconds, c.PeakBytes = b.rows, 1, m.seconds, m.peak
		fmt.Fprintln(os.Stderr, c)
		b.err = json.NewEncoder(os.Stdout).Encode(c)
	}
}
