package workload

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Rows is a number of rows that can be the value of a flag, written as 5000,
// 10k or 6M.
type Rows int64

// Set parses text.
func (r *Rows) Set(text string) error {
	number, unit := strings.ToLower(strings.NewReplacer(",", "", "_", "").Replace(text)), 1.0
	if i := strings.IndexAny(number, "kmg"); i >= 0 && i == len(number)-1 {
		number, unit = number[:i], map[byte]float64{'k': 1e3, 'm': 1e6, 'g': 1e9}[number[i]]
	}
	n, err := strconv.ParseFloat(number, 64)
	n = math.Round(n * unit)
	if err != nil || math.IsNaN(n) || n < 1 || n > MaxRows {
		return fmt.Errorf("give a number of rows from 1 to %s, such as 5000, 10k or 6M", humanize.Comma(MaxRows))
	}
	*r = Rows(n)
	return nil
}

// String keeps at most two decimals, as in "1.25M".
func (r Rows) String() string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(r), 2, ""), " ", "")
}

// Type names the value in a command's help.
func (Rows) Type() string { return "rows" }
