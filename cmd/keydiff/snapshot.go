package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/engine"
)

type snapshotJob struct {
	job
	state string
}

func newSnapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot SOURCE --state DIR",
		Short: "Record a hash list and deliver nothing",
		Long: `Record the hash list of a source. Use it when the target already holds this
dump, so that the first sync delivers only what changed since.

` + sourceHelp,
		Example: `  # Start from the dump that was loaded last
  keydiff snapshot monday.csv -k id --state state

  # Start again, and leave out a column that changes every night
  keydiff snapshot monday.csv -k id --ignore updated_at --state state --overwrite`,
	}
	var j snapshotJob
	j.bind(cmd, j.run, "source")
	addGroup(cmd, "Hash list", func() {
		addStateFlag(cmd, &j.state)
		cmd.Flags().BoolVar(&j.options.Overwrite, "overwrite", false, "replace an existing list")
	})
	j.addComparisonFlags()
	j.addSourceFlags()
	j.addFilterFlags()
	j.addRecordFlags()
	j.addRunFlags()
	return cmd
}

func (j *snapshotJob) run() error {
	if j.state == "" {
		return usageError(j.cmd, errors.New("--state must name a folder for the hash list"))
	}
	if err := cmp.Or(j.checkSources(), j.checkOutput("state", j.state)); err != nil {
		return err
	}
	list, err := engine.Open(j.state, j.options)
	if err != nil {
		return err
	}
	defer list.Close()
	source, err := j.openOperand(list)
	if err != nil {
		return err
	}
	defer source.Release()
	summary, err := list.Snapshot(j.cmd.Context(), source)
	if err != nil {
		return withLikelyKeys(j.cmd.Context(), err, source)
	}
	return j.print(snapshotResult{summary, j.state})
}

type snapshotResult struct {
	engine.Summary
	state string
}

func (r snapshotResult) show(s *screen.Screen) {
	s.Wrap("", screen.Plain.Of("recorded "+screen.Count(r.Added, "key")+" in "+r.state+" ("+describeRows(r.Summary)+")"))
}
