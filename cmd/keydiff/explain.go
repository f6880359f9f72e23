package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/location"
	"github.com/keydiff/keydiff/report"
	"github.com/keydiff/keydiff/target/file"
)

// By default, this many added, changed and deleted keys are printed.
const screenSample, jsonSample = 5, 20

// explainFlags choose what is said of the cells that changed.
type explainFlags struct {
	report, cells string
	sample        int
	countsOnly    bool

	// lines is the file of --cells, once open has been called.
	lines *file.Target
}

func (f *explainFlags) addDiffFlags(cmd *cobra.Command) {
	f.addReportFlag(cmd)
	f.sample = screenSample
	flags := cmd.Flags()
	flags.StringVar(&f.cells, "cells", "", "write a line for each changed cell, with its old and new value, to `FILE`")
	flags.Func("sample", fmt.Sprintf("print up to `N` added, N changed and N deleted keys (default: %d, or %d with --json)", screenSample, jsonSample),
		atLeast(0, func(n int) { f.sample = n }))
	flags.BoolVar(&f.countsOnly, "counts-only", false, "count keys, but do not look at their cells")
}

func (f *explainFlags) addReportFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.report, "report", "", "write a self-contained page about the changes to `FILE.html`")
	cobra.CheckErr(cmd.MarkFlagFilename("report", "html"))
}

// check settles the defaults, and refuses what would fail only after the
// comparison.
func (f *explainFlags) check(j *job) error {
	j.options.Outputs = map[string]string{"cells": f.cells, "report": f.report}
	if j.json && !j.cmd.Flags().Changed("sample") {
		f.sample = jsonSample
	}
	if f.countsOnly {
		return refuseUnused(j.cmd, "with --counts-only", "report", "cells", "sample")
	}
	if o := j.options.Engine; (o.Collapse || len(o.Lists) > 0) && len(j.operands) == 2 { // records cannot be set against old rows
		f.countsOnly = true
		return refuseUnused(j.cmd, "with --collapse", "report", "cells", "sample")
	}
	if f.cells != "" && slices.ContainsFunc(j.operands, isHashList) {
		return errors.New("--cells needs the rows of both sides, and a hash list has none; --out writes the changed keys")
	}
	if f.report == "" {
		return nil
	}
	if ext := strings.ToLower(filepath.Ext(f.report)); ext != ".html" && ext != ".htm" {
		return fmt.Errorf("--report writes a web page, so %s should end in .html", f.report)
	}
	if _, err := os.Stat(filepath.Dir(f.report)); err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	return nil
}

// open prepares the file of --cells, which close discards unless run finished it.
func (f *explainFlags) open() (err error) {
	if f.cells != "" {
		f.lines, err = file.New(f.cells, file.Options{Overwrite: !file.IsFolder(f.cells)})
	}
	return err
}

func (f *explainFlags) close() {
	if f.lines != nil {
		f.lines.Close()
	}
}

// run explains changes and writes the files that were asked for.
func (f *explainFlags) run(ctx context.Context, changes *engine.Changes, workers int, about report.Options) (result, error) {
	if f.countsOnly {
		return countsResult{Summary: changes.Summary()}, nil
	}
	o := cells.Options{Sample: f.sample, Workers: workers}
	if f.report != "" {
		o.Sample = max(o.Sample, report.Sample)
	}
	if f.lines != nil {
		o.To = f.lines
	}
	explained, err := cells.Explain(ctx, changes, o)
	if errors.Is(err, engine.ErrKeyTooLarge) && f.report == "" && f.cells == "" {
		return countsResult{changes.Summary(), err.Error()}, nil // the counts still stand
	}
	if err != nil {
		return nil, err
	}
	if f.report != "" {
		var page bytes.Buffer
		about.Old, about.New = location.Redact(about.Old, about.Old), location.Redact(about.New, about.New)
		if err := report.Write(&page, explained, about); err != nil {
			return nil, err
		}
		if err := os.WriteFile(f.report, page.Bytes(), 0o666); err != nil {
			return nil, fmt.Errorf("--report: %w", err)
		}
	}
	return &explanation{explained.Explanation(f.sample)}, nil
}

// watch makes a sync write its report, if any, before it delivers.
func (f *explainFlags) watch(o *engine.Options, state, source string) {
	if f.report == "" {
		return
	}
	about := report.Options{Old: cmp.Or(state, "the target"), New: source, Note: "This is what sync found before it began to deliver."}
	if o.DryRun {
		about.Note = "This was a dry run of sync: nothing was delivered."
	}
	o.Inspect = func(ctx context.Context, changes *engine.Changes) error {
		_, err := f.run(ctx, changes, o.Workers, about)
		return err
	}
}
