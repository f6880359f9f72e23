package engine_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/keydiff/keydiff/engine"
)

func TestLossGuards(t *testing.T) {
	flat, small := numbered(1, 1000, "a"), numbered(1, 20, "a")
	fanout := slices.Concat(flat, flat[1:], flat[1:])
	for _, c := range []struct {
		name          string
		before, after table
		options       engine.Options
		refusal       string
	}{
		{name: "2% of the keys", before: flat, after: flat[:981]},
		{name: "over 2%", before: flat, after: flat[:980], refusal: "delete 21 of 1,000 keys (2.1%); if the dump is complete, pass --max-deletes 3%"},
		{name: "ten keys", before: small, after: small[:11]},
		{name: "eleven keys", before: small, after: small[:10], refusal: "delete 11 of 20"},
		{name: "as many added", before: small, after: numbered(21, 40, "a"), refusal: "delete 20 of 20"},
		{name: "no rows", before: small[:2], after: small[:1], refusal: "no rows"},
		{name: "no rows under a count", before: small, after: small[:1], options: engine.Options{MaxDeletes: "20"}, refusal: "no rows"},
		{name: "no rows under 100%", before: small, after: small[:1], options: engine.Options{MaxDeletes: "100%"}},
		{name: "rows but no keys", before: fanout, after: fanout[:2901], refusal: "lose 100 of 3,000 rows"},
		{name: "a larger share", before: fanout, after: fanout[:2901], options: engine.Options{MaxDeletes: "4%"}},
		{name: "a count of keys with many rows", before: append(flat[:2:2], fanout[1:]...), options: engine.Options{MaxDeletes: "50"},
			after: slices.Concat(flat[:951], flat[1:951], flat[1:951])},
		{name: "none", before: small, after: small[:20], options: engine.Options{MaxDeletes: "0"}, refusal: "delete 1 of 20"},
		{name: "expected rows", before: small, after: small, options: engine.Options{ExpectRows: new(int64(21))}, refusal: "has 20 rows, and 21"},
		{name: "partial", before: flat, after: flat[:3], options: engine.Options{Partial: true}},
		{name: "empty partial", before: flat, after: flat[:1], options: engine.Options{Partial: true}},
		{name: "partial cut off", before: fanout, after: flat[:11], options: engine.Options{Partial: true}, refusal: "lose 20 of 30 rows"},
		{name: "added column", before: small, after: table{"id,v,w", "1,a,b"}, refusal: `lacks the columns "w"`},
		{name: "removed column", before: small, after: table{"id", "1"}, refusal: `compares the columns "v"`},
		{name: "another rule", before: small, after: small, options: engine.Options{Rules: engine.Rules{Trim: true}}, refusal: "--trim"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newState().snapshot(t, c.before, engine.Options{})
			if c.refusal != "" {
				s.refuses(t, c.after, newSink(), c.options, c.refusal)
			} else {
				s.mustSync(t, c.after, newSink(), c.options)
			}
		})
	}
}

func TestListBelongsToOneTarget(t *testing.T) {
	s, first, second := newState(), newSink(), newSink()
	first.info.Contents, second.info.ID = engine.Occupied, "another"
	s.refuses(t, numbered(1, 3, "a"), first, engine.Options{}, "--init")
	s.mustSync(t, numbered(1, 3, "a"), first, engine.Options{Init: true})
	s.refuses(t, numbered(1, 4, "a"), second, engine.Options{}, "--retarget")
	s.mustSync(t, numbered(1, 4, "a"), second, engine.Options{Retarget: true})
	equal(t, "sent to the new target", second.log, []string{"added 4"})
	s.refuses(t, numbered(1, 4, "a"), first, engine.Options{}, "belongs to another")
}

func TestListIsBuiltFromATableWithRows(t *testing.T) {
	s, to := newState(), readableSink{newSink()}
	to.rows = table{"", "1,a", "2,old", "9,theirs"}.byKey()
	dump := numbered(1, 3, "a")
	s.refuses(t, dump, to, engine.Options{}, "someone else's")
	equal(t, "first run", s.mustSync(t, dump, to, engine.Options{MaxDeletes: "1"}), counts{1, 1, 1, 1})
	equal(t, "the table", to.rows, dump.byKey())

	clear(to.rows)
	s.refuses(t, dump, to, engine.Options{}, "--rebuild")
	equal(t, "rebuild", s.mustSync(t, dump, to, engine.Options{Rebuild: true}), counts{0: 3})
	equal(t, "the table", to.rows, dump.byKey())
}

func TestOtherKeyIsNeverAccepted(t *testing.T) {
	dump := numbered(1, 3, "a")
	list := newState().snapshot(t, dump, engine.Options{}).open(t, engine.Options{Key: []string{"v"}, AcceptSchema: true})
	_, err := list.Compare(t.Context(), dump.source())
	if _, ok := errors.AsType[*engine.GuardError](err); !ok {
		t.Fatalf("got %v", err)
	}
}

func TestAcceptSchemaDeliversEveryKeyAgain(t *testing.T) {
	s, to := newState(), newSink()
	s.mustSync(t, numbered(1, 3, "a"), to, engine.Options{})
	wider := table{"id,v,w", "1,a,~", "2,a,~", "4,a,~"}
	equal(t, "stopped run", countsOf(first(s.sync(t, wider, to, engine.Options{AcceptSchema: true, BatchSize: 1, MaxBatches: 1}))), counts{1, 2, 1, 0})
	equal(t, "the next, without the option", s.mustSync(t, wider, to, engine.Options{}), counts{1, 2, 0, 0})
	equal(t, "the target", to.rows, wider.byKey())
}

func first[T any](v T, _ error) T { return v }

func TestFirstTargetThatCommitsNothingDoesNotKeepTheList(t *testing.T) {
	s, mistyped, dump := newState(), newSink(), numbered(1, 3, "a")
	mistyped.info.ID, mistyped.step = "mistyped", func() error { return errors.New("not found") }
	if _, err := s.sync(t, dump, mistyped, engine.Options{BatchSize: 1}); err == nil {
		t.Fatal("the run did not fail")
	}
	to := readableSink{newSink()}
	to.rows = dump.byKey()
	equal(t, "a table that has the rows", s.mustSync(t, dump, to, engine.Options{}), counts{3: 3})
}
