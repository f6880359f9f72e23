package machine

import (
	"cmp"
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keydiff/keydiff/internal/bench/chart"
	"github.com/keydiff/keydiff/internal/bench/timing"
)

// Describe says what a report measured, and on what.
func Describe(r *timing.Report) []string {
	return []string{
		fmt.Sprintf("keydiff %s on %s", r.Version, r.Host),
		fmt.Sprintf("%s rows of %s, %s of CSV; medians of %d runs, every answer checked",
			humanize.Comma(r.Rows), r.Shape, humanize.Bytes(uint64(r.Bytes)), len(r.Job().Seconds)),
	}
}

// Findings returns sentences on the whole job, its serial work and the peers.
func Findings(r *timing.Report) []string {
	job := r.Job()
	lines := []string{fmt.Sprintf("The whole job reaches %s million rows a second, which is %s of the memory bandwidth and %s of the read bandwidth.",
		timing.Digits(job.RowsPerSecond/1e6), timing.Percent(job.MemoryShare), timing.Percent(job.ReadShare))}
	if len(r.Serial) > 0 {
		worst := r.MostSerial()
		lines = append(lines, fmt.Sprintf("Its serial fraction is %.1f%%. The phase with most serial work is %s, at up to %.1f%% of all CPU time.",
			100*r.SerialFraction, worst.Phase, 100*worst.Share))
	}
	for _, p := range r.Peers {
		lines = append(lines, fmt.Sprintf("%s %s takes %s (spread %s), which is %s times as long.", p.Name, p.Version,
			timing.Duration(p.Seconds.Median()), timing.Percent(p.Seconds.Spread()), timing.Digits(p.Seconds.Median()/job.Seconds.Median())))
	}
	return lines
}

// Compare returns a table of two reports' rates, under a row of headings. A
// change is marked with ~ if the two sides' runs overlap.
func Compare(a, b *timing.Report) [][]string {
	points := slices.Concat(a.Points, b.Points)
	order := func(p, q timing.Point) int {
		return cmp.Or(slices.Index(timing.Stages(), p.Stage)-slices.Index(timing.Stages(), q.Stage), p.Workers-q.Workers)
	}
	slices.SortFunc(points, order)
	rows := [][]string{{"stage", "workers", "A M rows/s", "spread", "B M rows/s", "spread", "B against A"}}
	for _, at := range slices.CompactFunc(points, func(p, q timing.Point) bool { return order(p, q) == 0 }) {
		row := []string{string(at.Stage), strconv.Itoa(at.Workers)}
		var slowest, fastest, median []float64
		for _, r := range []*timing.Report{a, b} {
			p := r.Find(at.Stage, at.Workers)
			if p == nil {
				row = append(row, "-", "")
				continue
			}
			rate := func(seconds float64) float64 { return float64(r.Rows) / seconds / 1e6 }
			slowest, fastest = append(slowest, rate(slices.Max(p.Seconds))), append(fastest, rate(slices.Min(p.Seconds)))
			median = append(median, rate(p.Seconds.Median()))
			row = append(row, timing.Digits(median[len(median)-1]), timing.Percent(p.Seconds.Spread()))
		}
		change := ""
		if len(median) == 2 {
			change = fmt.Sprintf("%+.0f%%", 100*(median[1]/median[0]-1))
			if slices.Max(slowest) <= slices.Min(fastest) {
				change = "~ " + change
			}
		}
		rows = append(rows, append(row, change))
	}
	return rows
}

// WriteBenchstat writes each run as a line of Go's benchmark format.
func WriteBenchstat(w io.Writer, r *timing.Report) error {
	var b strings.Builder
	fmt.Fprintf(&b, "goos: %s\ngoarch: %s\ncpu: %s\n", r.Host.OS, r.Host.Arch, r.Host.CPU)
	// benchstat sets apart results whose settings differ, so what people compare
	// across goes in a comment.
	fmt.Fprintf(&b, "# keydiff %s, %s kernel, %s\n", r.Version, r.Host.Kernel, r.Host.Go)
	write := func(name string, workers int, sample timing.Sample) {
		for _, s := range sample {
			fmt.Fprintf(&b, "Benchmark%s%s/shape=%s/workers=%d 1 %.0f ns/op %.2f MB/s %.0f rows/s\n",
				strings.ToUpper(name[:1]), name[1:], r.Shape, workers, 1e9*s, float64(r.Bytes)/1e6/s, float64(r.Rows)/s)
		}
	}
	for _, p := range r.Points {
		write(string(p.Stage), p.Workers, p.Seconds)
	}
	for _, p := range r.Peers {
		write(p.Name, r.Host.Cores, p.Seconds)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

//go:embed page.html
var page string

// WriteHTML writes one self-contained page with a scaling chart for each stage.
func WriteHTML(w io.Writer, r *timing.Report) error {
	t, err := template.New("page").Parse(page)
	if err != nil {
		return err
	}
	var charts []template.HTML // package chart escapes its text
	for _, stage := range slices.Backward(timing.Stages()) {
		var points []chart.Point
		for _, p := range r.Points {
			if p.Stage == stage {
				points = append(points, chart.Point{Workers: p.Workers, Rate: p.GBPerSecond, Label: timing.Digits(p.GBPerSecond)})
			}
		}
		charts = slices.Insert(charts, min(1, len(charts)), template.HTML(chart.Scaling(string(stage)+", GB/s", points)))
	}
	var race template.HTML
	if len(r.Peers) > 0 {
		var bars []chart.Bar
		for _, p := range append([]timing.PeerTime{{Name: "keydiff", Seconds: r.Job().Seconds}}, r.Peers...) {
			bars = append(bars, chart.Bar{Name: p.Name, Value: p.Seconds.Median(), Label: timing.Duration(p.Seconds.Median())})
		}
		race = template.HTML(chart.Bars("Time for the whole job", []chart.Group{{Name: r.Shape, Bars: bars}}))
	}
	return t.Execute(w, struct {
		About, Findings []string
		Table           [][]string
		Charts          []template.HTML
		Race            template.HTML
	}{Describe(r), Findings(r), r.Table(), charts, race})
}
