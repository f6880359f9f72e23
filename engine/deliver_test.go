package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
)

func TestLostReplyIsRetriedWithoutDuplicates(t *testing.T) {
	to, steps := newSink(), 0
	to.step = func() error {
		steps++
		return map[int]error{3: fmt.Errorf("no reply: %w", engine.ErrTransient)}[steps]
	}
	newState().mustSync(t, numbered(1, 1, "a"), to, engine.Impatient(engine.Options{}))
	equal(t, "commits", to.log, []string{"added 1", "changed 1"})

	to.step = func() error { return engine.ErrTransient }
	if _, err := newState().sync(t, numbered(1, 1, "a"), to, engine.Impatient(engine.Options{})); !errors.Is(err, engine.ErrTransient) {
		t.Fatalf("a target that never recovers: %v", err)
	}
}

func TestBatchesResume(t *testing.T) {
	s, to := newState(), newSink()
	var reports []string
	o := engine.Options{BatchSize: 2, MaxBatches: 2, Progress: func(p engine.Progress) {
		if b := p.Batch; b != nil {
			reports = append(reports, fmt.Sprint(b.Number, b.Keys, b.FirstKey, b.Remaining))
		}
	}}
	summary, err := s.sync(t, numbered(1, 8, "a"), to, o)
	if !errors.Is(err, engine.ErrStopped) || summary.Delivered != 4 || summary.Remaining != 4 {
		t.Fatalf("got %+v, %v", summary, err)
	}
	equal(t, "the rest, which fills the limit exactly", s.mustSync(t, numbered(1, 8, "a"), to, o), counts{4, 0, 0, 4})
	equal(t, "reports", reports, []string{"1 2 1 6", "2 2 3 4", "1 2 5 2", "2 2 7 0"})
}

func TestRejectedKeyDoesNotBlockTheRest(t *testing.T) {
	s, to := newState(), newSink()
	to.reject = func(c engine.Change) error { return map[string]error{"2": errors.New("too long")}[decode(c.Key)] }
	summary, err := s.sync(t, numbered(1, 3, "a"), to, engine.Options{})
	if _, ok := errors.AsType[*engine.RejectedError](err); !ok || !strings.Contains(err.Error(), "key 2: too long") {
		t.Fatalf("got %v", err)
	}
	equal(t, "counts", []int64{summary.Delivered, summary.Rejected, summary.Remaining, s.status(t).InDoubt}, []int64{2, 1, 1, 1})
	to.reject = nil
	s.mustSync(t, numbered(1, 3, "a"), to, engine.Options{})
	equal(t, "commits", to.log, []string{"added 1", "added 3", "changed 2"})
}

func TestOnlyCommitAdvancesTheList(t *testing.T) {
	s, dump := newState().snapshot(t, numbered(1, 4, "a"), engine.Options{}), numbered(1, 4, "b")
	compare := func(list *engine.List) *engine.Changes {
		changes, err := list.Compare(t.Context(), dump.source())
		must(t, err)
		t.Cleanup(func() { must(t, changes.Close()) })
		return changes
	}
	before := s.files(t)
	preview := compare(s.open(t, engine.Options{DryRun: true}))
	lines(t, preview)
	must(t, preview.Commit(t.Context()))
	equal(t, "files after a dry run", s.files(t), before)

	list := s.open(t, engine.Options{BatchSize: 1})
	lines(t, compare(list))
	equal(t, "keys in doubt after reading", s.status(t).InDoubt, 4)

	outdated, changes := compare(list), compare(list)
	lines(t, changes) // a look at all of them first commits none
	for _, err := range changes.Batches(t.Context()) {
		must(t, errors.Join(err, changes.Commit(t.Context())))
		break
	}
	equal(t, "after one batch", countsOf(compare(list).Summary()), counts{1: 3, 3: 1})
	if err := outdated.Commit(t.Context()); err == nil {
		t.Error("outdated changes were committed")
	}
}

func TestCancelledRunKeepsCommittedBatches(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, to := newState(), newSink()
	o := byID(engine.Options{BatchSize: 2, Progress: func(p engine.Progress) {
		if p.Batch != nil {
			cancel()
		}
	}})
	if _, err := s.open(t, o).Sync(ctx, numbered(1, 6, "a").source(), to); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	equal(t, "the next run", s.mustSync(t, numbered(1, 6, "a"), to, engine.Options{}), counts{4, 0, 0, 2})
}

func TestSecondWriterIsLockedOut(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "deep", "state")
	list, err := engine.Open(dir, engine.Options{})
	must(t, err)
	if _, err := engine.Open(dir, engine.Options{}); !errors.As(err, new(*engine.LockedError)) {
		t.Fatalf("got %v", err)
	}
	for _, o := range []engine.Options{{DryRun: true}, {}} {
		other, err := engine.Open(dir, o)
		must(t, err)
		must(t, errors.Join(other.Close(), list.Close()))
	}
}

func TestSourceEditedBeforeGatheringIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dump.csv")
	must(t, os.WriteFile(path, []byte("id,v\n1,a\n2,b\n"), 0o600))
	src, err := ingest.Open(t.Context(), path, ingest.Options{})
	must(t, err)
	defer src.Release()
	s, to := newState(), newSink()
	o := byID(engine.Options{Progress: func(p engine.Progress) {
		if p.Phase == engine.PhaseCompare {
			must(t, os.WriteFile(path, []byte("id,v\n1,a\n2,c\n"), 0o600))
		}
	}})
	if _, err := s.open(t, o).Sync(t.Context(), src, to); !errors.Is(err, engine.ErrSourceChanged) {
		t.Fatalf("got %v", err)
	}
	equal(t, "files and changes", len(s.files(t))+len(to.log), 0)
}

func TestUnusableTempDirLosesNothing(t *testing.T) {
	s, to, dump := newState(), newSink(), numbered(1, 30_000, "a")
	o := engine.Starved(engine.Options{TempDir: filepath.Join(t.TempDir(), "missing")})
	if _, err := s.sync(t, dump, to, o); err == nil || !strings.Contains(err.Error(), "--temp-dir") {
		t.Fatalf("got %v", err)
	}
	o.TempDir = t.TempDir()
	equal(t, "the next run", s.mustSync(t, dump, to, o), counts{0: 30_000})
	equal(t, "files left behind", len(first(os.ReadDir(o.TempDir))), 0)
}

// This many rows make the workers fold and spill their shards while they read.
func TestManyRowsOfFewKeysAddUp(t *testing.T) {
	before, after := table{"id,v"}, table{"id,v"}
	for i := range 60_000 {
		before = append(before, fmt.Sprintf("%d,%d", i%1500, i))
		after = append(after, fmt.Sprintf("%d,%d", (60_000-i)%1500, 60_000-i))
	}
	for _, o := range []engine.Options{{Shards: 1}, {Shards: 4, Workers: 3}, engine.Starved(engine.Options{Shards: 2})} {
		got, changes := diff(t, before.source(), after.stream(999), byID(o))
		equal(t, "counts", got, counts{1: 1, 3: 1499})
		equal(t, "rows of the changed key", len(changes), 40)
	}
}

func TestSmallRunAppendsLittle(t *testing.T) {
	s := newState().snapshot(t, numbered(1, 50_000, "a"), engine.Options{})
	before := s.files(t)
	s.mustSync(t, append(numbered(1, 1000, "b"), numbered(1001, 50_000, "a")[1:]...), newSink(), engine.Options{})
	after := s.files(t)
	if base := after["base-000001.kd"]; base != before["base-000001.kd"] || len(after["journal-000001.kd"]) > len(base)/20 {
		t.Fatalf("the base has %d bytes and the journal %d", len(base), len(after["journal-000001.kd"]))
	}
}
