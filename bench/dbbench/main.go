// Command dbbench times keydiff against each database's own ways of reloading a
// table, on throwaway servers that sync their writes. It checks every answer,
// and prints a results.Case in JSON for each.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/keydiff/keydiff/internal/bench/workload"
	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

func main() {
	rows := workload.Rows(6_000_000)
	flag.Var(&rows, "rows", "the size of the table")
	keydiff := flag.String("keydiff", "keydiff", "the `program` to time")
	dir := flag.String("dir", os.TempDir(), "a `folder` that the servers' user can enter")
	only := flag.String("only", "postgres,mariadb,sqlite", "the `databases` to time")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *keydiff, *dir, int64(rows), strings.Split(*only, ","))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "dbbench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, keydiff, parent string, rows int64, databases []string) error {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(parent, "dbbench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	pair, err := workload.NewPair(workload.Shape{}, rows, 1)
	if err != nil {
		return err
	}
	b := bench{ctx: ctx, program: keydiff, dir: dir, rows: rows, want: pair.Answer(workload.Question{}).Counts}
	b.old, b.new = filepath.Join(dir, "old.csv"), filepath.Join(dir, "new.csv")
	if err := errors.Join(pair.WriteFile(ctx, b.old, workload.Old, workload.CSV), pair.WriteFile(ctx, b.new, workload.New, workload.CSV)); err != nil {
		return err
	}
	for _, name := range databases {
		switch b.state = filepath.Join(dir, name); name {
		case "postgres":
			err = b.on(dbtest.Postgres, parent, (*bench).postgres)
		case "mariadb":
			err = b.on(dbtest.MariaDB, parent, (*bench).mariadb)
		case "sqlite":
			err = b.on(dbtest.SQLite, parent, (*bench).sqlite)
		default:
			err = errors.New("it is not postgres, mariadb or sqlite")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
