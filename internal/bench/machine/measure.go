// Package machine measures how fast this machine runs each stage of the main
// job. It is what keydiff bench runs.
package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/keydiff/keydiff/internal/bench/peers"
	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

// Options configures Measure. The zero value of each field is a default that
// ends within a minute.
type Options struct {
	// Shape is a workload shape with no noise.
	Shape string
	Rows  int64
	// Workers is the most workers to try.
	Workers int
	// Runs is the number of times that each stage is timed.
	Runs int
	// Dir is where a folder for the dumps is made, and then removed.
	Dir   string
	Peers []peers.Peer
	// Status is told of each step before it starts.
	Status func(step string)
}

// Without Options.Runs, there are up to mostRuns, and none starts that would
// end after the budget.
const (
	mostRuns = 9
	budget   = 30 * time.Second
)

const oldName, newName = "old.csv", "new.csv"

// Measure generates a pair of dumps, and times the stages on them. It changes
// GOMAXPROCS while it runs, and returns an error for any wrong answer.
func Measure(ctx context.Context, o Options) (*timing.Report, error) {
	start := time.Now()
	r := &timing.Report{Host: timing.ThisHost(), Shape: cmp.Or(o.Shape, "flat")}
	o.Workers = cmp.Or(o.Workers, r.Host.Cores)
	if o.Status == nil {
		o.Status = func(string) {}
	}
	shape, err := workload.Named(r.Shape)
	if err != nil {
		return nil, err
	}
	if shape.Noise != workload.NoNoise {
		return nil, fmt.Errorf("the shape %q needs a comparison rule, which this benchmark does not apply", shape.Name)
	}
	// More cores need more rows to be kept busy.
	pair, err := workload.NewPair(shape, cmp.Or(o.Rows, shape.RowsLike(int64(min(max(3, o.Workers/2), 8))*1e6)), 1)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(o.Dir, "keydiff-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	o.Status("writing the dumps")
	b := &bench{dir: dir, key: shape.KeyColumns(), answer: pair.Answer(workload.Question{})}
	if err := b.prepare(ctx, pair, len(o.Peers) > 0); err != nil {
		return nil, err
	}
	r.Rows, r.Bytes = b.answer.Rows, b.bytes
	if err := b.timeStages(ctx, r, o, start); err != nil {
		return nil, err
	}
	for _, p := range o.Peers {
		o.Status("timing " + p.Name)
		sample, err := p.Time(ctx, peers.Job{Dir: dir, Old: oldName, New: newName, Key: b.key, Answer: b.answer}, cmp.Or(o.Runs, 3))
		if err != nil {
			return nil, err
		}
		r.Peers = append(r.Peers, timing.PeerTime{Name: p.Name, Version: p.Version, Seconds: sample})
	}
	r.Derive()
	return r, nil
}

// bench is a dump and the list of an older one, in a folder.
type bench struct {
	dir    string
	key    []string
	answer *workload.Answer
	bytes  int64
	// memory is searched to measure its bandwidth. sink takes the results that the
	// compiler must not find unused.
	memory []byte
	sink   atomic.Uint64
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) prepare(ctx context.Context, pair *workload.Pair, keepOld bool) error {
	err := pair.WriteFile(ctx, b.path(oldName), workload.Old, workload.CSV)
	if err == nil {
		err = b.snapshot(ctx)
	}
	if err == nil && !keepOld {
		err = os.Remove(b.path(oldName))
	}
	if err == nil {
		err = pair.WriteFile(ctx, b.path(newName), workload.New, workload.CSV)
	}
	if err == nil {
		b.bytes, err = syncFiles(b.dir, b.path(newName))
	}
	return err
}

// timeStages goes through the numbers of workers in each round, so that a change
// in the machine's speed falls on all of them alike.
func (b *bench) timeStages(ctx context.Context, r *timing.Report, o Options, start time.Time) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var counts []int
	for n := 1; n < o.Workers; n *= 2 {
		counts = append(counts, n)
	}
	counts = append(counts, o.Workers)
	for _, stage := range timing.Stages() {
		for _, n := range counts {
			r.Points = append(r.Points, timing.Point{Stage: stage, Workers: n})
		}
	}
	var serial []phases
	for run := range cmp.Or(o.Runs, mostRuns) {
		began := time.Now()
		for _, n := range counts {
			o.Status(fmt.Sprintf("run %d on %d of %d workers", run+1, n, o.Workers))
			runtime.GOMAXPROCS(n)
			seconds, used, err := b.timeOnce(ctx, n)
			if err != nil {
				return err
			}
			for stage, s := range seconds {
				p := r.Find(stage, n)
				p.Seconds = append(p.Seconds, s)
			}
			if n == o.Workers {
				serial = append(serial, used)
			}
		}
		if o.Runs == 0 && time.Since(start)+time.Since(began) > budget {
			break
		}
	}
	r.Serial = serialShares(serial, min(o.Workers, r.Host.Cores))
	return nil
}

// timeOnce times every stage. A worker takes each block through read, scan, hash
// and fold while it is in its cache, so a stage's time is what it adds to a pass
// without it.
func (b *bench) timeOnce(ctx context.Context, workers int) (map[timing.Stage]float64, phases, error) {
	memory, memoryErr := b.timeMemory(ctx, workers)
	read, readErr := b.timeRead(ctx, workers)
	hashed, hash, hashErr := b.timeHash(ctx, workers)
	used, jobErr := b.timeJob(ctx, workers)
	whole, compared := used.wall()
	seconds := map[timing.Stage]float64{
		timing.Memory: memory, timing.Read: read, timing.Scan: hashed - hash - read, timing.Hash: hash,
		timing.Fold: compared - hashed, timing.Commit: whole - compared, timing.Whole: whole,
	}
	for stage, s := range seconds {
		seconds[stage] = max(s, 1e-6) // on a tiny dump, noise can outweigh a stage
	}
	return seconds, used, cmp.Or(memoryErr, readErr, hashErr, jobErr)
}

// syncFiles syncs the files under dir, so that writing them back disturbs no
// timing, and returns the size of one of them.
func syncFiles(dir, sized string) (size int64, err error) {
	err = filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		if path == sized {
			size = info.Size()
		}
		f, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		return errors.Join(f.Sync(), f.Close())
	})
	return size, err
}
