package engine

import (
	"context"
	"fmt"
	"math/bits"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alitto/pond/v2"

	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/spill"
)

// defaultBits gives shards that fit a core's cache up to some ten million keys,
// and few enough that a worker can write to all of them at once.
const defaultBits shard.Bits = 8

// run has the workers and the memory of one job.
type run struct {
	options Options
	budget  budget
	bits    shard.Bits
	started time.Time
	pool    pond.Pool
	spaces  []*spill.Space
}

func (o Options) check() error {
	for name, n := range map[string]int{"workers": o.Workers, "batch size": o.BatchSize, "number of batches": o.MaxBatches} {
		if n < 0 {
			return fmt.Errorf("the %s cannot be %d", name, n)
		}
	}
	if o.Shards < 0 || o.Shards&(o.Shards-1) != 0 || o.Shards > shard.MaxBits.Shards() {
		return fmt.Errorf("the number of shards must be a power of two up to %d, not %d", shard.MaxBits.Shards(), o.Shards)
	}
	for _, guard := range o.Allow {
		if !slices.Contains(Guards(), guard) {
			return fmt.Errorf("--allow takes the names %q, not %q", Guards(), guard)
		}
	}
	_, err := parseLimit(o.MaxDeletes)
	return err
}

// newRun returns a run that must be closed.
func newRun(o Options) (*run, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	b, err := newBudget(o)
	if err != nil {
		return nil, err
	}
	r := &run{options: o, budget: b, bits: defaultBits, started: time.Now(), pool: pond.NewPool(b.workers)}
	if o.Shards > 0 {
		r.bits = shard.Bits(bits.TrailingZeros(uint(o.Shards)))
	}
	return r, nil
}

// close leaves the pool alone: its workers end as soon as they are idle.
func (r *run) close() {
	for _, s := range r.spaces {
		s.Close()
	}
}

// space returns room that lasts until it or the run is closed.
func (r *run) space(memory int64) *spill.Space {
	s := spill.NewSpace(r.options.TempDir, memory)
	r.spaces = append(r.spaces, s)
	return s
}

// parallel calls work on n workers and waits for them all. The first error
// cancels the others, and is returned.
func (r *run) parallel(ctx context.Context, n int, work func(ctx context.Context, worker int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stage, _ := pprof.Label(ctx, "stage")
	tasks := make([]pond.Task, n)
	for i := range tasks {
		tasks[i] = r.pool.Submit(func() {
			pprof.SetGoroutineLabels(ctx)
			defer trace.StartRegion(ctx, stage).End()
			if err := work(ctx, i); err != nil {
				cancel(err)
			}
		})
	}
	for _, task := range tasks {
		if panicked := task.Wait(); panicked != nil {
			cancel(panicked)
		}
	}
	return context.Cause(ctx)
}

// share hands the items 0 to n-1 to workers. Each worker makes its own visit.
func (r *run) share(ctx context.Context, workers, n int, worker func(worker int) (visit func(item int) error)) error {
	var next atomic.Int64
	return r.parallel(ctx, min(workers, n), func(ctx context.Context, w int) error {
		visit := worker(w)
		for i := int(next.Add(1) - 1); i < n && ctx.Err() == nil; i = int(next.Add(1) - 1) {
			if err := visit(i); err != nil {
				return err
			}
		}
		return nil
	})
}

// meter measures one phase. Workers add to done and rows.
type meter struct {
	done, rows atomic.Int64

	phase    Phase
	total    int64
	started  time.Time
	mu       sync.Mutex
	progress func(Progress)
}

func (m *meter) report(finished bool, batch *BatchReport) {
	if m.progress == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.progress(Progress{Phase: m.phase, Done: m.done.Load(), Total: m.total, Rows: m.rows.Load(),
		Elapsed: time.Since(m.started), Finished: finished, Batch: batch})
}

// phase runs work under a label, and reports its progress.
func (r *run) phase(ctx context.Context, phase Phase, total int64, work func(context.Context, *meter) error) (err error) {
	const period = 200 * time.Millisecond
	m := &meter{phase: phase, total: total, started: time.Now(), progress: r.options.Progress}
	if m.progress != nil {
		stop := make(chan struct{})
		var ticking sync.WaitGroup
		ticking.Go(func() {
			for tick := time.Tick(period); ; {
				select {
				case <-stop:
					return
				case <-tick:
					m.report(false, nil)
				}
			}
		})
		defer func() {
			close(stop)
			ticking.Wait()
			m.report(true, nil)
		}()
	}
	pprof.Do(ctx, pprof.Labels("stage", string(phase)), func(ctx context.Context) {
		defer trace.StartRegion(ctx, string(phase)).End()
		err = work(ctx, m)
	})
	return err
}
