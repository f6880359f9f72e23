// Package compare finds the keys on which two sides differ. A Run reads sources
// into shards, compares them, and gathers the rows of the differing keys into a
// Log, all within a budget of memory. Guards then say whether a loss is too great.
package compare

import (
	"context"
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keydiff/keydiff/internal/pool"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/spill"
)

// defaultBits gives shards that fit a core's cache up to some ten million keys,
// and few enough that a worker can write to all of them at once.
const defaultBits shard.Bits = 8

// Config has the resources of a run, as engine.Options describes them.
type Config struct {
	Workers, Shards int
	Memory          int64
	TempDir         string
	// OldRows makes the run gather the rows of both sides.
	OldRows  bool
	Progress func(Report)
	// Budget, if set, replaces what Memory would give.
	Budget *Budget
}

// Check refuses resources that no run can have.
func (c Config) Check() error {
	switch most := shard.MaxBits.Shards(); {
	case c.Workers < 0:
		return fmt.Errorf("the number of workers cannot be %d", c.Workers)
	case c.Shards < 0 || c.Shards&(c.Shards-1) != 0 || c.Shards > most:
		return fmt.Errorf("the number of shards must be a power of two up to %d, not %d", most, c.Shards)
	case c.Memory != 0 && c.Memory < minMemory:
		return fmt.Errorf("a memory budget of %s is too small; the least is %s", formatSize(c.Memory), formatSize(minMemory))
	}
	return nil
}

// Run has the memory of one job. Its methods are for one goroutine.
type Run struct {
	Budget  Budget
	Bits    shard.Bits
	Started time.Time

	config Config
	spaces []*spill.Space
}

// NewRun returns a run that must be closed. The config must pass its Check.
func NewRun(c Config) *Run {
	r := &Run{Budget: newBudget(c), Bits: defaultBits, Started: time.Now(), config: c}
	if c.Shards > 0 {
		r.Bits = shard.Bits(bits.TrailingZeros(uint(c.Shards)))
	}
	return r
}

// Close frees all that the run has read and gathered.
func (r *Run) Close() {
	for _, s := range r.spaces {
		s.Close()
	}
}

// space returns room that lasts until it or the run is closed.
func (r *Run) space(memory int64) *spill.Space {
	s := spill.NewSpace(r.config.TempDir, memory)
	r.spaces = append(r.spaces, s)
	return s
}

// The phases of a comparison, which engine.Phase describes.
const (
	PhaseReadOld = "read old"
	PhaseRead    = "read"
	PhaseCompare = "compare"
	PhaseGather  = "gather"
	PhaseStore   = "store"
)

// Report is how far a phase has come.
type Report struct {
	Phase             string
	Done, Total, Rows int64
	Elapsed           time.Duration
	Finished          bool
	// Event is what was passed to Meter.Announce, or nil.
	Event any
}

// Meter measures one phase. Workers add to Done and Rows.
type Meter struct {
	Done, Rows atomic.Int64

	phase    string
	total    int64
	started  time.Time
	mu       sync.Mutex
	progress func(Report)
}

// Announce reports the phase now, with an event.
func (m *Meter) Announce(event any) { m.report(false, event) }

func (m *Meter) report(finished bool, event any) {
	if m.progress == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.progress(Report{m.phase, m.Done.Load(), m.total, m.Rows.Load(), time.Since(m.started), finished, event})
}

// Phase runs work under a label, and reports its progress.
func (r *Run) Phase(ctx context.Context, phase string, total int64, work func(context.Context, *Meter) error) error {
	const period = 200 * time.Millisecond
	m := &Meter{phase: phase, total: total, started: time.Now(), progress: r.config.Progress}
	if m.progress != nil {
		stop := make(chan struct{})
		var ticking sync.WaitGroup // a timer, and no work for the pool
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
	return pool.Stage(ctx, phase, func(ctx context.Context) error { return work(ctx, m) })
}
