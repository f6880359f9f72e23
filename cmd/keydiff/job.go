package main

import (
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/location"
	"github.com/keydiff/keydiff/location/all"
	"github.com/keydiff/keydiff/target/file"
)

const sourceHelp = `A source is a file, plain or compressed, a folder or quoted glob of part files, a Delta
table, - for standard input, or a table: postgres://user@host/db#people,
sqlite:people.db#people, or the same with mysql://, sqlserver:// or oracle://.
A # also picks from a file: feed.zip#stops.txt, book.xlsx#Jan, reply.json#data.items.
--format lists the formats of files. An http(s) URL or a .xml file is a Domino view.`

// job is what sync, snapshot, diff and status share: their flags, and their screen.
type job struct {
	cmd     *cobra.Command
	kinds   location.Kinds
	options location.Options
	json    bool
	quiet   bool

	// operands are the command's sources, from its arguments or the job file.
	operands []string
	// afterFlags are called once every flag has its value.
	afterFlags []func()
	progress   *screen.Progress
}

// bind makes run the body of cmd, whose arguments have these names.
func (j *job) bind(cmd *cobra.Command, run func() error, operands ...string) {
	j.cmd, j.kinds = cmd, all.Kinds()
	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		j.operands, err = readOperands(cmd, args, operands)
		for _, finish := range j.afterFlags {
			finish()
		}
		return err
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		o := &j.options
		if o.Engine.Memory > 0 && os.Getenv("GOMEMLIMIT") == "" {
			// The engine's tables are off the Go heap, and take the rest.
			debug.SetMemoryLimit(o.Engine.Memory / 2)
		}
		j.progress = screen.NewProgress(screen.New(cmd.ErrOrStderr()), time.Now)
		defer j.progress.Clear()
		if !j.quiet {
			o.Engine.Progress, o.OnWait = j.progress.Report, j.progress.Note
		}
		o.Files.Stdin, o.Command.Stderr = cmd.InOrStdin(), j.progress.Output()
		o.View.User, o.View.Password = os.Getenv("KEYDIFF_DOMINO_USER"), os.Getenv("KEYDIFF_DOMINO_PASSWORD")
		return run()
	}
}

func (j *job) addSourceFlags() {
	flags, o := j.cmd.Flags(), &j.options
	addGroup(j.cmd, "Source", func() {
		flags.StringVar(&o.Files.Format, "format", "", "read files as `FORMAT`, whatever their names say: "+strings.Join(ingest.Formats(), ", "))
		flags.StringVar(&o.Files.Delimiter, "delimiter", "", "cells are separated by `CHAR` (default: the comma, semicolon, tab or bar of the header)")
		flags.StringVar(&o.Files.Quote, "quote", "", "cells may be enclosed in `CHAR`, or in none (default: \")")
		flags.StringVar(&o.Files.Escape, "escape", "", "inside a quoted cell, `CHAR` comes before a quote (default: the quote is doubled)")
		flags.Func("skip", "leave out the first `N` lines of each file", atLeast(0, func(n int) { o.Files.Skip = n }))
		flags.Func("skip-footer", "leave out the last `N` lines of each file", atLeast(0, func(n int) { o.Files.SkipFooter = n }))
		flags.BoolVar(&o.Files.NoHeader, "no-header", false, "there is no header; the columns are named 1, 2, ...")
		flags.StringVar(&o.Files.Encoding, "encoding", "", "text is in the character set `NAME`, such as windows-1252 (default: UTF-8)")
		flags.StringVar(&o.Files.Sheet, "sheet", "", "read the sheet `NAME` of an xlsx file")
		flags.StringVar(&o.Query, "query", "", "read the rows of `SQL` from each database source that names no table")
		flags.Func("expect-rows", "refuse a source that does not have exactly `N` rows",
			atLeast(0, func(n int) { o.Engine.ExpectRows = new(int64(n)) }))
	})
	completeWith(j.cmd, "format", ingest.Formats()...)
	completeWith(j.cmd, "encoding", "utf-8", "utf-16le", "utf-16be", "windows-1252", "iso-8859-1", "shift_jis")
}

// addSinceFlags adds the flags of a source whose cutoff a hash list keeps.
func (j *job) addSinceFlags() {
	flags, o := j.cmd.Flags(), &j.options
	addGroup(j.cmd, "Source", func() {
		flags.StringVar(&o.SinceColumn, "since-column", "", "read only the keys whose `COLUMN` has grown since the last run")
		flags.StringVar(&o.Overlap, "overlap", "",
			"with --since-column, start this `AMOUNT` before the cutoff, for late commits (default: 5m for times, also in epoch milliseconds or finer, and 1000 for other numbers)")
	})
}

func (j *job) addPartialFlag() {
	addGroup(j.cmd, "Selection", func() {
		j.cmd.Flags().BoolVar(&j.options.Engine.Partial, "partial", false, "the source has only some keys, each with all its rows, so absence deletes nothing")
	})
}

// addChangesFileFlags adds the flags that shape a changes file.
func addChangesFileFlags(cmd *cobra.Command, o *file.Options) {
	formats := []string{"csv", "tsv", "jsonl", "parquet", "arrow", "arrows", "xlsx"}
	cmd.Flags().BoolVar(&o.KeysOnly, "keys-only", false, "write one row per key: _op and the key columns")
	cmd.Flags().StringVar(&o.Format, "out-format", "",
		"write changes as `FORMAT`: "+strings.Join(formats, ", ")+"; the first three also with .gz or .zst (default: by extension, or csv)")
	completeWith(cmd, "out-format", formats...)
}

func (j *job) addRunFlags() {
	flags, o := j.cmd.Flags(), &j.options.Engine
	var guards []string
	for _, guard := range engine.Guards() {
		guards = append(guards, string(guard))
	}
	addGroup(j.cmd, "Guards", func() {
		flags.BoolVar(&o.Unique, "unique", false, "refuse a source in which a key has several rows")
		flags.Var(listFlag{add: func(names []string) error {
			for _, name := range names {
				o.Allow = append(o.Allow, engine.Guard(strings.TrimSpace(name)))
			}
			return nil
		}}, "allow", "lift the refusals of these `NAMES` for one run: "+strings.Join(guards, ", "))
	})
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
		flags.Func("lock-timeout", "wait this `DURATION` for a lock in a database (default: 10m)", positiveDuration(&j.options.LockTimeout))
		flags.StringVar(&o.TempDir, "temp-dir", "", "spill to `DIR` (default: the system's temporary folder)")
	})
	completeWith(j.cmd, "allow", guards...)
	completeWithFolders(j.cmd, "temp-dir")
}

func addStateFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "state", "", "the hash list is in `DIR`")
	completeWithFolders(cmd, "state")
}
