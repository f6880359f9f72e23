package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/target/exec"
	"github.com/keydiff/keydiff/target/file"
)

const execPrefix = "exec:"

type closingTarget interface {
	engine.Target
	io.Closer
}

// addChangesFileFlags adds the flags that shape a changes file, and returns
// their names.
func addChangesFileFlags(cmd *cobra.Command, title string, o *file.Options) []string {
	defer completeWith(cmd, "out-format", "csv", "tsv", "jsonl", "parquet", "arrow", "xlsx")
	return addGroup(cmd, title, func() {
		cmd.Flags().BoolVar(&o.KeysOnly, "keys-only", false, "write one row per key: _op and the key columns")
		cmd.Flags().StringVar(&o.Format, "out-format", "",
			"write changes as `FORMAT`: csv, tsv, jsonl, parquet, arrow or xlsx (default: by extension, or csv)")
	})
}

// destination is the target of a sync, with the flags of each kind of target.
type destination struct {
	spec    string
	rejects string
	file    file.Options
	command exec.Options

	fileFlags, tableFlags []string
}

func (d *destination) addFlags(j *job) {
	flags := j.cmd.Flags()
	addGroup(j.cmd, "Target", func() {
		flags.StringVar(&d.spec, "to", "", "deliver to `TARGET`")
		d.fileFlags = addChangesFileFlags(j.cmd, "Target", &d.file)
		flags.BoolVar(&d.file.Overwrite, "overwrite", false, "replace an existing changes file")
		flags.DurationVar(&d.command.Timeout, "exec-timeout", exec.DefaultTimeout, "give an exec: command this `DURATION` for each batch")
		d.tableFlags = addGroup(j.cmd, "Target", func() {
			j.database.addTargetFlags(j.cmd)
			flags.StringSliceVar(&j.options.Unverified, "unverified", nil, "do not read back these `COLUMNS`, which the table's own triggers set")
			flags.StringVar(&d.rejects, "rejects", "", "write every rejected key with its cause to `FILE`")
			flags.BoolVar(&j.options.Rebuild, "rebuild", false, "build the hash list anew from the table first, which repairs drift")
		})
	})
}

func (d *destination) isCommand() bool { return strings.HasPrefix(d.spec, execPrefix) }
func (d *destination) isFiles() bool   { return !d.isCommand() && !isDatabase(d.spec) }

// check refuses a target that cannot work, and the flags of other kinds of target.
func (d *destination) check(j *job) error {
	if d.spec == standardStream {
		return &engine.GuardError{
			Reason: "refusing --to -, since a pipe cannot confirm that the changes were loaded",
			Remedy: "use --to exec:COMMAND, or diff --out - to look at them",
		}
	}
	if d.command.Timeout <= 0 {
		return errors.New("--exec-timeout must be more than 0")
	}
	if scheme, _, ok := strings.Cut(d.spec, "://"); ok && d.isFiles() {
		return fmt.Errorf("--to: cannot deliver to %s://; a database is postgres://, mysql:// or sqlite:FILE", scheme)
	}
	tableFlags := d.tableFlags
	if j.database.table.HashColumn == "" { // a Domino view may have taken it
		tableFlags = slices.DeleteFunc(slices.Clone(tableFlags), func(name string) bool { return name == "hash-column" })
	}
	oneFile := d.isFiles() && !strings.HasSuffix(d.spec, "/")
	for _, kind := range []struct {
		is    bool
		name  string
		flags []string
	}{
		{d.isFiles(), "a changes file or a folder", d.fileFlags},
		{oneFile, "one changes file", []string{"overwrite"}},
		{d.isCommand(), "an exec: command", []string{"exec-timeout"}},
		{isDatabase(d.spec), "a database", tableFlags},
	} {
		if err := refuseUnused(j.cmd, "unless --to is "+kind.name, kind.flags...); err != nil && !kind.is {
			return err
		}
	}
	if d.isFiles() {
		return j.checkOutput("to", d.spec)
	}
	return nil
}

func (d *destination) open(j *job) (closingTarget, error) {
	switch {
	case d.isCommand():
		d.command.Stderr, d.command.TempDir = j.progress.Output(), j.options.TempDir
		return exec.New(strings.TrimPrefix(d.spec, execPrefix), d.command)
	case isDatabase(d.spec):
		return j.database.openTarget(d.spec)
	}
	return file.New(d.spec, d.file)
}
