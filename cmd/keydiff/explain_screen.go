package main

import (
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/internal/excerpt"
	"github.com/keydiff/keydiff/row"
)

// These keep the summary to about one screen.
const (
	shownColumns, shownCauses, shownRows, shownCells = 8, 5, 3, 6
	nameWidth, cellWidth, barWidth                   = 24, 36, 12
)

// explanation is a diff with its columns, samples and causes.
type explanation struct{ cells.Explanation }

func (e *explanation) show(s *screen.Screen) {
	showCounts(s, e.Result.Summary)
	e.showColumns(s)
	e.showSamples(s)
	e.showCauses(s)
}

func showHeading(s *screen.Screen, title string) {
	s.Line()
	s.Line(screen.Bold.Of(title))
}

func (e *explanation) showColumns(s *screen.Screen) {
	r := e.Result
	all := r.MostChanged()
	if len(all) == 0 && r.GainedRows+r.LostRows == 0 {
		return
	}
	showHeading(s, "Changed keys by column")
	top, width := all[:min(len(all), shownColumns)], 0
	for _, i := range top {
		width = max(width, min(nameWidth, screen.Width(screen.Escape(r.Columns[i].Name))))
	}
	for _, i := range top {
		c, most := r.Columns[i], r.Columns[top[0]].Changed
		count := humanize.Comma(c.Changed)
		indent := strings.Repeat(" ", len(humanize.Comma(most))-len(count)+2)
		line := []screen.Span{screen.Plain.Of("  " + screen.Pad(screen.Escape(c.Name), width) + indent + count + "  ")}
		if s.Columns >= 60 {
			line = append(line, screen.Yellow.Of(screen.Pad(strings.Repeat("■", int(max(1, c.Changed*barWidth/most))), barWidth+2)))
		}
		s.Line(append(line, editSpans(c.Example.Old, c.Example.New)...)...)
	}
	if more := len(all) - len(top); more > 0 {
		s.Line(screen.Dim.Of("  and " + excerpt.Count(int64(more), "more column")))
	}
	if r.GainedRows > 0 {
		s.Line(screen.Plain.Of("  " + excerpt.Count(r.GainedRows, "key") + " gained rows"))
	}
	if r.LostRows > 0 {
		s.Line(screen.Plain.Of("  " + excerpt.Count(r.LostRows, "key") + " lost rows"))
	}
}

func (e *explanation) showCauses(s *screen.Screen) {
	causes := e.Result.Causes
	if len(causes) == 0 {
		return
	}
	showHeading(s, "Likely causes")
	for _, c := range causes[:min(len(causes), shownCauses)] {
		flags, effect := c.Remedy()
		s.Wrap("  ", screen.Plain.Of(c.String()))
		if flags != "" {
			effect = " " + effect
		}
		s.Wrap("    ", screen.Cyan.Of(flags), screen.Plain.Of(effect))
	}
	if more := len(causes) - shownCauses; more > 0 {
		s.Line(screen.Dim.Of("  and " + excerpt.Count(int64(more), "more cause") + " in --json and --report"))
	}
}

// editSpans shows an old and a new cell around their first difference.
func editSpans(before, after *string) []screen.Span {
	before, after = excerpt.Pair(before, after, cellWidth)
	return []screen.Span{screen.Red.Of(quoteCells(before)), screen.Dim.Of(" → "), screen.Green.Of(quoteCells(after))}
}

// quoteCells writes cells as the engine's messages do.
func quoteCells(all ...*string) string {
	var r row.Row
	for _, cell := range all {
		if cell == nil {
			r = row.AppendNull(r)
		} else {
			r = row.Append(r, *cell)
		}
	}
	return r.String()
}

// valueText shows the first cells of a row that are not part of the key.
func valueText(all []*string, columns []cells.Column, has func(cells.Column) bool) string {
	var shown []string
	for i, cell := range all {
		if columns[i].Key || !has(columns[i]) {
			continue
		}
		if len(shown) == shownCells {
			return strings.Join(shown, ", ") + ", …"
		}
		shown = append(shown, quoteCells(excerpt.Head(cell, nameWidth)))
	}
	return strings.Join(shown, ", ")
}
