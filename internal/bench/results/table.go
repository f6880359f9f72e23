package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

// table returns a section's cases, and then their notes.
func (s *Section) table() string {
	if s == nil {
		return "Not measured."
	}
	rows := [][]string{{"Case", "Rows", "Input", "keydiff", "Runs, spread", "Peak memory", "Written", "Against", "Lead", "Goals"}}
	var notes []string
	noted := map[string]bool{}
	for _, c := range s.Cases {
		if c.Error != "" {
			rows = append(rows, []string{0: c.Name, 3: "**failed**", 9: ""})
			notes = append(notes, fmt.Sprintf("- %s failed: %s", c.Name, cell(c.Error)))
			continue
		}
		rows = append(rows, c.cells())
		if c.Note == "" || noted[c.Note] {
			continue
		}
		noted[c.Note] = true
		var names []string
		for _, same := range s.Cases {
			if same.Note == c.Note {
				names = append(names, "*"+same.Name+"*")
			}
		}
		notes = append(notes, fmt.Sprintf("- %s: %s.", strings.Join(names, ", "), strings.TrimSuffix(c.Note, ".")))
	}
	return strings.TrimSpace(table(rows) + "\n\n" + strings.Join(notes, "\n"))
}

func (c Case) cells() []string {
	size := func(n int64) string {
		if n == 0 {
			return ""
		}
		return Bytes.Format(float64(n))
	}
	runs, lead := fmt.Sprint(c.Runs), ""
	if c.Spread > 0 {
		runs += ", " + timing.Percent(c.Spread)
	}
	if c.Lead() > 0 && c.Within == 0 {
		lead = "**" + Times.Format(c.Lead()) + "**"
	}
	var against, goals []string
	for _, name := range slices.Sorted(maps.Keys(c.Against)) {
		against = append(against, name+" "+Seconds.Format(c.Against[name]))
	}
	for _, g := range c.Goals() {
		text := fmt.Sprintf("%s: %s (%s)", g.What, g.Unit.Format(g.Value), g.Target())
		if g.Floor {
			text = "lead " + g.Target()
		}
		goals = append(goals, map[bool]string{true: "✓ ", false: "✗ "}[g.Met()]+text)
	}
	return []string{
		c.Name, workload.Rows(c.Rows).String(), size(c.InputBytes), "**" + Seconds.Format(c.Seconds) + "**", runs,
		size(c.PeakBytes), size(c.WrittenBytes), strings.Join(against, "<br>"), lead, strings.Join(goals, "<br>"),
	}
}

// table writes Markdown, without the columns that have only a heading.
func table(rows [][]string) string {
	rows = slices.Insert(slices.Clone(rows), 1, slices.Repeat([]string{"---"}, len(rows[0])))
	lines := slices.Repeat([]string{"|"}, len(rows))
	for column := range rows[0] {
		if column > 0 && !slices.ContainsFunc(rows[2:], func(r []string) bool { return r[column] != "" }) {
			continue
		}
		for i, r := range rows {
			lines[i] += " " + cell(r[column]) + " |"
		}
	}
	return strings.Join(lines, "\n")
}

func cell(text string) string { return strings.NewReplacer("|", `\|`, "\n", " ").Replace(text) }
