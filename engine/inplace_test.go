package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/feed"
)

// recorder is an InPlace target that notes what it is given.
type recorder struct {
	layout  engine.Layout
	changes []string
	// refuse, if set, may reject a key, in Write and in Check.
	refuse func(key string) (blocked bool, cause error)
}

func (r *recorder) Open(_ context.Context, l engine.Layout) (engine.TargetInfo, error) {
	r.layout = l
	return engine.TargetInfo{ID: "the recorder", InPlace: true, Rename: l.Rename}, nil
}

func (r *recorder) Check(_ context.Context, b *engine.Batch) (rejected []engine.Rejection, _ error) {
	for i := 0; i < len(b.Changes) && r.refuse != nil; i++ {
		if blocked, cause := r.refuse(decode(b.Changes[i].Key)); cause != nil {
			rejected = append(rejected, engine.Rejection{Index: i, Cause: cause, Blocked: blocked})
		}
	}
	return rejected, nil
}

func (r *recorder) Write(ctx context.Context, b *engine.Batch) ([]engine.Rejection, error) {
	rejected, err := r.Check(ctx, b)
	for i, c := range b.Changes {
		if !slices.ContainsFunc(rejected, func(r engine.Rejection) bool { return r.Index == i }) {
			r.changes = append(r.changes, fmt.Sprint(c.Op, " ", decode(c.Key), " ", c.Was))
		}
	}
	return rejected, err
}

func (r *recorder) Commit(context.Context) error { return nil }

func TestARespeltKeyIsOneChangeInPlace(t *testing.T) {
	before, after := table{"id,v", "ab,1", "gone,1", "same,1"}, table{"id,v", "AB,2", "same,2"}
	want := []string{"changed AB [ab]", "changed same []", "deleted gone []"}
	o := byID(engine.Options{Rules: engine.Rules{IgnoreCase: true}})
	s := newState().snapshot(t, before, o)
	for _, old := range []engine.Source{before.source(), s.open(t, engine.Options{}).Source()} {
		changes, err := engine.Diff(t.Context(), old, after.source(), o)
		must(t, err)
		equal(t, "the lines of a file", lines(t, changes), []string{"deleted,gone,~", "changed,AB,2", "changed,same,2"})
		to := &recorder{}
		must(t, errors.Join(changes.Apply(t.Context(), to), changes.Close()))
		equal(t, "the changes of a Diff", to.changes, want)
	}
	to := &recorder{}
	s.mustSync(t, after, to, engine.Options{})
	equal(t, "the changes of a Sync", to.changes, want)
}

func TestABlockedKeyLandsOnceTheOthersHave(t *testing.T) {
	to := &recorder{}
	to.refuse = func(key string) (bool, error) {
		if key == "1" && len(to.changes) < 2 || key == "4" {
			return true, errors.New("it waits")
		}
		return false, nil
	}
	summary, err := newState().sync(t, numbered(1, 4, "a"), to, engine.Options{BatchSize: 1})
	if rejected, ok := errors.AsType[*engine.RejectedError](err); !ok || rejected.Count != 1 || summary.Delivered != 3 {
		t.Fatalf("got %+v, %v", summary, err)
	}
	equal(t, "changes", to.changes, []string{"added 2 []", "added 3 []", "added 1 []"})
}

func TestRejectsGetsEveryKeyAlsoInADryRun(t *testing.T) {
	for _, dry := range []bool{false, true} {
		to, rejects := &recorder{refuse: func(string) (bool, error) { return false, errors.New("no") }}, newSink()
		rejects.info.Atomic = true
		_, err := newState().sync(t, numbered(1, 1500, "a"), to, engine.Options{Rejects: rejects, DryRun: dry})
		if rejected, ok := errors.AsType[*engine.RejectedError](err); !ok || rejected.Count != 1500 || rejected.DryRun != dry {
			t.Fatalf("got %v", err)
		}
		equal(t, "the rejects", []any{rejects.header, len(rejects.rows), rejects.rows["7"]}, []any{"id,_cause", 1500, []string{"7,no"}})
		equal(t, "the layout's DryRun", to.layout.DryRun, dry)
	}
}

func TestATargetLearnsWhatIsRememberedAndWhatIsAllowed(t *testing.T) {
	s, to, dump := newState(), &recorder{}, numbered(1, 2, "a")
	rename, cascade := map[string]string{"v": "value"}, []engine.Guard{engine.GuardCascade}
	given := func() []any { return []any{to.layout.Unverified, to.layout.Rename, to.layout.Allow} }
	s.mustSync(t, dump, to, engine.Options{Unverified: []string{"V"}, Rename: rename, Allow: cascade})
	equal(t, "the first layout", given(), []any{[]int{1}, rename, cascade})
	s.mustSync(t, dump, to, engine.Options{})
	equal(t, "the second", given(), []any{[]int{1}, rename, []engine.Guard(nil)})
	s.mustSync(t, dump, to, engine.Options{Forget: []string{"unverified"}})
	equal(t, "unverified columns once they are forgotten", len(to.layout.Unverified), 0)
}

// classed is a source that adds a column for a target that keeps storage classes.
type classed struct{ engine.Source }

func (c *classed) AddClasses() {
	wide := table{"id,v,classes", "1,a,tt"}
	fields := wide.schema().Fields()
	fields[2].Metadata = arrow.NewMetadata([]string{feed.ClassesKey}, []string{""})
	schema := arrow.NewSchema(fields, nil)
	c.Source = engine.FromBatches(schema, array.NewRecordBatch(schema, wide.batches(1)[0].Columns(), 1))
}

type classKeeper struct{ *sink }

func (classKeeper) KeepsClasses() bool { return true }

func TestInspectSeesNoColumnOfClasses(t *testing.T) {
	to, seen := newSink(), []string{}
	list := newState().open(t, byID(engine.Options{Inspect: func(_ context.Context, c *engine.Changes) error {
		seen = append(lines(t, c), fmt.Sprint(c.Layout().Schema.NumFields()))
		return c.Close()
	}}))
	_, err := list.Sync(t.Context(), &classed{table{"id,v", "1,a"}.source()}, classKeeper{to})
	must(t, err)
	equal(t, "what Inspect saw", seen, []string{"added,1,a", "2"})
	equal(t, "what the target got", to.rows["1"], []string{"1,a,tt"})
}
