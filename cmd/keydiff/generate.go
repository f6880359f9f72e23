package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/bench/workload"
	"github.com/keydiff/keydiff/internal/excerpt"
)

type generateFlags struct {
	shape, format     string
	rows              workload.Rows
	seed              uint64
	overwrite, asJSON bool
}

func newGenerateCommand() *cobra.Command {
	var shapes []string
	var about strings.Builder
	for _, s := range workload.Shapes() {
		shapes = append(shapes, s.Name)
		fmt.Fprintf(&about, "\n  %-12s %s", s.Name, s.About)
	}
	f := generateFlags{rows: 100_000}
	cmd := &cobra.Command{
		Use:   "generate [DIR]",
		Short: "Write an old and a new sample dump whose differences are known",
		Long: `Write old.csv and new.csv in DIR, or in the current folder, and print how they
differ: 1% of keys are changed, 0.5% added and 0.5% deleted. The same flags
always give the same bytes.

Shapes:` + about.String(),
		Example: `  # Two dumps to try keydiff on
  keydiff generate sample
  keydiff diff sample/old.csv sample/new.csv -k id

  # Six million rows, many to a key
  keydiff generate big --shape fanout --rows 6M --format jsonl.zst`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.run(cmd, filepath.Clean(filepath.Join(args...)))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.shape, "shape", "flat", "the `NAME` of a shape")
	flags.Var(&f.rows, "rows", "write about `N` rows on each side, such as 5000, 10k or 6M")
	flags.StringVar(&f.format, "format", "csv", "the files' `EXTENSION`: csv, tsv, ssv, psv or jsonl, and .gz or .zst if wanted")
	flags.Uint64Var(&f.seed, "seed", 1, "another `N` gives other data")
	flags.BoolVar(&f.overwrite, "overwrite", false, "replace files that exist")
	flags.BoolVar(&f.asJSON, "json", false, "print the paths, the key and the counts as one JSON object")
	completeWith(cmd, "shape", shapes...)
	completeWith(cmd, "format", "csv", "tsv", "ssv", "psv", "jsonl", "csv.gz", "csv.zst")
	return cmd
}

func (f *generateFlags) run(cmd *cobra.Command, dir string) error {
	shape, err := workload.Named(f.shape)
	if err != nil {
		return err
	}
	format := workload.Format(f.format)
	if err := format.Check(); err != nil {
		return err
	}
	pair, err := workload.NewPair(shape, int64(f.rows), f.seed)
	if err != nil {
		return err
	}
	var paths [2]string
	for side := range workload.New + 1 {
		paths[side] = filepath.Join(dir, side.String()+"."+f.format)
		if _, err := os.Lstat(paths[side]); !f.overwrite && !errors.Is(err, fs.ErrNotExist) {
			if err != nil {
				return err
			}
			return &engine.GuardError{Reason: paths[side] + " exists", Remedy: "name another folder, or pass --overwrite"}
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for side := range workload.New + 1 {
		if err := pair.WriteFile(cmd.Context(), paths[side], side, format); err != nil {
			return err
		}
	}

	counts := pair.Answer(workload.Question{}).Counts
	if f.asJSON {
		return printJSON(cmd.OutOrStdout(), struct {
			Old string   `json:"old"`
			New string   `json:"new"`
			Key []string `json:"key"`
			workload.Counts
		}{paths[workload.Old], paths[workload.New], shape.KeyColumns(), counts})
	}
	out := screen.New(cmd.OutOrStdout())
	out.Wrap("", screen.Plain.Of(fmt.Sprintf("wrote %s and %s (%s), with the key %s",
		paths[workload.Old], paths[workload.New], excerpt.Count(counts.Rows, "row"), strings.Join(shape.KeyColumns(), ","))))
	out.Wrap("", screen.Plain.Of(fmt.Sprintf("keys: %s added, %s changed, %s deleted, %s unchanged",
		humanize.Comma(counts.Added), humanize.Comma(counts.Changed), humanize.Comma(counts.Deleted), humanize.Comma(counts.Unchanged))))
	return out.Err()
}
