//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/bench/peers"
	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
	"github.com/keydiff/keydiff/internal/pool"
)

// job is a variant of the main job: keydiff sync of a new dump, against the list
// of the old one, to a changes file.
type job struct {
	input
	// rules go to the snapshot and the sync, and flags to the sync alone.
	rules, flags []string
	question     workload.Question
	depth        workload.Depth
	// runs is the least number of runs, if not three.
	runs int
	// program replaces keydiff, and env is added to its environment.
	program string
	env     []string
	// output is the changes file's extension, if not csv.
	output      string
	piped, cold bool
}

// outcome is a job's figures, with the sizes that its limits are stated in.
type outcome struct {
	results.Case
	keys, listBytes, changesBytes int64
}

// sync times a job. Every run starts from a fresh copy of the list.
func (r *runner) sync(j job) (o outcome, err error) {
	o.Rows = j.rows
	pair, err := j.pair()
	if err != nil {
		return o, err
	}
	j.question.FirstRun = j.fromNothing
	answer := pair.Answer(j.question)
	key := []string{"--quiet", "--key", strings.Join(j.shape.KeyColumns(), ",")}
	if err := r.keepOnly(j.input); err != nil {
		return o, err
	}
	var list string
	state := r.work("state")
	if !j.fromNothing {
		list, err = r.snapshot(j, pair, key)
		if err != nil {
			return o, err
		}
		o.listBytes, err = diskSize(list)
		if err != nil {
			return o, err
		}
	}
	dump, err := r.file(j.input, workload.New)
	if err != nil {
		return o, err
	}
	var dumpBytes int64
	err = eachFile(dump, func(path string, size int64) error {
		dumpBytes += size
		_, _, err := hashFile(path) // which brings it into the page cache
		return err
	})
	if err != nil {
		return o, err
	}
	changes := r.work("changes." + cmp.Or(j.output, "csv"))
	check := sameAsFirst(func() error { return r.checkChanges(j, answer, changes) })
	args := slices.Concat([]string{"--state", state, "--to", changes, "--json"}, key, j.rules, j.flags)

	o.Case, err = repeat(cmp.Or(j.runs, 3), func() (timing.Usage, error) {
		err := errors.Join(os.RemoveAll(state), os.RemoveAll(changes))
		if !j.fromNothing {
			err = errors.Join(err, os.CopyFS(state, os.DirFS(list)))
		}
		syscall.Sync()
		if j.cold {
			err = errors.Join(err, evict(dump), evict(state))
		}
		if err != nil {
			return timing.Usage{}, err
		}
		program := cmp.Or(j.program, r.keydiff)
		cmd := r.command(program, append([]string{"sync", dump}, args...)...)
		if j.piped {
			cmd = r.command("sh", append([]string{"-c", `cat "$0" | "$@"`, dump, program, "sync", "-"}, args...)...)
		}
		cmd.Env = append(cmd.Env, j.env...)
		u, err := execute(cmd)
		if err != nil {
			return u, err
		}
		return u, errors.Join(checkCounts(answer, u.Stdout), check(changes))
	})
	o.Rows, o.InputBytes, o.keys = j.rows, dumpBytes, answer.Keys()
	if err == nil {
		o.changesBytes, err = diskSize(changes)
	}
	return o, err
}

// snapshot returns the folder of the old dump's list, which it stores unless an
// earlier job has.
func (r *runner) snapshot(j job, pair *workload.Pair, key []string) (string, error) {
	// Delimited text has the same digests however it is packed.
	if workload.Format(j.format).Delimiter() != 0 {
		j.format = "csv"
	}
	list := filepath.Join(r.inputs(), fmt.Sprintf("%s%s-%x.list", j.prefix(), j.format, xxh3.HashString(fmt.Sprint(j.rules))))
	if _, err := os.Stat(list); err == nil {
		return list, nil
	}
	args := slices.Concat([]string{"snapshot", "--state", list}, key, j.rules)
	if j.rows <= r.rows {
		old, err := r.file(j.input, workload.Old)
		if err == nil {
			_, err = execute(r.command(r.keydiff, append(args, old)...))
		}
		return list, err
	}
	// No peer reads a large old dump, so it need not touch the disk.
	dump, w := io.Pipe()
	defer dump.Close()
	writing := pool.Go(r.ctx, func() error {
		defer w.Close()
		return pair.Write(r.ctx, w, workload.Old, workload.CSV)
	})
	cmd := r.command(r.keydiff, append(args, "-")...)
	cmd.Stdin = dump
	if _, err := execute(cmd); err != nil {
		return "", err
	}
	return list, writing.Wait()
}

func checkCounts(answer *workload.Answer, summary []byte) error {
	var got workload.Counts
	if err := json.Unmarshal(summary, &got); err != nil {
		return fmt.Errorf("the summary: %w", err)
	}
	return answer.Check(got)
}

// sameAsFirst returns a check that takes a file with the bytes of one that
// has passed the slow check.
func sameAsFirst(check func() error) func(path string) error {
	passed := map[uint64]bool{}
	return func(path string) error {
		sum, _, err := hashFile(path)
		if err == nil && !passed[sum] {
			err = check()
			passed[sum] = err == nil
		}
		return err
	}
}

func (r *runner) checkChanges(j job, answer *workload.Answer, changes string) error {
	if j.typed() {
		j.depth = max(j.depth, workload.EveryRow)
	}
	if j.output == "" {
		return answer.CheckFile(changes, j.depth)
	}
	const asCSV = `import sys, polars as pl
jsonl = lambda path: pl.read_ndjson(path, infer_schema_length=None)
{"jsonl": jsonl, "parquet": pl.read_parquet, "arrow": pl.read_ipc}[sys.argv[1]](sys.argv[2]).write_csv(sys.argv[3])`
	converted := r.work("converted.csv")
	if _, err := execute(r.peer(peers.Polars).Command(r.ctx, asCSV, j.output, changes, converted)); err != nil {
		return err
	}
	return answer.CheckFile(converted, j.depth)
}
