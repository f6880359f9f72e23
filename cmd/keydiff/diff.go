package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/location"
	"github.com/keydiff/keydiff/report"
	"github.com/keydiff/keydiff/target/file"
)

type diffJob struct {
	job
	out      string
	file     file.Options
	exitZero bool
	explain  explainFlags
}

func newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Compare two sources or hash lists",
		Long: `Compare two sources by key, in any order of rows and columns. Either side may be
a hash list's folder, which stays as it is. The exit code is 1 if the sides differ.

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
	j.addSettingFlags("Comparison")
	j.addSourceFlags()
	addGroup(cmd, "Source", func() {
		j.addSettingFlag(settings.Named("rename"))
		cmd.Flags().StringVar(&j.options.Engine.HashColumn, "hash-column", "", "OLD is a table or Domino view that has each key's digest in `COLUMN`")
	})
	j.addSettingFlags("Selection")
	j.addPartialFlag()
	j.addForgetFlag()
	addGroup(cmd, "Output", func() {
		cmd.Flags().StringVarP(&j.out, "out", "o", "", "write the changes to `FILE`, or to standard output for -")
		addChangesFileFlags(cmd, &j.file)
		j.explain.addDiffFlags(cmd)
		cmd.Flags().BoolVar(&j.exitZero, "exit-zero", false, "exit with 0 even if the sides differ")
	})
	j.addRunFlags()
	return cmd
}

func (j *diffJob) check() error {
	switch now := j.operands[1]; {
	case j.out == location.Stream && j.json:
		return errors.New("--out - and --json both write to standard output; give --out a file")
	case j.out == "":
		return refuseUnused(j.cmd, "without --out", "keys-only", "out-format")
	case isHashList(now) && !j.file.KeysOnly:
		return errors.New(now + " is a hash list, which has no rows to write; add --keys-only")
	}
	return nil
}

func isHashList(address string) bool {
	a, err := location.Parse(address)
	return err == nil && a.IsHashList()
}

func (j *diffJob) run() error {
	ctx := j.cmd.Context()
	if err := cmp.Or(j.check(), j.explain.check(&j.job)); err != nil {
		return err
	}
	if j.out != location.Stream {
		j.options.Outputs["out"] = j.out
	}
	if err := j.options.CheckOutputs(); err != nil {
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
	j.options.Engine.OldRows = !j.explain.countsOnly
	changes, err := j.kinds.Diff(ctx, j.operands[0], j.operands[1], j.options)
	if err != nil {
		return err
	}
	defer changes.Close()
	summary := changes.Summary()
	result, err := j.explain.run(ctx, changes, j.options.Engine.Workers, report.Options{Old: j.operands[0], New: j.operands[1]})
	if err != nil {
		return err
	}
	if out != nil {
		if err := changes.Apply(ctx, out); err != nil {
			return err
		}
	}
	if j.out == location.Stream {
		j.cmd.SetOut(j.cmd.ErrOrStderr())
	}
	if err := j.print(result); err != nil {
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
	case location.Stream:
		return file.NewWriter(j.cmd.OutOrStdout(), j.file)
	}
	j.file.Overwrite = !file.IsFolder(j.out)
	return file.New(j.out, j.file)
}

// countsResult is a diff whose cells were not looked at.
type countsResult struct {
	engine.Summary
	// Skipped says why, unless that was asked for.
	Skipped string `json:"cells_skipped,omitempty"`
}

func (r countsResult) show(s *screen.Screen) {
	showCounts(s, r.Summary)
	if r.Skipped != "" {
		s.Wrap("", screen.Plain.Of("cells are not shown: "+r.Skipped))
	}
}
