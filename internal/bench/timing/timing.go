// Package timing holds measurements: repeated runs, the machine that they ran
// on, and the report of keydiff bench.
package timing

import (
	"fmt"
	"slices"
)

// Sample holds the seconds that each run of one job took. It is never empty.
type Sample []float64

// Median returns the middle run, or the mean of the middle two.
func (s Sample) Median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[len(s)/2] + sorted[(len(s)-1)/2]) / 2
}

// Spread returns the slowest run less the fastest, as a share of the median.
func (s Sample) Spread() float64 {
	if median := s.Median(); median > 0 {
		return (slices.Max(s) - slices.Min(s)) / median
	}
	return 0
}

// Digits writes a figure to three significant digits, or as a whole number.
func Digits(v float64) string {
	if v >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

// Duration writes seconds as in "1.25 s" or "48.1 ms".
func Duration(seconds float64) string {
	if seconds < 0.9995 {
		return Digits(1000*seconds) + " ms"
	}
	return Digits(seconds) + " s"
}

// Percent writes a share as a whole percentage.
func Percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
