package engine_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/engine"
)

func TestRulesDecideWhichCellsAreEqual(t *testing.T) {
	typed := func(name string) engine.Rules { return engine.Rules{Types: map[string]string{"id": name, "V": name}} }
	for _, c := range []struct {
		rules         engine.Rules
		same, unequal [][2]string
	}{
		{engine.Rules{}, nil, [][2]string{{"~", ""}, {"a", "A"}, {"a", "a "}, {"7", "007"}}},
		{engine.Rules{EmptyIsNull: true}, [][2]string{{"~", ""}}, [][2]string{{"~", " "}}},
		{engine.Rules{Trim: true}, [][2]string{{"a", " a\t"}, {"", "  "}, {"a\u00a0", "\u3000a"}}, [][2]string{{"~", " "}, {"a b", "a  b"}, {"à", "á"}}},
		{engine.Rules{Trim: true, EmptyIsNull: true}, [][2]string{{"~", "  "}}, nil},
		{engine.Rules{Null: []string{"NULL", `\N`}}, [][2]string{{"~", "NULL"}, {"NULL", `\N`}}, [][2]string{{"~", "null"}, {"~", ""}, {"~", "NULLS"}}},
		{engine.Rules{Null: []string{"NULL"}, IgnoreCase: true, Trim: true}, [][2]string{{"~", " null"}}, nil},
		{engine.Rules{IgnoreCase: true},
			[][2]string{{"The Quick Brown AZ", "tHE qUICK bROWN az"}, {"ΣΟΦΟΣ and ÉCOLE", "σοφος AND école"}, {"\u212a", "k"}},
			[][2]string{{"@@@@@@@@@", "`````````"}, {"[[[[[[[[[", "{{{{{{{{{"}, {"e", "é"}, {"~", ""}}},
		{typed("decimal"), [][2]string{{"1.50", "+1.5"}}, [][2]string{{"1.5", "1.50000000000000000000001"}}},
		{typed("date:DD/MM/YYYY"), [][2]string{{"01/02/2024", "1/2/2024"}}, [][2]string{{"01/02/2024", "02/01/2024"}}},
	} {
		for i, pair := range append(c.same, c.unequal...) {
			asValue, asKey := counts{3: 1}, counts{3: 1}
			if i >= len(c.same) {
				asValue, asKey = counts{1: 1}, counts{0: 1, 2: 1}
			}
			o := byID(engine.Options{Rules: c.rules})
			got, _ := diff(t, table{"id,v,w", "~," + pair[0] + ",w"}.source(), table{"w,v,id", "w," + pair[1] + ",~"}.source(), o)
			equal(t, "values "+strings.Join(pair[:], " and "), got, asValue)
			got, _ = diff(t, table{"id,v,w", pair[0] + ",~,w"}.source(), table{"w,v,id", "w,~," + pair[1]}.source(), o)
			equal(t, "keys "+strings.Join(pair[:], " and "), got, asKey)
		}
	}
}

func TestRulesAndIgnoredColumnsLeaveRowsWhole(t *testing.T) {
	s := newState().snapshot(t, table{"id,v,stamp", "1,a,mon", "2,b,mon"}, engine.Options{Ignore: []string{"stamp"}, Rules: engine.Rules{Trim: true}})
	changes, err := s.open(t, engine.Options{}).Compare(t.Context(), table{"Stamp,V,ID", "tue,a ,1", "tue, c ,2", "~,~,~"}.source())
	must(t, err)
	defer changes.Close()
	equal(t, "changes", lines(t, changes), []string{"changed,tue, c ,2"})
	equal(t, "rows and skipped rows", [2]int64{changes.Summary().Rows, changes.Summary().Skipped}, [2]int64{2, 1})
}

func TestDiffComparesCommonColumnsAndListsTheRest(t *testing.T) {
	before, after := table{"a,b,v,old,x", "1,2,v,o,x"}, table{"new,v,b,a,x", "n,v,2,1,y"}
	for _, c := range []struct {
		options        engine.Options
		changed        int64
		added, removed []string
	}{
		{engine.Options{}, 1, []string{"new"}, []string{"old"}},
		{engine.Options{Ignore: []string{"x", "OLD"}}, 0, []string{"new"}, []string{}},
		{engine.Options{Columns: []string{"v"}}, 0, []string{}, []string{}},
	} {
		c.options.Key = []string{"b", "a"}
		changes, err := engine.Diff(t.Context(), before.source(), after.source(), c.options)
		must(t, err)
		s := changes.Summary()
		equal(t, "the summary", []any{s.Changed, s.ColumnsAdded, s.ColumnsRemoved}, []any{c.changed, c.added, c.removed})
		must(t, changes.Close())
	}
}

func TestBadOptionsAreClearErrors(t *testing.T) {
	dump := table{"id,stamp", "1,2", "2,soon"}
	for mention, o := range map[string]engine.Options{
		`did you mean "stamp"`:        {Ignore: []string{"stmap"}},
		`unknown column "x"`:          {Columns: []string{"x"}},
		`unknown column "y"`:          {Rules: engine.Rules{Types: map[string]string{"y": "int"}}},
		`no type "whole"`:             {Rules: engine.Rules{Types: map[string]string{"id": "whole"}}},
		`row 2: column "stamp": "soo`: {Rules: engine.Rules{Types: map[string]string{"stamp": "int"}}},
		"cannot be ignored":           {Ignore: []string{"id"}},
		"--max-deletes":               {MaxDeletes: "NaN%"},
		"--from-key":                  {FromKey: []string{"1", "2"}},
		"power of two":                {Shards: 3},
		"too small":                   {Memory: 1 << 20},
	} {
		s, to := newState(), newSink()
		if _, err := s.sync(t, dump, to, o); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %v, want a mention of %s", err, mention)
		}
		equal(t, "files and changes", len(s.files(t))+len(to.log), 0)
	}
	if _, err := engine.Diff(t.Context(), dump.source(), dump.source(), engine.Options{}); !errors.Is(err, engine.ErrNoKey) {
		t.Errorf("with no key: %v", err)
	}
}
