package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/location"
)

type syncJob struct {
	job
	state, to string
	explain   explainFlags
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
	flags, o := cmd.Flags(), &j.options.Engine
	addGroup(cmd, "Hash list", func() {
		addStateFlag(cmd, &j.state)
		flags.BoolVar(&o.DryRun, "dry-run", false, "count the changes, check the guards and check cells against a table's types, but change nothing")
	})
	j.addForgetFlag()
	j.addSettingFlags("Comparison")
	j.addSourceFlags()
	j.addSinceFlags()
	j.addSettingFlags("Selection")
	j.addPartialFlag()
	addGroup(cmd, "Selection", func() {
		flags.Func("full-every", "with --since-column, compare everything once the last full run has this `AGE`: 12h, 7d, 0 for now, or never (default: 24h)",
			func(text string) (err error) {
				o.FullEvery, err = parseAge(text)
				return err
			})
	})
	j.addTargetFlags()
	addGroup(cmd, "Guards", func() {
		flags.StringVar(&o.MaxDeletes, "max-deletes", "",
			"allow this `LIMIT` of deleted keys or lost rows: a count, or a share such as 5% (default: 10 or 2%, whichever is more)")
		flags.StringVar(&o.MaxChanges, "max-changes", "", "refuse a run that would add, change and delete more keys than this `LIMIT`: a count, or a share of the list")
		flags.BoolVar(&o.AcceptSchema, "accept-schema", false, "take other columns or settings than the list's, and deliver every key again")
		flags.BoolVar(&o.Retarget, "retarget", false, "deliver to another target than the list's own")
		flags.BoolVar(&o.Init, "init", false, "start a list for a target that may hold data but cannot be inspected, or from a --partial source")
	})
	addGroup(cmd, "Batches", func() {
		flags.Func("batch-size", "commit `N` keys at a time (default: about a second's worth)", atLeast(1, func(n int) { o.BatchSize = n }))
		flags.Func("max-batches", "stop after `N` batches, with exit code 4 if work is left", atLeast(1, func(n int) { o.MaxBatches = n }))
		flags.Var(listFlag{add: func(cells []string) error {
			if o.FromKey != nil {
				return errGivenTwice
			}
			o.FromKey = cells
			return nil
		}}, "from-key", "leave the keys that sort before `KEY` for a later run")
	})
	addGroup(cmd, "Output", func() { j.explain.addReportFlag(cmd) })
	j.addRunFlags()
	return cmd
}

func (j *syncJob) addTargetFlags() {
	flags, o := j.cmd.Flags(), &j.options
	addGroup(j.cmd, "Target", func() {
		flags.StringVar(&j.to, "to", "", "deliver to `TARGET`")
		addChangesFileFlags(j.cmd, &o.Changes)
		flags.BoolVar(&o.Changes.Overwrite, "overwrite", false, "replace an existing changes file")
		flags.Func("exec-timeout", "give an exec: command this `DURATION` for each batch (default: 10m)", positiveDuration(&o.Command.Timeout))
		j.addSettingFlags("Target")
		flags.StringVar(&o.Engine.HashColumn, "hash-column", "", "keep each key's digest in the table's `COLUMN`; --state is then optional, and keeps only settings")
		flags.StringVar(&o.Rejects, "rejects", "", "write every rejected key with its cause to `FILE`")
		flags.BoolVar(&o.Engine.Rebuild, "rebuild", false, "build the hash list anew from the table first, which repairs drift")
	})
}

func (j *syncJob) run() error {
	if err := j.explain.check(&j.job); err != nil {
		return err
	}
	j.explain.watch(&j.options.Engine, j.state, j.operands[0])
	result, err := j.kinds.Sync(j.cmd.Context(), j.operands[0], j.state, j.to, j.options)
	if err != nil && !hasSummary(result, err) {
		return err
	}
	return cmp.Or(err, j.print(syncResult{result}))
}

// hasSummary reports whether a run that ended with err still has counts to show:
// it delivered some of the keys, or it is a dry run that a guard would refuse.
func hasSummary(r location.Result, err error) bool {
	if _, refused := errors.AsType[*engine.GuardError](err); refused {
		return r.DryRun && r.Differing()+r.Unchanged > 0
	}
	_, rejected := errors.AsType[*engine.RejectedError](err)
	return rejected || errors.Is(err, engine.ErrStopped)
}
