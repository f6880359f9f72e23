//go:build linux

package main

import (
	"strings"

	"github.com/keydiff/keydiff/internal/bench/workload"
)

// The least lead over the faster peer: on any input, and on CSV in which 2% of
// the keys differ.
const (
	anyLead = 2
	csvLead = 5
)

func (r *runner) mainJob() {
	for _, c := range []struct {
		shape string
		lead  float64
	}{{"flat", 15}, {"fanout", 15}, {"quoted", 10}} {
		in := r.input(c.shape)
		r.time(c.shape, job{input: in, runs: 7}, r.faster(c.lead, in), boundedMemory(0), writesLittle)
	}
}

// otherShapes returns the shapes beyond the main three that the peers' jobs
// can answer.
func (r *runner) otherShapes() (inputs []input) {
	for _, s := range workload.Shapes()[3:] {
		if s.Noise == workload.NoNoise && !s.Reordered {
			inputs = append(inputs, r.input(s.Name))
		}
	}
	first := r.input("flat")
	first.fromNothing = true
	return append(inputs, first)
}

func (r *runner) timeShape(name string, in input) {
	lead := float64(csvLead)
	if in.fromNothing || in.shape.Churn != workload.TwoPercent || in.format != "csv" {
		lead = anyLead
	}
	r.time(name, job{input: in}, r.faster(lead, in))
}

func (in input) title() string {
	if in.fromNothing {
		return "a first run"
	}
	return in.shape.About
}

func (r *runner) shapes() {
	for _, in := range r.otherShapes() {
		r.timeShape(in.title(), in)
	}
}

func (r *runner) small() {
	const rows = 10_000
	for _, in := range append([]input{r.input("flat"), r.input("fanout"), r.input("quoted")}, r.otherShapes()...) {
		r.timeShape(in.title(), in.sized(min(rows, in.rows)))
	}
	r.timeShape("Parquet", r.input("flat").sized(rows).as("parquet"))
	r.timeShape("JSON Lines", r.input("flat").sized(rows).as("jsonl"))
}

func (r *runner) rules() {
	flat := r.input("flat")
	ahead := r.faster(csvLead, flat)
	within := func(times float64) goal { return r.withinPlain(times, flat, "time, against the plain run") }
	rule := func(shape, flags string, goals ...goal) {
		r.time("`"+flags+"`", job{input: r.input(shape), rules: strings.Fields(flags)}, append(goals, ahead)...)
	}
	r.time("columns in reverse order", job{input: r.input("reordered")}, ahead)
	rule("touched", "--ignore updated_at", within(1.5))
	rule("spaces", "--trim")
	rule("capitals", "--ignore-case")
	rule("empties", "--empty-is-null")
	rule("null-words", "--null NULL")
	rule("zeros", "--type price=decimal")

	where := `status == "` + workload.Active + `"`
	r.time("`--where '"+where+"'`", job{input: flat, rules: []string{"--where", where}, question: workload.Question{OnlyActive: true}},
		r.faster(0, flat), within(2))
	fanout := r.input("fanout")
	r.time("`--collapse` on fanout", job{input: fanout, rules: []string{"--collapse"}, depth: workload.EveryKey, runs: 7},
		r.faster(0, fanout), r.withinPlain(1.2, fanout, "time, against the plain run"))
	r.time("`--keys-only`", job{input: flat, flags: []string{"--keys-only"}, depth: workload.EveryKey}, r.faster(0, flat))
}
