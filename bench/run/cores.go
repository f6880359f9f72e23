//go:build linux

package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/timing"
)

func (r *runner) cores() {
	for _, shape := range []string{"flat", "fanout"} {
		in := r.input(shape)
		on := func(workers string) job { return job{input: in, flags: []string{"-j", workers}, runs: 5} }
		r.time("two workers, "+shape, on("2"), func(o *outcome) error {
			one, err := r.sync(on("1"))
			o.Against, o.Faster = map[string]float64{"one worker": one.Seconds}, 1.8
			return err
		})
	}
	for _, shape := range []string{"skewed", "flat"} {
		r.time("64 workers, "+shape, job{
			input: r.input(shape), env: []string{"GOMAXPROCS=64"},
			flags: []string{"-j", "64", "--profile", "mutex", "--profile-dir", r.work()},
		}, r.noHotLock)
	}
	r.measure("`keydiff bench`", r.stages)
}

// noHotLock reads the mutex profile of a job's last run with 64 workers.
func (r *runner) noHotLock(o *outcome) error {
	data, err := os.ReadFile(r.work("mutex.pprof"))
	if err != nil {
		return err
	}
	p, err := profile.ParseData(data)
	if err != nil {
		return err
	}
	site, waited := worstLock(p)
	if site != "" {
		o.Note = "most waiting is in `" + path.Base(site) + "`"
	}
	o.limit("workers' time spent waiting for the busiest lock", results.Share, waited/(64*o.Seconds), 0.05)
	return nil
}

// worstLock returns the function whose lock was waited for longest, and for how
// many seconds in all.
func worstLock(p *profile.Profile) (site string, seconds float64) {
	waits := map[string]float64{"": 0}
	for _, s := range p.Sample {
		var stack []string
		for _, location := range s.Location {
			for _, line := range location.Line {
				stack = append(stack, line.Function.Name)
			}
		}
		// The innermost frame outside the standard library, or else the innermost.
		at := slices.IndexFunc(stack, func(name string) bool { return strings.HasPrefix(name, "github.com/") })
		if len(stack) > 0 {
			waits[stack[max(at, 0)]] += float64(s.Value[1]) / 1e9
		}
	}
	site = slices.MaxFunc(slices.Sorted(maps.Keys(waits)), func(a, b string) int { return cmp.Compare(waits[a], waits[b]) })
	return site, waits[site]
}

// stages runs keydiff bench, which goes through the library.
func (r *runner) stages() (results.Case, error) {
	c := results.Case{Rows: r.rows}
	u, err := execute(r.command(r.keydiff, "bench", "--rows", fmt.Sprint(r.rows), "--json", "--quiet"))
	if err != nil {
		return c, err
	}
	report, err := timing.ParseReport(u.Stdout)
	if err != nil {
		return c, err
	}
	r.section.Stages = report
	c.InputBytes = report.Bytes
	c.SetTimes(report.Job().Seconds)
	if len(report.Serial) > 0 {
		worst := report.MostSerial()
		c.Note = "the phase with most serial work is " + worst.Phase
		c.Limits = []results.Limit{{What: "serial work in any one phase, of all CPU time", Unit: results.Share, Value: worst.Share, Bound: 0.02}}
	}
	return c, nil
}
