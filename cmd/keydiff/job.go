package main

import (
	"errors"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
)

// job is what sync, snapshot and diff share: their flags, and what they open.
type job struct {
	cmd         *cobra.Command
	options     engine.Options
	reading     ingest.Options
	database    databaseFlags
	json        bool
	quiet       bool
	lockTimeout time.Duration

	// operands are the command's sources, from its arguments or the job file.
	operands []string
	// fileFlags and queryFlags name the flags that suit only one kind of source.
	fileFlags, queryFlags []string
	progress              *screen.Progress
}

// bind makes run the body of cmd, whose arguments have these names.
func (j *job) bind(cmd *cobra.Command, run func() error, operands ...string) {
	j.cmd = cmd
	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		j.operands, err = readOperands(cmd, args, operands)
		return err
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		if j.options.Memory > 0 && os.Getenv("GOMEMLIMIT") == "" {
			// The engine's tables are off the Go heap, and take the rest.
			debug.SetMemoryLimit(j.options.Memory / 2)
		}
		j.progress = screen.NewProgress(screen.New(cmd.ErrOrStderr()), time.Now)
		defer j.progress.Clear()
		if !j.quiet {
			j.options.Progress = j.progress.Report
			j.database.query.OnWait, j.database.table.OnWait = j.progress.Note, j.progress.Note
		}
		if cmd.Flags().Changed("lock-timeout") && j.lockTimeout <= 0 {
			return errors.New("--lock-timeout must be more than 0")
		}
		j.database.query.LockTimeout, j.database.table.LockTimeout = j.lockTimeout, j.lockTimeout
		j.database.query.Allow = j.options.Allow
		return run()
	}
}

func (j *job) addComparisonFlags() {
	flags, o := j.cmd.Flags(), &j.options
	addGroup(j.cmd, "Comparison", func() {
		flags.StringSliceVarP(&o.Key, "key", "k", nil, "the key `COLUMNS`; a hash list remembers them, and the rest of this group")
		flags.StringSliceVar(&o.Columns, "columns", nil, "compare only these `COLUMNS`; delivered rows stay whole")
		flags.StringSliceVar(&o.Ignore, "ignore", nil, "compare all but these `COLUMNS`")
		flags.StringArrayVar(&o.Rules.Null, "null", nil, "count `TEXT` as NULL; may be repeated")
		flags.BoolVar(&o.Rules.EmptyIsNull, "empty-is-null", false, "count the empty string as NULL")
		flags.BoolVar(&o.Rules.Trim, "trim", false, "ignore white space around cells")
		flags.BoolVar(&o.Rules.IgnoreCase, "ignore-case", false, "ignore letter case in cells")
		flags.StringToStringVar(&o.Rules.Types, "type", nil,
			"compare by value: `COLUMN=TYPE`, with int, decimal, float, bool, date or timestamp, and a layout if need be (born=date:DD/MM/YYYY)")
	})
}

func (j *job) addRunFlags() {
	flags, o := j.cmd.Flags(), &j.options
	addGroup(j.cmd, "General", func() {
		addJobFlag(j.cmd)
		flags.BoolVar(&j.json, "json", false, "print the summary as one JSON object")
		flags.BoolVarP(&j.quiet, "quiet", "q", false, "show no progress")
		flags.FuncP("workers", "j", "use `N` workers (default: the cores that the process may use)",
			atLeast(1, func(n int) { o.Workers = n }))
		flags.Func("memory", "spill to disk beyond this `SIZE`, such as 512MB (default: half of the machine's or container's memory)",
			func(text string) (err error) {
				o.Memory, err = parseSize(text)
				return err
			})
		flags.DurationVar(&j.lockTimeout, "lock-timeout", 10*time.Minute, "wait this `DURATION` for a lock in a database")
		flags.Func("allow", "lift the refusals of these `NAMES` for one run: cascade, row-security", func(text string) error {
			for name := range strings.SplitSeq(text, ",") {
				o.Allow = append(o.Allow, engine.Guard(name))
			}
			return nil
		})
		flags.StringVar(&o.TempDir, "temp-dir", "", "spill to `DIR` (default: the system's temporary folder)")
	})
	completeWithFolders(j.cmd, "temp-dir")
}

func addStateFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "state", "", "the hash list is in `DIR`")
	completeWithFolders(cmd, "state")
}
