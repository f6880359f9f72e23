//go:build linux

// Command run times keydiff beside its peers, checks every answer, and rewrites
// BENCHMARKS.md. Run it from the root of the repository:
//
//	go run ./bench/run [flags] [section...]
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

// fullRows is the size at which the goals are stated.
const fullRows = 6_000_000

type section struct {
	name string
	run  func(*runner)
}

func sections() []section {
	return []section{
		{"main", (*runner).mainJob},
		{"rules", (*runner).rules},
		{"conditions", (*runner).conditions},
		{"cores", (*runner).cores},
		{"diff", (*runner).diffs},
		{"formats", (*runner).formats},
		{"library", (*runner).library},
		{"readers", (*runner).readers},
		{"shapes", (*runner).shapes},
		{"small", (*runner).small},
		{"large", (*runner).large},
		{"databases", (*runner).databases},
		{"spark", (*runner).spark},
	}
}

type options struct {
	rows            workload.Rows
	scratch, out    string
	only, databases string
	keydiff         string
	sparkPython     string
	skip            []string
	noPeers, render bool
}

func main() {
	log.SetFlags(log.Ltime)
	o := options{rows: fullRows}
	pflag.Var(&o.rows, "rows", "the size of most cases; the large ones have ten times as many")
	pflag.StringVar(&o.scratch, "dir", os.TempDir(), "a `folder` on a real disk, with 30 GB free at full size")
	pflag.StringVar(&o.out, "out", "", "write the results under this `folder` (default: the repository, or a temporary folder with --rows or --no-peers)")
	pflag.StringVar(&o.only, "only", "", "measure only the cases whose names match this `regexp`, and keep the others")
	pflag.StringVar(&o.databases, "databases", "", "run only these `jobs` of dbbench, such as postgres,sqlite, and keep the others' results")
	pflag.StringSliceVar(&o.skip, "skip", nil, "leave out these `sections`")
	pflag.StringVar(&o.keydiff, "keydiff", "", "time this `program`, and not a new build")
	pflag.StringVar(&o.sparkPython, "spark-python", "python3", "a Python `program` that has pyspark and pyarrow")
	pflag.BoolVar(&o.noPeers, "no-peers", false, "do not time DuckDB and Polars")
	pflag.BoolVar(&o.render, "render", false, "measure nothing, and write the page from the stored results")
	pflag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: go run ./bench/run [flags] [section...]\n\nsections: %s\n\n%s", sectionNames(), pflag.CommandLine.FlagUsages())
	}
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := o.run(ctx, pflag.Args())
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func sectionNames() string {
	var names []string
	for _, s := range sections() {
		names = append(names, s.name)
	}
	return strings.Join(names, " ")
}

func (o options) choose(asked []string) ([]section, error) {
	for _, name := range slices.Concat(asked, o.skip) {
		if !slices.ContainsFunc(sections(), func(s section) bool { return s.name == name }) {
			return nil, fmt.Errorf("no section is called %q; the sections are: %s", name, sectionNames())
		}
	}
	return slices.DeleteFunc(sections(), func(s section) bool {
		return len(asked) > 0 && !slices.Contains(asked, s.name) || slices.Contains(o.skip, s.name)
	}), nil
}

func (o options) run(ctx context.Context, asked []string) error {
	chosen, err := o.choose(asked)
	if err != nil {
		return err
	}
	only, err := regexp.Compile(o.only)
	if err != nil {
		return fmt.Errorf("--only: %w", err)
	}
	if _, err := os.Stat("bench/run"); err != nil {
		return errors.New("run this from the root of the repository")
	}
	if o.out == "" && (o.rows != fullRows || o.noPeers) {
		o.out, err = os.MkdirTemp("", "keydiff-results-")
		if err != nil {
			return err
		}
	}
	stored, err := results.Load(o.out)
	if err != nil {
		return err
	}
	if o.render {
		return stored.Save(o.out)
	}

	r, err := newRunner(ctx, o, only)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.dir)
	failed := 0
	for _, s := range chosen {
		log.Println("==", s.name)
		r.section = &results.Section{Setting: r.setting}
		clear(r.plainTimes) // a machine's speed drifts
		s.run(r)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, c := range r.section.Cases {
			if c.Error != "" {
				failed++
			}
		}
		stored.Update(s.name, r.section, o.only != "" || s.name == "databases" && o.databases != "")
		if err := stored.Save(o.out); err != nil {
			return err
		}
	}
	log.Println("wrote", results.PagePath(o.out))
	if failed > 0 {
		return fmt.Errorf("%d cases failed or gave a wrong answer", failed)
	}
	return nil
}
