package engine_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/keydiff/keydiff/engine"
)

// numbered has the keys from first to last, each with one value.
func numbered(first, last int, value string) table {
	d := table{"id,v"}
	for i := first; i <= last; i++ {
		d = append(d, fmt.Sprintf("%d,%s", i, value))
	}
	return d
}

// Each step of a run fails in turn, as a crash that forgets what was not synced
// and as a disk that is full for a moment. The next run, of any dump, must bring
// the target to that dump.
func TestFailureAtEveryStepLosesNoChange(t *testing.T) {
	first, second := numbered(1, 12, "a"), append(numbered(3, 8, "b"), numbered(9, 14, "a")[1:]...)
	runs := map[string]struct {
		synced  bool
		options engine.Options
	}{
		"first run":     {},
		"compacting":    {synced: true},
		"accept schema": {true, engine.Options{AcceptSchema: true, Rules: engine.Rules{Trim: true}}},
		"rebuild":       {true, engine.Options{Rebuild: true}},
	}
	for name, run := range runs {
		for _, kind := range []struct{ atomic, crash bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
			t.Run(fmt.Sprintf("%s/%+v", name, kind), func(t *testing.T) {
				plain := engine.Options{MaxDeletes: "100%", Shards: 2, BatchSize: 6, Workers: 1, Memory: 1 << 30}
				o := plain
				o.AcceptSchema, o.Rules, o.Rebuild = run.options.AcceptSchema, run.options.Rules, run.options.Rebuild
				for step, failed := 1, true; failed; step++ {
					for seed, next := range []table{first, second, numbered(5, 6, "c")} {
						s, to := newState(), newSink()
						var target engine.Target = to
						to.info.Atomic = kind.atomic
						if o.Rebuild {
							target = readableSink{to}
						}
						if run.synced {
							s.mustSync(t, first, target, plain)
						}
						to.step = func() error { return s.Step() }
						s.FailAt(step, kind.crash)
						_, err := s.sync(t, second, target, o)
						failed = s.Failed()
						if !failed {
							must(t, err)
						}
						if s.FailAt(0, false); kind.crash {
							s = state{s.Crash(rand.New(rand.NewPCG(uint64(step), uint64(seed))))}
						}
						got := s.mustSync(t, next, target, plain)
						equal(t, fmt.Sprintf("the target after step %d failed", step), to.rows, next.byKey())
						if err == nil && seed == 1 {
							equal(t, "counts after a run that ended well", got, counts{3: 12})
						}
					}
				}
			})
		}
	}
}

func TestFailedSnapshotLeavesOneListWhole(t *testing.T) {
	before, after := numbered(1, 9, "a"), numbered(1, 5, "b")
	for step, failed := 1, true; failed; step++ {
		for seed := range uint64(8) {
			s := newState().snapshot(t, before, engine.Options{Shards: 2})
			s.FailAt(step, true)
			_, err := s.open(t, engine.Options{Overwrite: true, Shards: 4}).Snapshot(t.Context(), after.source())
			failed = s.Failed()
			s = state{s.Crash(rand.New(rand.NewPCG(seed, 0)))}
			got, _ := diff(t, s.open(t, engine.Options{}).Source(), after.source(), engine.Options{})
			if got != (counts{3: 5}) && (err == nil || got != counts{1: 5, 2: 4}) {
				t.Fatalf("step %d (%v) left a list that differs by %v", step, err, got)
			}
		}
	}
}
