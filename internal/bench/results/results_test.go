package results_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keydiff/keydiff/internal/bench/results"
)

func sample() results.Store {
	peers := map[string]float64{"DuckDB": 8, "Polars": 6}
	return results.Store{
		"main": {Cases: []results.Case{
			{Name: "flat", Rows: 6e6, Runs: 3, Seconds: 0.5, Against: peers, Faster: 15},
			{Name: "fanout", Rows: 6e6, Runs: 3, Seconds: 0.25, Against: peers, Faster: 15},
			{Name: "quoted", Error: "wrong answer"},
		}},
		"databases": {Cases: []results.Case{{Name: "a|b", Rows: 6e6, Runs: 1, Seconds: 12, Against: map[string]float64{"psql": 10}, Within: 1.3}}},
	}
}

func TestPageShowsMissesAndFailures(t *testing.T) {
	page, err := sample().Page()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"2 of 4 goals are met.",
		"| [The main job](#the-main-job) | flat | speed, against Polars | 12x | ≥ 15x |",
		"| [The main job](#the-main-job) | quoted | a right answer | **failed** |",
		"- quoted failed: wrong answer",
		"| flat | 500 ms | Polars 6 s | 12x |\n| [The main job](#the-main-job) | fanout | 250 ms | Polars 6 s | 24x |\n\n",
		`| a\|b | 6M | **12 s** | 1 | psql 10 s | ✓ time, against psql: 1.2x (≤ 1.3x) |`,
		"Not measured.",
	} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestRerunReplacesOnlyWhatItMeasured(t *testing.T) {
	root := t.TempDir()
	if err := sample().Save(root); err != nil {
		t.Fatal(err)
	}
	got, err := results.Load(root)
	if err != nil {
		t.Fatal(err)
	}
	again := results.Case{Name: "quoted", Seconds: 1}
	got.Update("main", &results.Section{Cases: []results.Case{again}}, true)
	got.Update("databases", &results.Section{Cases: []results.Case{again}}, false)
	got.Update("spark", &results.Section{}, true)

	want := sample()
	want["main"].Cases[2], want["databases"].Cases[0] = again, again
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestCommittedPageIsCurrent(t *testing.T) {
	const root = "../../.."
	stored, err := results.Load(root)
	if err != nil {
		t.Fatal(err)
	}
	want, err := stored.Page()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(filepath.Join(root, "BENCHMARKS.md"))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), strings.ReplaceAll(string(got), "\r\n", "\n")); diff != "" {
		t.Errorf("run go run ./bench/run --render:\n%s", diff)
	}
}
