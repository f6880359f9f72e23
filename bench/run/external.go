//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/keydiff/keydiff/internal/bench/peers"
	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

// library times a caller's Arrow batches, with the types that DuckDB detects.
func (r *runner) library() {
	for _, shape := range []string{"flat", "fanout"} {
		r.measure(shape, func() (results.Case, error) { return r.inMemory(r.input(shape).as("parquet")) })
	}
}

func (r *runner) inMemory(in input) (c results.Case, err error) {
	const runs = "3"
	c.Rows, c.Faster = in.rows, 2
	old, current, answer, err := r.prepare(in)
	if err != nil {
		return c, err
	}
	changes := r.work("changes.csv")
	checked := func(printed []byte) (sample timing.Sample, err error) {
		err = errors.Join(json.Unmarshal(printed, &sample), answer.CheckFile(changes, workload.EveryRow), os.Remove(changes))
		return sample, err
	}
	program, err := r.build("inmemory", "./bench/inmemory")
	if err != nil {
		return c, err
	}
	u, err := execute(r.command(program, old, current, changes, runs))
	if err != nil {
		return c, err
	}
	sample, err := checked(u.Stdout)
	if err != nil {
		return c, err
	}
	c.SetTimes(sample)
	if r.noPeers {
		return c, nil
	}
	printed, _, err := r.peer(peers.Polars).Run(r.ctx, r.work(), "memory", nil, old, current, changes, runs)
	if err != nil {
		return c, err
	}
	sample, err = checked(printed)
	if err != nil {
		return c, fmt.Errorf("%s: %w", peers.Polars, err)
	}
	c.Against = map[string]float64{peers.Polars: sample.Median()}
	return c, nil
}

func (r *runner) databases() {
	program, err := r.build("dbbench", "./bench/dbbench")
	if err != nil {
		r.record(results.Case{Name: "dbbench"}, err)
		return
	}
	var args []string
	if r.databaseJobs != "" {
		args = []string{"--only", r.databaseJobs}
	}
	r.delegate("dbbench", program, args...)
}

func (r *runner) spark() { r.delegate("Spark", r.sparkPython, "spark/benchmark.py") }

// delegate runs a benchmark that checks its own answers, and prints a
// results.Case on each line.
func (r *runner) delegate(name, program string, args ...string) {
	err := errors.Join(os.RemoveAll(r.inputs()), os.Mkdir(r.inputs(), 0o755))
	var printed []byte
	if err == nil {
		cmd := exec.CommandContext(r.ctx, program, append(args, "--keydiff", r.keydiff, "--rows", fmt.Sprint(r.rows), "--dir", r.work())...)
		// It has servers to stop.
		cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 30*time.Second
		cmd.Stderr = os.Stderr
		printed, err = cmd.Output()
	}
	for line := range bytes.Lines(printed) {
		var c results.Case
		if bad := json.Unmarshal(line, &c); bad != nil {
			err = errors.Join(err, bad)
		} else if r.only.MatchString(c.Name) {
			r.record(c, nil)
		}
	}
	if err != nil {
		r.record(results.Case{Name: name}, err)
	}
}
