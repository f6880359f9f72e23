package engine_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/testing/disktest"
)

// selection is an expression with the same test in Go.
type selection struct {
	where string
	keeps func(fact) bool
}

// follower is a database with replicas, and one list and target that follow it.
type follower struct {
	folder  *disktest.Folder
	logged  bool      // whether replicas report their place in a log
	history []version // of the primary
	clock   int
	applied [3]int // each replica's place in history

	selection selection
	target    mirror
	// erased keys were hard-deleted, which only a full run need see.
	erased map[string]int
	// sent is the latest version from which the target was sent anything, and
	// read the latest that any run has seen.
	sent, read int
}

func (f *follower) commit(t *rapid.T, edit func(v version, key string, now int)) {
	f.clock += rapid.SampledFrom([]int{0, 0, 1, 2, 3 * overlap}).Draw(t, "tick")
	late := rapid.SampledFrom([]int{0, 0, 1, overlap}).Draw(t, "late")
	v := maps.Clone(f.history[len(f.history)-1])
	edit(v, rapid.StringMatching(`[a-f]`).Draw(t, "key"), f.clock-late)
	f.history = append(f.history, v)
	f.applied[0] = len(f.history) - 1
}

func (f *follower) write(t *rapid.T) {
	f.commit(t, func(v version, key string, now int) {
		rows := slices.Clone(v[key])
		r := fact{size: rapid.IntRange(8, 12).Draw(t, "size"), gone: rapid.IntRange(0, 7).Draw(t, "gone") == 7, touched: now}
		if i := rapid.IntRange(0, min(2, len(rows))).Draw(t, "row"); i < len(rows) {
			rows[i] = r
		} else {
			rows = append(rows, r)
		}
		v[key] = rows
	})
}

func (f *follower) erase(t *rapid.T) {
	f.commit(t, func(v version, key string, _ int) {
		delete(v, key)
		f.erased[key] = len(f.history)
	})
}

func (f *follower) replicate(t *rapid.T) {
	at := &f.applied[rapid.IntRange(1, len(f.applied)-1).Draw(t, "replica")]
	*at = f.applied[0] - rapid.IntRange(0, f.applied[0]-*at).Draw(t, "lag")
}

func (f *follower) reselect(t *rapid.T) {
	f.selection = rapid.SampledFrom([]selection{
		{"true", func(fact) bool { return true }},
		{"size > 9", func(r fact) bool { return r.size > 9 }},
		{"size % 2 == 0", func(r fact) bool { return r.size%2 == 0 }},
	}).Draw(t, "selection")
}

func (f *follower) sync(t *rapid.T, replica int, o engine.Options) {
	o.Key, o.Where, o.DeletedWhen, o.MaxDeletes, o.Shards = []string{"id"}, f.selection.where, "gone", "100%", 1
	list, err := engine.OpenFolder(f.folder, o)
	if err != nil && f.folder.Failed() {
		return
	} else if err != nil {
		t.Fatal(err)
	}
	defer list.Close()
	at := f.applied[replica]
	source := newReplica(replica, f.history[at], at, f.logged)
	defer func() { source.Release() }()
	f.target.writes = 0
	_, err = list.Sync(t.Context(), source, &f.target)

	_, refused := errors.AsType[*engine.GuardError](err)
	_, rejected := errors.AsType[*engine.RejectedError](err)
	switch {
	case refused && (f.target.writes > 0 || f.logged && at >= f.read):
		t.Fatalf("version %d was refused after %d writes: %v", at, f.target.writes, err)
	case refused:
		return
	case f.logged && at < f.sent && (err == nil || f.target.writes > 0):
		t.Fatalf("version %d was taken after version %d", at, f.sent)
	case err != nil && !rejected && !f.folder.Failed() && !errors.Is(err, errCrash) && !errors.Is(err, engine.ErrStopped):
		t.Fatal(err)
	}
	f.read = max(f.read, at)
	if f.target.writes > 0 {
		f.sent = max(f.sent, at)
	}
	if err == nil && at >= f.sent {
		f.check(t, at, source.narrowed)
	}
}

func (f *follower) check(t *rapid.T, at int, narrowed bool) {
	for _, key := range []string{"a", "b", "c", "d", "e", "f"} {
		rows := f.history[at][key]
		if _, erased := f.erased[key]; erased && narrowed && len(rows) == 0 {
			continue
		}
		var want []string
		for _, r := range rows {
			if f.selection.keeps(r) && !r.gone {
				want = append(want, r.String(key))
			}
		}
		if got := f.target.rows[key]; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("key %s at version %d (narrowed: %t): the target has %q, want %q", key, at, narrowed, got, want)
		}
	}
	if !narrowed && f.logged {
		maps.DeleteFunc(f.erased, func(_ string, since int) bool { return since <= at })
	}
}

func TestTheTargetFollowsTheFilteredSource(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := &follower{folder: new(disktest.Folder), logged: rapid.Bool().Draw(t, "logged"), history: []version{{}}, erased: map[string]int{}}
		f.target.rows = map[string][]string{}
		f.reselect(t)
		replica := rapid.IntRange(0, len(f.applied)-1)
		t.Repeat(map[string]func(*rapid.T){
			"write": f.write, "write again": f.write, "write more": f.write,
			"erase": f.erase, "replicate": f.replicate, "reselect": f.reselect,
			"sync": func(t *rapid.T) { f.sync(t, replica.Draw(t, "replica"), engine.Options{}) },
			"lose power": func(t *rapid.T) {
				f.folder.FailAt(rapid.IntRange(1, 30).Draw(t, "step"), true)
				f.sync(t, replica.Draw(t, "replica"), engine.Options{BatchSize: 2})
				f.folder.FailAt(0, false)
				f.folder = f.folder.Crash(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
			},
			"fail": func(t *rapid.T) {
				f.target.fault = rapid.SampledFrom([]fault{none, beforeCommit, afterCommit, reject}).Draw(t, "fault")
				f.target.faultAt = rapid.IntRange(1, 2).Draw(t, "batch")
				f.sync(t, replica.Draw(t, "replica"), engine.Options{BatchSize: 1, MaxBatches: 2})
				f.target.fault = none
			},
		})
		f.sync(t, 0, engine.Options{})
		if f.sync(t, 0, engine.Options{FullEvery: 1}); f.logged {
			f.check(t, f.applied[0], false)
		}
	})
}
