package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/domino"
	"github.com/keydiff/keydiff/target/file"
)

type syncJob struct {
	job
	state string
	to    destination
	// view is set if the hash list is a Domino view.
	view    *domino.HashList
	explain explainFlags
}

func newSyncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync SOURCE --state DIR --to TARGET",
		Short: "Deliver the keys that changed since the last run",
		Long: `Compare a source with the stored hash list, deliver the keys that were added,
changed or deleted, and advance the list. Without a list, every key is added.
After a failure or Ctrl-C, the same command continues.

` + sourceHelp + `

A target is a table, a changes file, a folder ending in / that gets one numbered
changes file a run, or exec:COMMAND, which reads each batch as JSON Lines.`,
		Example: `  # Keep a table equal to a nightly dump
  keydiff sync people.csv -k id --state state --to sqlite:people.db#people

  # Write each night's changes to a folder; the list remembers the key
  keydiff sync people.csv --state state --to changes/

  # Count first
  keydiff sync people.csv --state state --dry-run

  # Take the source and the flags from a file
  keydiff sync --job nightly.toml`,
	}
	var j syncJob
	j.bind(cmd, j.run, "source")
	flags, o := cmd.Flags(), &j.options
	addGroup(cmd, "Hash list", func() {
		addStateFlag(cmd, &j.state)
		flags.BoolVar(&o.DryRun, "dry-run", false, "count the changes and check the guards, but change nothing")
	})
	j.addComparisonFlags()
	j.addSourceFlags()
	j.addFilterFlags()
	j.addPartialFlag()
	j.addFullFlags()
	j.addRecordFlags()
	j.to.addFlags(&j.job)
	addGroup(cmd, "Guards", func() {
		flags.StringVar(&o.MaxDeletes, "max-deletes", "",
			"allow this `LIMIT` of deleted keys or lost rows: a count, or a share such as 5% (default: 10 or 2%, whichever is more)")
		flags.BoolVar(&o.AcceptSchema, "accept-schema", false, "take other columns or rules than the list's, and deliver every key again")
		flags.BoolVar(&o.Retarget, "retarget", false, "deliver to another target than the list's own")
		flags.BoolVar(&o.Init, "init", false, "start a list for a target that may hold data but cannot be inspected")
	})
	addGroup(cmd, "Batches", func() {
		flags.Func("batch-size", "commit `N` keys at a time (default: about a second's worth)", atLeast(1, func(n int) { o.BatchSize = n }))
		flags.Func("max-batches", "stop after `N` batches, with exit code 4 if work is left", atLeast(1, func(n int) { o.MaxBatches = n }))
		flags.StringSliceVar(&o.FromKey, "from-key", nil, "leave the keys that sort before `KEY` for a later run")
	})
	addGroup(cmd, "Output", func() { j.explain.addReportFlag(cmd) })
	j.addRunFlags()
	return cmd
}

func (j *syncJob) check() error {
	// A table that keeps the digests is its own hash list.
	if j.state == "" && j.database.table.HashColumn == "" {
		return usageError(j.cmd, errors.New("--state must name the folder of the hash list"))
	}
	if j.to.spec == "" && !j.options.DryRun {
		return usageError(j.cmd, errors.New("--to must name a target"))
	}
	if sameFile(manifestOf(j.state), j.to.spec) {
		return errors.New("--to would overwrite the hash list; write somewhere else")
	}
	return cmp.Or(j.takeView(), j.checkFullFlags(), j.checkSources(), j.to.check(&j.job), j.checkOutput("state", j.state))
}

func (j *syncJob) run() error {
	if err := cmp.Or(j.check(), j.explain.check(&j.job, j.to.spec)); err != nil {
		return err
	}
	j.explain.watch(&j.options, j.state, j.operands[0])
	if j.to.rejects != "" {
		if err := j.checkOutput("rejects", j.to.rejects); err != nil {
			return err
		}
		rejects, err := file.New(j.to.rejects, file.Options{Overwrite: !file.IsFolder(j.to.rejects)})
		if err != nil {
			return err
		}
		defer rejects.Close()
		j.options.Rejects = rejects
	}
	list, err := engine.Open(j.state, j.options)
	if err != nil {
		return err
	}
	defer list.Close()
	var target closingTarget // a dry run needs none
	if j.to.spec != "" {
		if target, err = j.to.open(&j.job); err != nil {
			return err
		}
		defer target.Close()
	}
	source, err := j.openOperand(list)
	if err != nil {
		return err
	}
	defer source.Release()

	summary, err := list.Sync(j.cmd.Context(), source, j.throughView(target))
	if err != nil && !j.hasSummary(summary, err) {
		return withLikelyKeys(j.cmd.Context(), err, source)
	}
	result := syncResult{Summary: summary, DryRun: j.options.DryRun}
	if changes, ok := target.(*file.Target); ok && !result.DryRun {
		result.File = changes.Path()
	}
	return cmp.Or(err, j.print(result))
}

// hasSummary reports whether a run that ended with err still has counts to show:
// it delivered some of the keys, or it is a dry run that a guard would refuse.
func (j *syncJob) hasSummary(summary engine.Summary, err error) bool {
	if _, refused := errors.AsType[*engine.GuardError](err); refused {
		return j.options.DryRun && summary.Differing()+summary.Unchanged > 0
	}
	_, rejected := errors.AsType[*engine.RejectedError](err)
	return rejected || errors.Is(err, engine.ErrStopped)
}
