// Package results keeps what the benchmarks measured, and renders it as
// BENCHMARKS.md.
package results

import (
	"cmp"
	"maps"
	"slices"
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

// Unit is what a Limit's figures count.
type Unit string

// The units. A Share of 1 is 100%.
const (
	Times   Unit = "times"
	Bytes   Unit = "bytes"
	Share   Unit = "share"
	Seconds Unit = "seconds"
)

// Limit is a measured Value and the Bound that it should not pass.
type Limit struct {
	What  string  `json:"what"`
	Unit  Unit    `json:"unit"`
	Value float64 `json:"value"`
	Bound float64 `json:"bound"`
	// Floor makes Bound the least that Value should be.
	Floor bool `json:"floor,omitempty"`
}

// Met reports whether Value is on the right side of Bound.
func (l Limit) Met() bool {
	if l.Floor {
		return l.Value >= l.Bound
	}
	return l.Value <= l.Bound
}
