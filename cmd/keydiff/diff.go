package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/report"
	"github.com/keydiff/keydiff/target/file"
)

type diffJob struct {
	job
	out      string
	file     file.Options
	outFlags []string
	exitZero bool
	explain  explainFlags
}

func newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Compare two sources or state folders",
		Long: `Compare two sources by key, in any order of rows and columns. Either side may be
a state folder, which stays as it is. The exit code is 1 if the sides differ.

` + sourceHelp,
		Example: `  # See what changed
  keydiff diff monday.csv tuesday.csv -k id

  # Browse the changed cells
  keydiff diff monday.csv tuesday.csv -k id --report changes.html

  # Write the changes for a spreadsheet
  keydiff diff monday.csv tuesday.csv -k id --out changes.xlsx

  # Has the table drifted from what was delivered to it?
  keydiff diff state sqlite:people.db#people`,
	}
	var j diffJob
	j.bind(cmd, j.run, "old", "new")
	j.addComparisonFlags()
	j.addSourceFlags()
	addGroup(cmd, "Source", func() {
		cmd.Flags().StringVar(&j.options.HashColumn, "hash-column", "", "OLD is a table or Domino view that has each key's digest in `COLUMN`")
	})
	j.addFilterFlags()
	j.addPartialFlag()
	j.addRecordFlags()
	addGroup(cmd, "Output", func() {
		cmd.Flags().StringVarP(&j.out, "out", "o", "", "write the changes to `FILE`, or to standard output for -")
		j.outFlags = addChangesFileFlags(cmd, "Output", &j.file)
		j.explain.addDiffFlags(cmd)
		cmd.Flags().BoolVar(&j.exitZero, "exit-zero", false, "exit with 0 even if the sides differ")
	})
	j.addRunFlags()
	return cmd
}

func (j *diffJob) check() error {
	switch old, now := j.operands[0], j.operands[1]; {
	case old == standardStream && now == standardStream:
		return errors.New("only one side can be standard input")
	case j.out == standardStream && j.json:
		return errors.New("--out - and --json both write to standard output; give --out a file")
	case j.out == "":
		return cmp.Or(refuseUnused(j.cmd, "without --out", j.outFlags...), j.checkSources())
	case isDatabase(j.out):
		return errors.New("--out takes a file; sync delivers to a database")
	case isStateFolder(now) && !j.file.KeysOnly:
		return errors.New(now + " is a hash list, which has no rows to write; add --keys-only")
	}
	return cmp.Or(j.checkSources(), j.checkOutput("out", j.out))
}

func (j *diffJob) run() error {
	if err := cmp.Or(j.check(), j.explain.check(&j.job, j.out)); err != nil {
		return err
	}
	if err := j.explain.open(); err != nil {
		return err
	}
	defer j.explain.close()
	out, err := j.openOut()
	if err != nil {
		return err
	}
	if out != nil {
		defer out.Close()
	}
	sides, closeSides, err := j.openSides()
	defer closeSides()
	if err != nil {
		return err
	}
	j.options.OldRows = !j.explain.countsOnly
	changes, err := engine.Diff(j.cmd.Context(), sides[0], sides[1], j.options)
	if err != nil {
		return withLikelyKeys(j.cmd.Context(), err, sides[1])
	}
	defer changes.Close()
	summary := changes.Summary()
	summary.Remaining = 0 // no later run is owed anything
	explained, err := j.explain.run(j.cmd.Context(), changes, j.options.Workers, report.Options{Old: j.operands[0], New: j.operands[1]})
	if err != nil {
		return err
	}
	if out != nil {
		if err := changes.Apply(j.cmd.Context(), out); err != nil {
			return err
		}
	}
	if j.out == standardStream {
		j.cmd.SetOut(j.cmd.ErrOrStderr())
	}
	if err := j.print(diffResult{summary, explained}); err != nil {
		return err
	}
	if j.exitZero || summary.Differing() == 0 && len(summary.ColumnsAdded)+len(summary.ColumnsRemoved) == 0 {
		return nil
	}
	return errDifferent
}

// openOut returns the changes file, or nil if none was asked for.
func (j *diffJob) openOut() (*file.Target, error) {
	switch j.out {
	case "":
		return nil, nil
	case standardStream:
		return file.NewWriter(j.cmd.OutOrStdout(), j.file)
	}
	j.file.Overwrite = !file.IsFolder(j.out)
	return file.New(j.out, j.file)
}

type diffResult struct {
	engine.Summary
	*explanation
}

func (r diffResult) show(s *screen.Screen) {
	showCounts(s, r.Summary)
	r.explanation.show(s)
}
