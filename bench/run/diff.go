//go:build linux

package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

const cellsFile = "cells.csv"

func (r *runner) diffs() {
	flat := r.input("flat")
	r.measure("1,000 rows", func() (results.Case, error) {
		c, err := r.diff(flat.sized(1000), 21, checkCounts)
		c.Limits = []results.Limit{{What: "time", Unit: results.Seconds, Value: c.Seconds, Bound: 0.015}}
		return c, err
	})
	r.measure("to a changes file", func() (results.Case, error) {
		return r.diff(flat, 3, func(answer *workload.Answer, summary []byte) error {
			return errors.Join(checkCounts(answer, summary), answer.CheckFile(r.work("changes.csv"), workload.EveryCell))
		}, "--out", "changes.csv")
	})
	r.measure("`--counts-only`", func() (results.Case, error) { return r.diff(flat, 3, checkCounts, "--counts-only") })
	r.measure("cell by cell", func() (results.Case, error) {
		c, err := r.diff(flat, 5, r.checkCells, "--cells", cellsFile)
		c.Faster = 10
		if err == nil && !r.noPeers {
			c.Against, err = r.timePeersCells(flat)
		}
		return c, err
	})
	r.measure("cell by cell, with `--report`", func() (results.Case, error) {
		without, err := r.diff(flat, 5, r.checkCells, "--cells", cellsFile)
		if err != nil {
			return without, err
		}
		c, err := r.diff(flat, 5, r.checkCells, "--cells", cellsFile, "--report", "report.html")
		c.Against, c.Within = map[string]float64{"without the report": without.Seconds}, 1.25
		return c, err
	})
}

func (r *runner) diff(in input, runs int, check func(*workload.Answer, []byte) error, flags ...string) (results.Case, error) {
	old, current, answer, err := r.prepare(in)
	if err != nil {
		return results.Case{}, err
	}
	_, oldBytes, oldErr := hashFile(old)
	_, newBytes, newErr := hashFile(current)
	if err := errors.Join(oldErr, newErr); err != nil {
		return results.Case{}, err
	}
	args := slices.Concat([]string{"diff", old, current, "--key", "id", "--json", "--quiet", "--exit-zero"}, flags)
	c, err := repeat(runs, func() (timing.Usage, error) {
		if err := r.emptyWork(); err != nil {
			return timing.Usage{}, err
		}
		syscall.Sync()
		u, err := execute(r.command(r.keydiff, args...))
		if err == nil {
			err = check(answer, u.Stdout)
		}
		return u, err
	})
	c.Rows, c.InputBytes = in.rows, oldBytes+newBytes
	return c, err
}

func (r *runner) timePeersCells(in input) (map[string]float64, error) {
	old, current, answer, err := r.prepare(in)
	if err != nil {
		return nil, err
	}
	times := map[string]float64{}
	for _, p := range r.peers {
		summary, seconds, err := p.Run(r.ctx, r.inputs(), "cells", nil, filepath.Base(old), filepath.Base(current), "../work/"+cellsFile)
		if err == nil {
			err = r.checkCells(answer, summary)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		times[p.Name] = seconds
	}
	return times, nil
}

// checkCells checks the keys changed in each column, and that the file has a
// line for each changed cell and each added or deleted key.
func (r *runner) checkCells(answer *workload.Answer, summary []byte) error {
	var got struct {
		workload.Counts
		Columns map[string]int64 `json:"changed_columns"`
	}
	if err := json.Unmarshal(summary, &got); err != nil {
		return err
	}
	got.Rows, got.Unchanged = answer.Rows, answer.Unchanged // the peers do not count these
	if err := answer.Check(got.Counts); err != nil {
		return err
	}
	if !maps.Equal(got.Columns, answer.Columns) {
		return fmt.Errorf("wrong answer: the changed columns are %v, and should be %v", got.Columns, answer.Columns)
	}
	f, err := os.Open(r.work(cellsFile))
	if err != nil {
		return err
	}
	defer f.Close()
	in := csv.NewReader(bufio.NewReader(f))
	in.ReuseRecord = true
	lines := map[string]int64{}
	for {
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		lines[cells[0]]++
	}
	// The generator edits one cell of each changed key.
	got.Added, got.Changed, got.Deleted = lines["added"], lines["changed"], lines["deleted"]
	return answer.Check(got.Counts)
}
