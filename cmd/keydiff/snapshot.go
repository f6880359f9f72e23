package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/excerpt"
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
		cmd.Flags().BoolVar(&j.options.Engine.Overwrite, "overwrite", false, "replace an existing list")
	})
	j.addForgetFlag()
	j.addSettingFlags("Comparison")
	j.addSourceFlags()
	j.addSinceFlags()
	j.addSettingFlags("Selection")
	j.addRunFlags()
	return cmd
}

func (j *snapshotJob) run() error {
	if j.state == "" {
		return usageError(j.cmd, errors.New("--state must name a folder for the hash list"))
	}
	summary, err := j.kinds.Snapshot(j.cmd.Context(), j.operands[0], j.state, j.options)
	if err != nil {
		return err
	}
	return j.print(snapshotResult{summary, j.state})
}

type snapshotResult struct {
	engine.Summary
	state string
}

func (r snapshotResult) show(s *screen.Screen) {
	s.Wrap("", screen.Plain.Of("recorded "+excerpt.Count(r.Added, "key")+" in "+r.state+" ("+describeRows(r.Summary)+")"))
}
