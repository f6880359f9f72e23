package main

import (
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/excerpt"
	"github.com/keydiff/keydiff/location"
)

// result is what a command has to say, as JSON or on a screen.
type result interface{ show(*screen.Screen) }

func (j *job) print(r result) error {
	j.progress.Clear()
	if j.json {
		return printJSON(j.cmd.OutOrStdout(), r)
	}
	s := screen.New(j.cmd.OutOrStdout())
	r.show(s)
	return s.Err()
}

type syncResult struct{ location.Result }

func (r syncResult) show(s *screen.Screen) {
	showCounts(s, r.Summary)
	var text string
	switch {
	case r.DryRun:
		text = "dry run: nothing was changed"
	case r.File != "":
		text = "wrote " + excerpt.Count(r.Delivered, "key") + " to " + r.File
	case r.Batches > 0:
		text = "delivered " + excerpt.Count(r.Delivered, "key") + " in " + excerpt.Count(r.Batches, "batch")
	default:
		text = "delivered nothing"
	}
	if r.Remaining > 0 && !r.DryRun {
		text += "; " + excerpt.Count(r.Remaining, "key") + " left for the next run"
	}
	s.Wrap("", screen.Plain.Of(text))
	for _, warning := range r.Warnings {
		s.Wrap("", screen.Yellow.Of("warning: "), screen.Plain.Of(warning))
	}
}

// showCounts writes what a comparison found.
func showCounts(s *screen.Screen, sum engine.Summary) {
	count := func(style screen.Style, n int64, what string) screen.Span {
		if n == 0 {
			style = screen.Dim
		}
		return style.Of(humanize.Comma(n) + " " + what)
	}
	comma := screen.Plain.Of(", ")
	s.Wrap("", count(screen.Green, sum.Added, "added"), comma, count(screen.Yellow, sum.Changed, "changed"), comma,
		count(screen.Red, sum.Deleted, "deleted"), comma, count(screen.Plain, sum.Unchanged, "unchanged"),
		screen.Plain.Of(" ("+describeRows(sum)+")"))
	if len(sum.ColumnsAdded) > 0 {
		s.Wrap("", screen.Green.Of("columns added: "), screen.Plain.Of(strings.Join(sum.ColumnsAdded, ", ")))
	}
	if len(sum.ColumnsRemoved) > 0 {
		s.Wrap("", screen.Red.Of("columns removed: "), screen.Plain.Of(strings.Join(sum.ColumnsRemoved, ", ")))
	}
	if len(sum.ComparedAsText) > 0 {
		s.Wrap("", screen.Yellow.Of("typed here, but text in the hash list: "), screen.Plain.Of(strings.Join(sum.ComparedAsText, ", ")+
			". A value that is only spelt otherwise counts as a change; a list made from this source, or with --type, compares by value."))
	}
}

func describeRows(sum engine.Summary) string {
	text := excerpt.Count(sum.Rows, "row") + " read"
	if sum.Skipped > 0 {
		text += ", " + excerpt.Count(sum.Skipped, "empty row") + " skipped"
	}
	if sum.Filtered > 0 {
		text += ", " + humanize.Comma(sum.Filtered) + " filtered out"
	}
	if sum.Partial {
		text += ", not a full comparison"
	}
	return text
}
