package timing_test

import (
	"math"
	"testing"

	"github.com/keydiff/keydiff/internal/bench/timing"
)

func TestDerivedFigures(t *testing.T) {
	r := timing.Report{Rows: 1e6, Bytes: 2e9, Serial: []timing.Serial{{Phase: "read", Share: 0.01}, {Phase: "store", Share: 0.02}}, Points: []timing.Point{
		{Stage: timing.Memory, Workers: 1, Seconds: timing.Sample{0.1}},
		{Stage: timing.Memory, Workers: 4, Seconds: timing.Sample{0.065}},
		{Stage: timing.Read, Workers: 1, Seconds: timing.Sample{0.4}},
		{Stage: timing.Read, Workers: 4, Seconds: timing.Sample{0.13}},
		{Stage: timing.Whole, Workers: 1, Seconds: timing.Sample{3, 1, 2}},
		// A tenth of two seconds is serial, and four workers share the rest.
		{Stage: timing.Whole, Workers: 4, Seconds: timing.Sample{0.6, 0.7}},
	}}
	r.Derive()
	job := r.Job()
	for name, figure := range map[string][2]float64{
		"spread":          {r.Find(timing.Whole, 1).Spread, 1},
		"rows a second":   {job.RowsPerSecond, 1e6 / 0.65},
		"GB a second":     {job.GBPerSecond, 2 / 0.65},
		"efficiency":      {job.Efficiency, 2 / 0.65 / 4},
		"memory share":    {job.MemoryShare, 0.1},
		"read share":      {job.ReadShare, 0.2},
		"serial fraction": {r.SerialFraction, 0.1},
		"most serial":     {r.MostSerial().Share, 0.02},
		"projection":      {r.Project(9), 5},
	} {
		if math.Abs(figure[0]/figure[1]-1) > 1e-9 {
			t.Errorf("%s is %v, and should be %v", name, figure[0], figure[1])
		}
	}
}
