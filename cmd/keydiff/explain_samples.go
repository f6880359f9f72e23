package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/excerpt"
)

func opSign(op engine.Op) screen.Span {
	return map[engine.Op]screen.Span{
		engine.Added: screen.Green.Of("+ "), engine.Changed: screen.Yellow.Of("~ "), engine.Deleted: screen.Red.Of("- "),
	}[op]
}

func (e *explanation) showSamples(s *screen.Screen) {
	if len(e.Samples) == 0 {
		return
	}
	title := "Keys"
	if total := e.Result.Summary.Differing(); int64(len(e.Samples)) < total {
		title = fmt.Sprintf("Sample keys (%s of %s)", humanize.Comma(int64(len(e.Samples))), humanize.Comma(total))
	}
	showHeading(s, title)
	labels, width := make([]string, len(e.Samples)), 0
	for i, key := range e.Samples {
		labels[i] = screen.Escape(quoteCells(key.Cells...))
		width = max(width, min(2*cellWidth, screen.Width(labels[i])))
	}
	for i, key := range e.Samples {
		line := []screen.Span{screen.Plain.Of("  "), opSign(key.Op), screen.Bold.Of(screen.Pad(labels[i], width)), screen.Plain.Of("  ")}
		lines := e.rowLines(key)
		for _, spans := range lines {
			s.Line(append(line, spans...)...)
			line = []screen.Span{screen.Plain.Of(strings.Repeat(" ", width+6))}
		}
	}
}

// rowLines returns what follows a key, in one line or more.
func (e *explanation) rowLines(key cells.Key) (lines [][]screen.Span) {
	total := len(key.Rows) + key.Omitted
	if total == 0 {
		return [][]screen.Span{nil}
	}
	if key.Op != engine.Changed || !e.Result.Detailed {
		line := e.rowSpans(key.Rows[0])
		if total > 1 {
			line = append([]screen.Span{screen.Dim.Of(excerpt.Count(int64(total), "row") + ", the first: ")}, line...)
		}
		return append(lines, line)
	}
	for _, r := range key.Rows[:min(len(key.Rows), shownRows)] {
		var line []screen.Span
		if r.Op != engine.Changed {
			line = append(line, opSign(r.Op))
		}
		if total > 1 || r.Number > 1 || r.Op != engine.Changed {
			line = append(line, screen.Dim.Of("row "+humanize.Comma(int64(r.Number))+": "))
		}
		lines = append(lines, append(line, e.rowSpans(r)...))
	}
	if more := total - len(lines); more > 0 {
		lines = append(lines, []screen.Span{screen.Dim.Of("and " + excerpt.Count(int64(more), "more row"))})
	}
	return lines
}

func (e *explanation) rowSpans(r cells.Row) (spans []screen.Span) {
	columns := e.Result.Columns
	switch {
	case r.Old == nil:
		return append(spans, screen.Plain.Of(valueText(r.New, columns, func(c cells.Column) bool { return c.InNew })))
	case r.New == nil:
		return append(spans, screen.Plain.Of(valueText(r.Old, columns, func(c cells.Column) bool { return c.InOld })))
	}
	for n, i := range r.Changed {
		if n == shownCells {
			return append(spans, screen.Dim.Of("; and "+excerpt.Count(int64(len(r.Changed)-n), "more cell")))
		}
		if n > 0 {
			spans = append(spans, screen.Dim.Of("; "))
		}
		spans = append(spans, screen.Plain.Of(screen.Clip(screen.Escape(columns[i].Name), nameWidth)+" "))
		spans = append(spans, editSpans(r.Old[i], r.New[i])...)
	}
	return spans
}
