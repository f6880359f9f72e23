package main

import (
	"io"
	"strings"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/internal/bench/machine"
	"github.com/keydiff/keydiff/internal/bench/timing"
)

func printBenchTable(w io.Writer, r *timing.Report) error {
	out := screen.New(w)
	for _, line := range machine.Describe(r) {
		out.Wrap("", screen.Plain.Of(line))
	}
	printStages(out, r.Table())
	for _, line := range machine.Findings(r) {
		out.Wrap("", screen.Plain.Of(line))
	}
	return out.Err()
}

func printBenchComparison(w io.Writer, a, b *timing.Report) error {
	out := screen.New(w)
	for i, r := range []*timing.Report{a, b} {
		for _, line := range machine.Describe(r) {
			out.Wrap("", screen.Bold.Of([]string{"A ", "B "}[i]), screen.Plain.Of(line))
		}
	}
	printStages(out, machine.Compare(a, b))
	out.Wrap("", screen.Plain.Of("~ marks a change within the spread of the runs."))
	return out.Err()
}

// printStages prints a table whose first column names a stage, and whose other
// columns are figures.
func printStages(out *screen.Screen, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, cells := range rows {
		for i, cell := range cells {
			widths[i] = max(widths[i], screen.Width(cell))
		}
	}
	out.Line()
	for n, cells := range rows {
		line := screen.Pad(cells[0], widths[0])
		for i, cell := range cells[1:] {
			line += strings.Repeat(" ", 2+widths[i+1]-screen.Width(cell)) + cell
		}
		style := screen.Plain
		if n == 0 || cells[0] == string(timing.Whole) {
			style = screen.Bold
		}
		out.Line(style.Of(line))
	}
	out.Line()
}
