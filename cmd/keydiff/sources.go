package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/ingest/domino"
)

// standardStream stands for standard input or output.
const standardStream = "-"

const sourceHelp = `A source is a file (CSV, JSON Lines, Parquet, Arrow or xlsx, plain or in gzip or
zstd), a folder or quoted glob of part files, - for standard input, or a table:
postgres://user@host/db#people, mysql://user@host/db#people, sqlite:people.db#people.
An http(s) URL or a .xml file is a Domino view.`

func (j *job) addSourceFlags() {
	flags, o := j.cmd.Flags(), &j.reading
	addGroup(j.cmd, "Source", func() {
		j.fileFlags = addGroup(j.cmd, "Source", func() {
			flags.StringVar(&o.Format, "format", "", "read files as `FORMAT`, whatever their names say")
			flags.StringVar(&o.Delimiter, "delimiter", "", "cells are separated by `CHAR` (default: the comma, semicolon, tab or bar of the header)")
			flags.BoolVar(&o.NoHeader, "no-header", false, "there is no header; the columns are named 1, 2, ...")
			flags.StringVar(&o.Encoding, "encoding", "", "text is in the character set `NAME`, such as windows-1252 (default: UTF-8)")
			flags.StringVar(&o.Sheet, "sheet", "", "read the sheet `NAME` of an xlsx file")
		})
		j.queryFlags = addGroup(j.cmd, "Source", func() { j.database.addSourceFlags(j.cmd) })
		flags.Func("expect-rows", "refuse a source that does not have exactly `N` rows",
			atLeast(0, func(n int) { j.options.ExpectRows = new(int64(n)) }))
	})
	completeWith(j.cmd, "format", ingest.Formats()...)
	completeWith(j.cmd, "encoding", "utf-8", "utf-16le", "utf-16be", "windows-1252", "iso-8859-1", "shift_jis")
}

// checkSources refuses flags that none of the sources would use.
func (j *job) checkSources() error {
	if slices.Contains(j.operands, "") {
		return errors.New("the name of a source is empty")
	}
	isFile := func(spec string) bool { return !isDatabase(spec) && !isStateFolder(spec) }
	if !slices.ContainsFunc(j.operands, isFile) {
		if err := refuseUnused(j.cmd, "unless a source is a file", j.fileFlags...); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(j.operands, isDatabase) {
		return refuseUnused(j.cmd, "unless a source is a database", j.queryFlags...)
	}
	return nil
}

// openSource opens a dump or a table. key tells the header from a title above it.
// list, if not nil, is the hash list that the source belongs to.
func (j *job) openSource(spec string, list *engine.List, key []string) (engine.Source, error) {
	ctx := j.cmd.Context()
	switch {
	case isDatabase(spec):
		return j.database.openSource(ctx, spec)
	case isStateFolder(spec):
		return nil, errors.New(spec + " is a state folder, which has no rows; only diff can read it")
	case domino.IsView(spec) && j.reading.Format == "":
		return j.openView(spec, list, key)
	case strings.Contains(spec, "://"):
		scheme, _, _ := strings.Cut(spec, "://")
		return nil, fmt.Errorf("cannot read %s://; a database is postgres://, mysql://, sqlserver://, oracle:// or sqlite:FILE, "+
			"and a remote dump can be piped to the source -", scheme)
	}
	o := j.reading
	o.Shared = true
	o.Key, o.Stdin, o.TempDir, o.Workers = key, j.cmd.InOrStdin(), j.options.TempDir, j.options.Workers
	return ingest.Open(ctx, spec, o)
}

// openOperand opens the one source of a command that has a hash list.
func (j *job) openOperand(list *engine.List) (engine.Source, error) {
	source, err := j.openSource(j.operands[0], list, list.Key())
	if err != nil {
		return nil, err
	}
	if err := j.reading.CheckUsed(source); err != nil {
		source.Release()
		return nil, err
	}
	return source, nil
}

func manifestOf(stateFolder string) string { return filepath.Join(stateFolder, "manifest.json") }

// isStateFolder tells a hash list from a folder of part files, which may have an
// exporter's manifest.json too.
func isStateFolder(spec string) bool {
	if _, err := os.Stat(manifestOf(spec)); err != nil {
		return false
	}
	entries, _ := os.ReadDir(spec) // opening the source reports an error
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == "lock" || filepath.Ext(e.Name()) == ".kd" })
}
