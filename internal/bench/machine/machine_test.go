package machine

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

func TestMeasureCoversEveryStageAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	r, err := Measure(t.Context(), Options{Shape: "quoted", Rows: 3000, Workers: 3, Runs: 2, Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	for _, stage := range timing.Stages() {
		for workers := 1; workers <= 3; workers++ {
			if p := r.Find(stage, workers); p == nil || len(p.Seconds) != 2 || !(p.GBPerSecond > 0) || math.IsInf(p.GBPerSecond, 0) {
				t.Errorf("%s with %d workers: %+v", stage, workers, p)
			}
		}
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v (%v)", left, err)
	}

	r.Host.CPU = "<script>"
	var page, lines bytes.Buffer
	if err := errors.Join(WriteHTML(&page, r), WriteBenchstat(&lines, r)); err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(page.String(), "<svg"); n != len(timing.Stages()) || strings.Contains(page.String(), "<script") {
		t.Errorf("the page has %d charts, or markup from the report", n)
	}
	line := regexp.MustCompile(`(?m)^Benchmark[A-Z]\w+/shape=quoted/workers=\d 1 \d+ ns/op [\d.]+ MB/s \d+ rows/s$`)
	if n := len(line.FindAll(lines.Bytes(), -1)); n != 2*len(r.Points) {
		t.Errorf("%d benchmark lines in:\n%s", n, &lines)
	}
}

func TestWrongAnswerIsAnError(t *testing.T) {
	pair, err := workload.NewPair(workload.Shape{}, 1000, 1)
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{dir: t.TempDir(), key: []string{"id"}, answer: pair.Answer(workload.Question{FirstRun: true})}
	if err := b.prepare(t.Context(), pair, false); err != nil {
		t.Fatal(err)
	}
	if _, _, err := b.timeOnce(t.Context(), 1); err == nil || !strings.Contains(err.Error(), "wrong answer") {
		t.Errorf("got %v", err)
	}
}

func TestCancelledMeasureLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Measure(ctx, Options{Rows: 1000, Dir: dir, Status: func(step string) {
		if strings.HasPrefix(step, "run 2") {
			cancel()
		}
	}})
	if left, _ := os.ReadDir(dir); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, and left %v", err, left)
	}
}

func TestSerialShares(t *testing.T) {
	run := phases{
		{name: "parallel", wall: 2, cpu: 8},
		{name: "half serial", wall: 0.7, cpu: 1.6}, // 0.4 s on one core and 0.3 s on four
		{name: "waiting", wall: 5, cpu: 0.4},
	}
	want := []timing.Serial{{Phase: "parallel"}, {Phase: "half serial", Share: 0.04}, {Phase: "waiting", Share: 0.04}}
	if diff := cmp.Diff(want, serialShares([]phases{run}, 4), cmpopts.EquateApprox(0, 1e-6)); diff != "" {
		t.Error(diff)
	}
}

func TestCompareSetsRatesSideBySide(t *testing.T) {
	a := &timing.Report{Rows: 1e6, Points: []timing.Point{
		{Stage: timing.Read, Workers: 1, Seconds: timing.Sample{0.9, 1, 1.1}},
		{Stage: timing.Whole, Workers: 1, Seconds: timing.Sample{1}},
	}}
	b := &timing.Report{Rows: 2e6, Points: []timing.Point{
		{Stage: timing.Read, Workers: 1, Seconds: timing.Sample{1.6, 1.6, 2}},
		{Stage: timing.Whole, Workers: 1, Seconds: timing.Sample{4}},
		{Stage: timing.Whole, Workers: 2, Seconds: timing.Sample{2}},
	}}
	want := [][]string{
		{"read", "1", "1", "20%", "1.25", "25%", "~ +25%"},
		{"job", "1", "1", "0%", "0.5", "0%", "-50%"},
		{"job", "2", "-", "", "1", "0%", ""},
	}
	if diff := cmp.Diff(want, Compare(a, b)[1:]); diff != "" {
		t.Error(diff)
	}
}
