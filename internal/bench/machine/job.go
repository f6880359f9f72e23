package machine

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
	"github.com/keydiff/keydiff/target/file"
)

const listName, stateName, changesName = "list", "state", "changes.csv"

// open passes a list and a dump to use, and closes them.
func (b *bench) open(ctx context.Context, state, dump string, o engine.Options, use func(*engine.List, engine.Source) error) error {
	o.Key, o.TempDir = b.key, b.dir
	list, err := engine.Open(b.path(state), o)
	if err != nil {
		return err
	}
	src, err := ingest.Open(ctx, b.path(dump), ingest.Options{Key: b.key})
	if err == nil {
		err = use(list, src)
		src.Release()
	}
	return errors.Join(err, list.Close())
}

func (b *bench) snapshot(ctx context.Context) error {
	return b.open(ctx, listName, oldName, engine.Options{}, func(list *engine.List, src engine.Source) error {
		_, err := list.Snapshot(ctx, src)
		return err
	})
}

// timeJob syncs the dump to a changes file from a fresh copy of the list, and
// checks the file.
func (b *bench) timeJob(ctx context.Context, workers int) (phases, error) {
	state, changes := b.path(stateName), b.path(changesName)
	if err := errors.Join(os.RemoveAll(state), os.RemoveAll(changes), os.CopyFS(state, os.DirFS(b.path(listName)))); err != nil {
		return nil, err
	}
	if _, err := syncFiles(state, ""); err != nil {
		return nil, err
	}
	debug.FreeOSMemory() // a new process has no memory to reuse

	var used phases
	wall, cpu := time.Now(), cpuTime()
	end := func(name engine.Phase) {
		now, spent := time.Now(), cpuTime()
		used = append(used, phase{name, now.Sub(wall).Seconds(), (spent - cpu).Seconds()})
		wall, cpu = now, spent
	}
	options := engine.Options{Workers: workers, MaxDeletes: "100%", Progress: func(p engine.Progress) {
		if p.Finished {
			end(p.Phase)
		}
	}}
	var got engine.Summary
	err := b.open(ctx, stateName, newName, options, func(list *engine.List, src engine.Source) error {
		dst, err := file.New(changes, file.Options{})
		if err != nil {
			return err
		}
		got, err = list.Sync(ctx, src, dst)
		return errors.Join(err, dst.Close())
	})
	end("close")
	if err != nil {
		return nil, err
	}
	counts := workload.Counts{Rows: got.Rows, Added: got.Added, Changed: got.Changed, Deleted: got.Deleted, Unchanged: got.Unchanged}
	return used, errors.Join(b.answer.Check(counts), b.answer.CheckFile(changes, workload.EveryCell))
}

// phase is the seconds from the end of the phase before to the end of this one.
type phase struct {
	name      engine.Phase
	wall, cpu float64
}

// phases are those of one run, in order.
type phases []phase

// wall returns the time of the run, and the time until it knew which keys differ.
func (ps phases) wall() (whole, compared float64) {
	for _, p := range ps {
		whole += p.wall
		if p.name == engine.PhaseRead || p.name == engine.PhaseCompare {
			compared = whole
		}
	}
	return whole, compared
}

// serialShares returns the median of each phase's serial work. A second on one
// core leaves the others idle for cores-1 seconds, so the idle time bounds the
// serial time. So does the CPU time, in a phase that waits for the disk.
func serialShares(runs []phases, cores int) (shares []timing.Serial) {
	if cores < 2 {
		return nil
	}
	var names []engine.Phase
	samples := map[engine.Phase]timing.Sample{}
	for i, run := range runs {
		total := 1e-9
		for _, p := range run {
			total += p.cpu
		}
		for _, p := range run {
			if !slices.Contains(names, p.name) {
				names, samples[p.name] = append(names, p.name), make(timing.Sample, len(runs))
			}
			idle := max(0, float64(cores)*p.wall-p.cpu)
			samples[p.name][i] += min(p.cpu, idle/float64(cores-1)) / total
		}
	}
	for _, name := range names {
		shares = append(shares, timing.Serial{Phase: string(name), Share: samples[name].Median()})
	}
	return shares
}
