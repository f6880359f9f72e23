package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/report"
)

func texts(all ...string) (cells []*string) {
	for _, text := range all {
		cells = append(cells, &text)
	}
	return cells
}

func people() *cells.Result {
	both := func(c cells.Column) cells.Column {
		c.InOld, c.InNew, c.Compared = true, true, true
		return c
	}
	city := cells.Example{Key: texts("1"), Old: new("Oslo"), New: new("Oslo ")}
	return &cells.Result{
		Summary:  engine.Summary{Rows: 1200, Added: 1, Changed: 2, Deleted: 1, Unchanged: 996},
		Detailed: true, Key: []string{"id"}, GainedRows: 1,
		Columns: []cells.Column{
			both(cells.Column{Name: "id", Key: true}),
			both(cells.Column{Name: "name", Changed: 1, Example: &cells.Example{New: new("")}}),
			both(cells.Column{Name: "city", Changed: 2, Example: &city}),
		},
		Causes: []cells.Cause{{Reason: cells.Spaces, Columns: []string{"city"}, Keys: 1, Settled: 1, Flags: []string{"--trim"}, Example: city}},
		Samples: []cells.Key{
			{Op: engine.Deleted, Cells: texts("9"), Rows: []cells.Row{{Op: engine.Deleted, Number: 1, Old: texts("9", "Ida", "Rome")}}},
			{Op: engine.Changed, Cells: texts("1"), Rows: []cells.Row{
				{Op: engine.Changed, Number: 1, Old: texts("1", "Ann", "Oslo"), New: texts("1", "Ann", "Oslo "), Changed: []int{2}},
			}},
			{Op: engine.Changed, Cells: texts("2"), Omitted: 3, Rows: []cells.Row{
				{Op: engine.Changed, Number: 2, Old: []*string{new("2"), nil, new("Bern")}, New: texts("2", "", "Bonn"), Changed: []int{1, 2}},
				{Op: engine.Added, Number: 4, New: texts("2", "Bo", "Graz")},
			}},
			{Op: engine.Added, Cells: texts("3"), Rows: []cells.Row{{Op: engine.Added, Number: 1, New: texts("3", "Cy", "Rome")}}},
		},
	}
}

func TestPage(t *testing.T) {
	browser := startBrowser(t)
	names := report.Options{Old: "old.csv", New: "new.csv"}

	t.Run("totals, causes, chart and rows", func(t *testing.T) {
		p := open(browser, t, people(), names)
		p.want(".totals dd", "2 0.2%|1 0.1%|1 0.1%|996 99.6%")
		p.want("#causes li", "1 key differs by surrounding spaces in city. Oslo → Oslo·--trim settles it.")
		p.want("#chart tbody th, #chart td.number", "city|2|100%|name|1|50.0%")
		p.do(chromedp.Click(chromedp.CSS("#whole")))
		p.want("#rows thead th", "id|Row|Column|Old|New")
		p.want("#rows del, #rows ins", "Oslo|Oslo·|NULL|empty|Bern|Bonn")
		p.want("#rows .label", "1|2|2|4 came|and 3 more rows")
		p.want("#status", "This page holds all 2 changed keys.")

		p.do(chromedp.Click(chromedp.CSS(`#chart [data-column="1"]`)))
		p.want("#rows tbody th", "2")
		p.do(chromedp.Click(chromedp.CSS("#whole")))
		p.want("#rows thead th", "id|Row|name|city")
		p.want("#rows .edited", "NULLempty|BernBonn")
		p.do(chromedp.Click(chromedp.CSS("#filter")), chromedp.SendKeys(chromedp.CSS("#search"), "ROME"))
		p.want("#tabs span", "0 found|1 found|1 found")
		p.do(chromedp.Click(chromedp.CSS(`[data-op="deleted"]`)))
		p.want("#rows tbody tr > *", "9|Ida|Rome")
	})

	t.Run("light and dark", func(t *testing.T) {
		p := open(browser, t, people(), names)
		for scheme, want := range map[string]string{"light": "rgb(244, 245, 247)", "dark": "rgb(16, 19, 24)"} {
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
			if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
				t.Fatal(err)
			}
			if got := p.eval("getComputedStyle(document.body).backgroundColor"); got != want {
				t.Errorf("the %s background is %s", scheme, got)
			}
		}
	})

	t.Run("markup stays text", func(t *testing.T) {
		const markup = `</script><!--<img src=x onerror="document.title='run'"><i>&amp;'`
		r := people()
		r.Key, r.Summary.ColumnsAdded, r.Causes[0].Columns, r.Causes[0].Flags = []string{markup}, []string{markup}, []string{markup}, []string{markup}
		r.Columns[2].Name, r.Columns[2].Example.New = markup, new(markup)
		r.Samples[1].Cells, r.Samples[1].Rows[0].New = texts(markup), texts(markup, "a\u202e\x00", markup)
		p := open(browser, t, r, report.Options{Old: markup, New: markup, Note: markup})
		p.want(`h1 bdi:first-child, #chart [data-column="2"], #rows tbody:first-of-type :is(th, ins)`, strings.Repeat(markup+"|", 3)+markup)
		p.do(chromedp.Click(chromedp.CSS(`#chart [data-column="2"]`)))
		p.want("#rows tbody:first-of-type td:nth-of-type(2)", `a\u{202e}\u{0}`)
		if got := p.eval("[document.querySelectorAll('img, i').length, document.scripts.length, document.title == 'run']"); got != "0,2,false" {
			t.Errorf("images, scripts and a changed title: %s", got)
		}
	})

	t.Run("a sample is stated and paged", func(t *testing.T) {
		r := people()
		r.Summary.Changed, r.Samples = 1_000_000, nil
		for i := range report.Sample {
			long := strings.Repeat("x", 1000)
			r.Samples = append(r.Samples, cells.Key{Op: engine.Changed, Cells: texts(fmt.Sprint("k", i)), Rows: []cells.Row{
				{Op: engine.Changed, Number: 1, Old: texts("", "", long+"old"), New: texts("", "", long+"new"), Changed: []int{2}},
			}})
		}
		p := open(browser, t, r, names)
		p.do(chromedp.Click(chromedp.CSS("#more")))
		p.want("#more", "Show more (1,800 left)")
		p.do(chromedp.SendKeys(chromedp.CSS("#search"), "k1999 old"))
		p.want("#status", "This page holds a sample of 2,000 of the 1,000,000 changed keys, spread evenly over the key order. Matching in the sample: 1.")
		p.want("#rows mark", "old|new")
	})

	t.Run("no old rows", func(t *testing.T) {
		p := open(browser, t, &cells.Result{
			Summary: engine.Summary{Changed: 1, Deleted: 1}, Key: []string{"id"},
			Columns: []cells.Column{{Name: "id", Key: true, InNew: true}, {Name: "name", InNew: true}},
			Samples: []cells.Key{
				{Op: engine.Deleted, Cells: texts("9")},
				{Op: engine.Changed, Cells: texts("1"), Rows: []cells.Row{{Op: engine.Changed, Number: 1, New: texts("1", "Ann")}}},
			},
		}, names)
		p.want("#rows tr > *", "id|name|1|Ann")
		p.do(chromedp.Click(chromedp.CSS(`[data-op="deleted"]`)))
		p.want("#rows tr > *", "id|9")
	})

	t.Run("no difference", func(t *testing.T) {
		open(browser, t, &cells.Result{Key: []string{"id"}}, names).want("#none, #browser, #chart", "No key differs.")
	})
}
