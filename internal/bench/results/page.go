package results

import (
	"bytes"
	"cmp"
	_ "embed" // for the template
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/keydiff/keydiff/internal/bench/chart"
	"github.com/keydiff/keydiff/internal/bench/peers"
	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

//go:embed page.md.tmpl
var pageTemplate string

// titles returns the name and the heading of each section, in the page's order.
func titles() [][2]string {
	return [][2]string{
		{"main", "The main job"}, {"shapes", "Other shapes"}, {"rules", "Rules and options"}, {"formats", "Formats"},
		{"readers", "Arrays, archives and tables"},
		{"conditions", "Conditions"}, {"small", "Small dumps"}, {"large", "Large dumps"}, {"cores", "Cores"},
		{"diff", "Diff"}, {"library", "Batches in memory"}, {"databases", "Databases"}, {"spark", "Spark"},
	}
}

// placed is a case with a link to its section.
type placed struct {
	Case
	link string
}

func (s Store) cases() (all []placed) {
	for _, t := range titles() {
		if section := s[t[0]]; section != nil {
			for _, c := range section.Cases {
				all = append(all, placed{c, fmt.Sprintf("[%s](#%s)", t[1], strings.ReplaceAll(strings.ToLower(t[1]), " ", "-"))})
			}
		}
	}
	return all
}

// Page returns the text of BENCHMARKS.md.
func (s Store) Page() ([]byte, error) {
	t, err := template.New("page").Funcs(template.FuncMap{
		"heading": func(name string) string {
			return "## " + titles()[slices.IndexFunc(titles(), func(t [2]string) bool { return t[0] == name })][1]
		},
		"cases":    func(name string) string { return s[name].table() },
		"settings": s.settings,
		"goals":    s.goals,
		"least":    s.leastAhead,
		"table":    table,
		"share":    Share.Format,
		"digits":   timing.Digits,
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err = t.Execute(&page, s)
	return page.Bytes(), err
}

// settings lists each setting, with its sections unless there is only one.
func (s Store) settings() string {
	var order []string
	sections := map[string][]string{}
	for _, t := range titles() {
		if section := s[t[0]]; section != nil {
			text := fmt.Sprintf("%s on %s; %s", section.Date, section.Host, strings.Join(section.Peers, " and "))
			sections[text] = append(sections[text], t[1])
			if len(sections[text]) == 1 {
				order = append(order, text)
			}
		}
	}
	var lines []string
	for _, text := range order {
		if len(order) > 1 {
			text += " (" + strings.Join(sections[text], ", ") + ")"
		}
		lines = append(lines, "Measured "+text+".")
	}
	return strings.Join(lines, "\n")
}

// goals counts the goals met, and lists the missed ones and the failed cases.
func (s Store) goals() string {
	met, missed := 0, [][]string{{"Section", "Case", "Goal missed", "Measured", "Goal"}}
	for _, c := range s.cases() {
		if c.Error != "" {
			missed = append(missed, []string{c.link, c.Name, "a right answer", "**failed**", ""})
		}
		for _, g := range c.Goals() {
			if g.Met() {
				met++
			} else {
				missed = append(missed, []string{c.link, c.Name, g.What, g.Unit.Format(g.Value), g.Target()})
			}
		}
	}
	text := fmt.Sprintf("%d of %d goals are met.", met, met+len(missed)-1)
	if len(missed) > 1 {
		text += "\n\n" + table(missed)
	}
	return text
}

func (c Case) hasPeer() bool { return c.Against[peers.DuckDB] > 0 || c.Against[peers.Polars] > 0 }

func (s Store) leastAhead(n int) string {
	cases := slices.DeleteFunc(s.cases(), func(c placed) bool { return !c.hasPeer() })
	slices.SortStableFunc(cases, func(a, b placed) int { return cmp.Compare(a.Lead(), b.Lead()) })
	rows := [][]string{{"Section", "Case", "keydiff", "Faster peer", "Lead"}}
	for _, c := range cases[:min(n, len(cases))] {
		name, best := c.Best()
		rows = append(rows, []string{c.link, c.Name, Seconds.Format(c.Seconds), name + " " + Seconds.Format(best), Times.Format(c.Lead())})
	}
	return table(rows)
}

// Chart returns the picture at the top of the page.
func (s Store) Chart() string {
	var groups []chart.Group
	var rows int64
	for _, name := range []string{"main", "formats"} {
		if s[name] == nil {
			continue
		}
		for _, c := range s[name].Cases {
			if !c.hasPeer() || c.Faster == 0 {
				continue
			}
			label := fmt.Sprintf("%s, %s as fast", Seconds.Format(c.Seconds), Times.Format(c.Lead()))
			g := chart.Group{Name: c.Name, Bars: []chart.Bar{{Name: "keydiff", Value: c.Seconds, Label: label}}}
			if name == "main" {
				g.Name = "CSV, " + c.Name
			}
			for _, peer := range slices.Sorted(maps.Keys(c.Against)) {
				g.Bars = append(g.Bars, chart.Bar{Name: peer, Value: c.Against[peer], Label: Seconds.Format(c.Against[peer])})
			}
			groups, rows = append(groups, g), c.Rows
		}
	}
	return chart.Bars(fmt.Sprintf("Time to find and write the changes in a dump of %v rows", workload.Rows(rows)), groups)
}
