// Package results keeps what the benchmarks measured, and renders it as
// BENCHMARKS.md.
package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/keydiff/keydiff/internal/bench/timing"
)

// Case is one measurement of keydiff, with what it is compared against and the
// goals that it should reach.
type Case struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
	// InputBytes is the size of what keydiff was given to read.
	InputBytes int64 `json:"input_bytes,omitempty"`

	// Seconds is the median of Runs runs. Spread is the slowest less the fastest,
	// as a share of the median.
	Runs    int     `json:"runs"`
	Seconds float64 `json:"seconds"`
	Spread  float64 `json:"spread,omitempty"`
	// PeakBytes is the most resident memory in any run.
	PeakBytes    int64 `json:"peak_bytes,omitempty"`
	WrittenBytes int64 `json:"written_bytes,omitempty"`

	// Against holds the seconds of other ways to do the job, in the same run.
	Against map[string]float64 `json:"against,omitempty"`
	// Faster asks that keydiff be at least this many times as fast as the best of
	// Against, and Within that it take at most this many times as long.
	Faster float64 `json:"faster,omitempty"`
	Within float64 `json:"within,omitempty"`
	// Limits are further goals.
	Limits []Limit `json:"limits,omitempty"`

	Note string `json:"note,omitempty"`
	// Error says why there is no measurement: a failure, or a wrong answer.
	Error string `json:"error,omitempty"`
}

// Best returns the fastest of Against, or nothing if there is none.
func (c Case) Best() (name string, seconds float64) {
	if len(c.Against) == 0 {
		return "", 0
	}
	name = slices.MinFunc(slices.Sorted(maps.Keys(c.Against)), func(a, b string) int {
		return cmp.Compare(c.Against[a], c.Against[b])
	})
	return name, c.Against[name]
}

// Lead returns how many times as fast as the best of Against keydiff is, or 0.
func (c Case) Lead() float64 {
	if c.Seconds == 0 {
		return 0
	}
	_, best := c.Best()
	return best / c.Seconds
}

// SetTimes fills in Runs, Seconds and Spread.
func (c *Case) SetTimes(s timing.Sample) {
	c.Runs, c.Seconds, c.Spread = len(s), s.Median(), s.Spread()
}

// Goals returns Faster and Within as limits, and then Limits.
func (c Case) Goals() []Limit {
	var goals []Limit
	name, _ := c.Best()
	if c.Lead() > 0 && c.Faster > 0 {
		goals = append(goals, Limit{What: "speed, against " + name, Unit: Times, Value: c.Lead(), Bound: c.Faster, Floor: true})
	}
	if c.Lead() > 0 && c.Within > 0 {
		goals = append(goals, Limit{What: "time, against " + name, Unit: Times, Value: 1 / c.Lead(), Bound: c.Within})
	}
	return append(goals, c.Limits...)
}

// String describes the case in a line of a log.
func (c Case) String() string {
	if c.Error != "" {
		return c.Name + ": FAILED: " + c.Error
	}
	line := c.Name + ": " + Seconds.Format(c.Seconds)
	if c.PeakBytes > 0 {
		line += ", peak " + Bytes.Format(float64(c.PeakBytes))
	}
	for _, g := range c.Goals() {
		line += fmt.Sprintf("; %s %s", g.What, g.Unit.Format(g.Value))
		if !g.Met() {
			line += " MISSES " + g.Unit.Format(g.Bound)
		}
	}
	return line
}
