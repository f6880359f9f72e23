package engine_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/settings"
)

func mentions(t tester, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error that mentions %q", err, text)
	}
}

// samples has a value for each setting that is not a switch.
var samples = map[string]any{
	"columns": []string{"id", "v"}, "ignore": []string{"w"}, "null": []string{"-"}, "type": map[string]string{"v": "int"},
	"where": "v > 0", "deleted-when": "v < 0", "scope": map[string]string{"w": "x"}, "list": []string{"v"},
	"rename": map[string]string{"v": "value"}, "unverified": []string{"w"},
}

// renamingSink takes whatever names it is given.
type renamingSink struct{ readableSink }

func (s renamingSink) Open(ctx context.Context, l engine.Layout) (engine.TargetInfo, error) {
	info, err := s.readableSink.Open(ctx, l)
	info.Rename = l.Rename
	return info, err
}

func TestEverySettingIsRememberedCheckedAndForgotten(t *testing.T) {
	dump := table{"id,v,w", "1,2,x"}
	for _, flag := range settings.Forgettable() {
		t.Run(flag, func(t *testing.T) {
			setting, given := settings.Named(flag), engine.Options{}
			sample, listed := samples[flag]
			if !listed {
				sample = true
			}
			setting.In(&given).Set(reflect.ValueOf(sample))
			s, to := newState(), renamingSink{readableSink{newSink()}}
			remembered := func() []string { return setting.Items(new(s.status(t).Options)) }
			s.mustSync(t, dump, to, given)
			equal(t, "a run without it", s.mustSync(t, dump, to, engine.Options{}), counts{3: 1})
			s.mustSync(t, dump, to, engine.Options{Rebuild: true})
			equal(t, "what is remembered", remembered(), setting.Items(&given))

			off := engine.Options{Forget: []string{flag}}
			if setting.Effect&(settings.Digests|settings.Records|settings.Places) != 0 {
				s.refuses(t, dump, to, off, "--accept-schema")
				s.refuses(t, dump, to, engine.Options{Forget: off.Forget, Rebuild: true}, "--accept-schema")
				off.AcceptSchema = true
			}
			s.mustSync(t, dump, to, off)
			equal(t, "what is left", len(remembered()), 0)
		})
	}
}

func TestAnOperationRefusesWhatItWouldIgnore(t *testing.T) {
	ctx, dump := t.Context(), numbered(1, 2, "a")
	_, err := engine.Diff(ctx, dump.source(), dump.source(), byID(engine.Options{MaxDeletes: "0"}))
	mentions(t, err, "Options.MaxDeletes has no effect on Diff")
	_, err = engine.Open("", engine.Options{OldRows: true})
	mentions(t, err, "Options.OldRows")
	_, err = engine.Open("s3://user:secret@bucket/state", engine.Options{})
	mentions(t, err, "s3:// cannot hold a hash list")
	for field, o := range map[string]engine.Options{
		"Partial": {Partial: true}, "FullEvery": {FullEvery: 1}, "MaxDeletes": {MaxDeletes: "1"}, "AcceptSchema": {AcceptSchema: true},
		"Retarget": {Retarget: true}, "Init": {Init: true}, "MaxChanges": {MaxChanges: "1"}, "BatchSize": {BatchSize: 1}, "MaxBatches": {MaxBatches: 1},
	} {
		_, err = newState().open(t, byID(o)).Snapshot(ctx, dump.source())
		mentions(t, err, "Options."+field+" has no effect on Snapshot")
	}
	_, err = newState().open(t, byID(engine.Options{Allow: engine.Guards()})).Snapshot(ctx, dump.source())
	mentions(t, err, "--allow stale has no effect")
	_, err = newState().open(t, byID(engine.Options{Rebuild: true})).Compare(ctx, dump.source())
	mentions(t, err, "Options.Rebuild has no effect on Compare")
	for field, o := range map[string]engine.Options{
		"HashColumn": {HashColumn: "h"}, "Rename": {Rename: map[string]string{"v": "w"}}, "FullEvery": {FullEvery: 1}, "Overwrite": {Overwrite: true},
	} {
		_, err = newState().sync(t, dump, newSink(), o)
		mentions(t, err, "Options."+field+" has no effect")
	}
}

func TestAListInMemoryGoesOnAfterAGuard(t *testing.T) {
	list, err := engine.Open("", byID(engine.Options{}))
	must(t, err)
	_, err = list.Snapshot(t.Context(), numbered(1, 3, "a").source())
	must(t, err)
	must(t, list.SetOptions(engine.Options{MaxDeletes: "1"}))
	_, err = list.Sync(t.Context(), numbered(1, 1, "a").source(), newSink())
	mentions(t, err, "refusing to delete 2")
	must(t, list.SetOptions(engine.Options{MaxDeletes: "2"}))
	summary, err := list.Sync(t.Context(), numbered(1, 1, "a").source(), newSink())
	must(t, err)
	equal(t, "counts", countsOf(summary), counts{2: 2, 3: 1})
}

func TestLeavingADryRunTakesTheLock(t *testing.T) {
	dir := t.TempDir()
	writer, err := engine.Open(dir, engine.Options{})
	must(t, err)
	reader, err := engine.Open(dir, engine.Options{DryRun: true})
	must(t, err)
	mentions(t, reader.SetOptions(engine.Options{}), "locked")
	must(t, errors.Join(writer.Close(), reader.SetOptions(engine.Options{}), reader.Close()))
}

func TestADryRunOfADiffAppliesNothing(t *testing.T) {
	changes, err := engine.Diff(t.Context(), numbered(1, 9, "a").source(), numbered(1, 1, "b").source(), byID(engine.Options{DryRun: true}))
	must(t, err)
	to := newSink()
	must(t, errors.Join(changes.Apply(t.Context(), to), changes.Close()))
	equal(t, "commits", len(to.log), 0)
}

func TestCompareAndApplyMakeTheChecksOfSync(t *testing.T) {
	dump := numbered(1, 2, "a")
	_, err := newState().open(t, byID(engine.Options{Scope: map[string]string{"w": "a"}})).Compare(t.Context(), dump.source())
	mentions(t, err, `--scope: unknown column "w"`)

	s, to, other := newState(), newSink(), newSink()
	to.info.Contents, other.info.ID = engine.Occupied, "another"
	s.mustSync(t, dump, to, engine.Options{Init: true})
	for mention, c := range map[string]struct {
		options engine.Options
		target  engine.Target
	}{"--retarget": {target: other}, "--collapse": {engine.Options{Collapse: true}, to}} {
		changes, err := s.open(t, c.options).Compare(t.Context(), numbered(1, 3, "b").source())
		must(t, err)
		mentions(t, changes.Apply(t.Context(), c.target), mention)
		must(t, changes.Close())
	}
	equal(t, "commits", len(to.log)+len(other.log), 2)
}

// namedSource has the name of the table that it reads.
type namedSource struct {
	engine.Source
	name string
}

func (s namedSource) Name() string { return s.name }

func TestDiffOfAListAndItsTableFindsAllDrift(t *testing.T) {
	s := newState()
	s.mustSync(t, table{"id,v", "1,on", "2,off"}, &recorder{}, engine.Options{Where: `v == "on"`, Rename: map[string]string{"id": "src"}})
	held := table{"id,src,v,own", "7,1,on,x", "8,3,off,y"}
	_, got := diff(t, s.open(t, engine.Options{}).Source(), namedSource{held.source(), "the recorder"}, engine.Options{})
	equal(t, "a row that the filter would not have let in", got, []string{"added,8,3,off,y"})
}

// Every step of a delivery fails in turn. Those of the compaction come last.
func TestAFailedCompactionIsOnlyAWarning(t *testing.T) {
	warned, dump := 0, numbered(1, 12, "b")
	for step, failed := 1, true; failed; step++ {
		s := newState().snapshot(t, numbered(1, 12, "a"), engine.Options{Shards: 2})
		s.FailAt(step, false)
		compacting := false
		summary, err := s.sync(t, dump, newSink(), engine.Options{Workers: 1, Progress: func(p engine.Progress) {
			compacting = compacting || p.Phase == engine.PhaseStore
		}})
		failed = s.Failed()
		s.FailAt(0, false)
		if compacting {
			must(t, err)
			warned += len(summary.Warnings)
			equal(t, "the next run", s.mustSync(t, dump, newSink(), engine.Options{}), counts{3: 12})
		}
	}
	if warned == 0 {
		t.Fatal("no compaction failed")
	}
}
