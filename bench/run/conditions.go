//go:build linux

package main

import (
	"fmt"
	"syscall"

	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

func (r *runner) conditions() {
	flat := r.input("flat")
	ahead := r.faster(csvLead, flat)
	r.time("standard input, from `cat`", job{input: flat, piped: true}, ahead, boundedMemory(64*megabyte))
	r.time("a cold cache", job{input: flat, cold: true}, r.withinColdRead(flat))
	r.measure("the portable kernel", func() (results.Case, error) {
		program, err := r.build("keydiff-purego", "-tags", "purego", "./cmd/keydiff")
		if err != nil {
			return results.Case{}, err
		}
		return r.timed(job{input: flat, program: program}, ahead)
	})
	r.time("`--memory 128MB`", budgeted(flat, 128), withinBudget(128), r.withinPlain(3, flat, noBudget))
}

func (r *runner) withinColdRead(in input) goal {
	return func(o *outcome) error {
		path, err := r.file(in, workload.New)
		if err != nil {
			return err
		}
		read, err := repeat(3, func() (timing.Usage, error) {
			syscall.Sync()
			if err := evict(path); err != nil {
				return timing.Usage{}, err
			}
			return execute(r.command("dd", "if="+path, "of=/dev/null", "bs=1M"))
		})
		o.Against, o.Within = map[string]float64{"reading the dump with `dd`": read.Seconds}, 1.2
		return err
	}
}

const noBudget = "time, against no budget"

func budgeted(in input, megabytes int64) job {
	return job{input: in, flags: []string{"--memory", fmt.Sprint(megabytes, "MB")}}
}

func withinBudget(megabytes int64) goal {
	return func(o *outcome) error {
		o.limit("peak memory", results.Bytes, float64(o.PeakBytes), 1.1*float64(megabytes*megabyte))
		return nil
	}
}

// large runs ten times the usual rows.
func (r *runner) large() {
	for _, shape := range []string{"fanout", "flat"} {
		usual := r.input(shape)
		in := usual.sized(10 * usual.rows)
		perRow := r.withinPlain(1.3, usual, "time per row, against "+workload.Rows(usual.rows).String()+" rows")
		r.measure(shape, func() (results.Case, error) {
			// Measured later, the usual size would delete the large input.
			if _, err := r.plain(usual); err != nil {
				return results.Case{}, err
			}
			return r.timed(job{input: in}, r.asPlain(in), perRow, boundedMemory(0))
		})
		if shape == "flat" {
			r.time("flat with `--memory 1GB`", budgeted(in, 1024), withinBudget(1024), r.withinPlain(3, in, noBudget))
		}
	}
}
