package results

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/keydiff/keydiff/internal/bench/timing"
)

// Unit is what a figure counts.
type Unit string

// The units. A Share of 1 is 100%.
const (
	Times   Unit = "times"
	Bytes   Unit = "bytes"
	Share   Unit = "share"
	Seconds Unit = "seconds"
)

// Format writes a figure with its unit. A megabyte is 2²⁰ bytes, as in --memory.
func (u Unit) Format(v float64) string {
	switch u {
	case Times:
		return timing.Digits(v) + "x"
	case Share:
		return fmt.Sprintf("%.1f%%", 100*v)
	case Bytes:
		v /= 1 << 20
		if v < 10 {
			return fmt.Sprintf("%.1f MB", v)
		}
		return humanize.Comma(int64(math.Round(v))) + " MB"
	}
	return timing.Duration(v)
}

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

// Target writes the bound, as in "≥ 10x".
func (l Limit) Target() string {
	if l.Floor {
		return "≥ " + l.Unit.Format(l.Bound)
	}
	return "≤ " + l.Unit.Format(l.Bound)
}
