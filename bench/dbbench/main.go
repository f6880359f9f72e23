// Command dbbench times keydiff against each database's own ways of reloading a
// table, on throwaway servers that sync their writes. It checks every answer,
// and prints a results.Case in JSON for each.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/bench/workload"
	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

func main() {
	rows := workload.Rows(6_000_000)
	flag.Var(&rows, "rows", "the size of the table")
	keydiff := flag.String("keydiff", "keydiff", "the `program` to time")
	dir := flag.String("dir", os.TempDir(), "a `folder` that the servers' user can enter")
	only := flag.String("only", "postgres,mariadb,mysql,sqlite,postgres-fanout", "the `jobs` to time")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *keydiff, *dir, int64(rows), strings.Split(*only, ","))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "dbbench:", err)
		os.Exit(1)
	}
}

// job is what to time on one server, with dumps of one shape.
type job struct {
	shape string
	start dbtest.Starter
	steps func(*bench)
}

var jobs = map[string]job{
	"postgres":        {"flat", dbtest.Postgres, (*bench).postgres},
	"postgres-fanout": {"fanout", dbtest.Postgres, (*bench).postgresFanout},
	"mariadb":         {"flat", dbtest.MariaDB, (*bench).mysql},
	"mysql":           {"flat", dbtest.MySQL8, (*bench).mysql},
	"sqlite":          {"flat", dbtest.SQLite, (*bench).sqlite},
}

func run(ctx context.Context, keydiff, parent string, rows int64, names []string) error {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(parent, "dbbench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := bench{ctx: ctx, program: keydiff, dir: dir, rows: rows, old: filepath.Join(dir, "old.csv"), new: filepath.Join(dir, "new.csv")}
	written := ""
	for _, name := range names {
		j, known := jobs[name]
		if !known {
			return fmt.Errorf("%s is not one of %v", name, slices.Sorted(maps.Keys(jobs)))
		}
		if j.shape != written {
			if err := b.writeDumps(j.shape); err != nil {
				return err
			}
			written = j.shape
		}
		b.state = filepath.Join(dir, name)
		if err := b.on(j.start, parent, j.steps); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (b *bench) writeDumps(name string) error {
	shape, err := workload.Named(name)
	if err != nil {
		return err
	}
	pair, err := workload.NewPair(shape, b.rows, 1)
	if err != nil {
		return err
	}
	b.want = pair.Answer(workload.Question{}).Counts
	if err := errors.Join(pair.WriteFile(b.ctx, b.old, workload.Old, workload.CSV), pair.WriteFile(b.ctx, b.new, workload.New, workload.CSV)); err != nil {
		return err
	}
	b.oldRows = 0
	old, err := ingest.Open(b.ctx, b.old, ingest.Options{})
	if err != nil {
		return err
	}
	defer old.Release()
	for old.Next() {
		b.oldRows += old.RecordBatch().NumRows()
	}
	return old.Err()
}
