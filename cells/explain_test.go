package cells_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/target/file"
)

func explainToCSV(tb testing.TB, changes cells.Changes, o cells.Options) (*cells.Result, string) {
	tb.Helper()
	var out bytes.Buffer
	target, err := file.NewWriter(&out, file.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	defer target.Close()
	o.To = target
	result := explain(tb, changes, o)
	return result, out.String()
}

func TestCountsAndLines(t *testing.T) {
	f := newFixture("_row|a|b").add("d|1|", "").add("", "n|1|2").
		add("p|1|x;p|2|y;p|3|z", `p|1|X1;p|2|"";p|3|z;p|8|9`).add("q|1|x", "q||y").add("r|1|x;r|2|y", "r|1|x")
	result, got := explainToCSV(t, f, cells.Options{})
	want := `_op,_row,__row,_column,_old,_new
deleted,d,1,,"{""_row"":""d"",""a"":""1"",""b"":null}",
added,n,1,,,"{""_row"":""n"",""a"":""1"",""b"":""2""}"
changed,p,1,b,x,X1
changed,p,2,b,y,""
changed,p,4,,,"{""_row"":""p"",""a"":""8"",""b"":""9""}"
changed,q,1,a,1,
changed,q,1,b,x,y
changed,r,2,,"{""_row"":""r"",""a"":""2"",""b"":""y""}",
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if a, b := result.Columns[1], result.Columns[2]; a.Changed != 1 || b.Changed != 2 || *b.Example.New != "X1" || result.GainedRows != 1 || result.LostRows != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestASideWithoutRows(t *testing.T) {
	f := newFixture("k|a").add("d|1", "").add("p|1", "p|2;p|3")
	f.layout.OldSchema, f.changes[0].Old, f.changes[1].Old = nil, nil, nil
	r := explain(t, f, cells.Options{Sample: 5})
	if r.Detailed || r.GainedRows != 0 || r.Samples[0].Rows != nil || sketch(r.Samples[1]) != "+2 +3" || r.Samples[1].Rows[0].Op != engine.Changed {
		t.Errorf("got %+v", r)
	}
}

// manyKeys has n changed keys of 21 columns, with one edit each.
func manyKeys(n int) *fixture {
	f := newFixture("k|" + strings.Join(strings.Split("abcdefghijlmnopqrstu", ""), "|"))
	for i := range n {
		r := append([]string{fmt.Sprint(i)}, strings.Split(strings.Repeat("12.50,2024-01-31,Some text,123456,", 5), ",")[:20]...)
		before := strings.Join(r, "|")
		r[1+i%20] = []string{"12.5", "2024-02-01", "some text", "654321"}[i%4]
		f.add(before, strings.Join(r, "|"))
	}
	return f
}

func TestWorkersMakeNoDifference(t *testing.T) {
	f := manyKeys(25_000)
	want, wantLines := explainToCSV(t, f, cells.Options{Workers: 1, Sample: 50})
	for _, workers := range []int{2, 7, 64} {
		got, lines := explainToCSV(t, f, cells.Options{Workers: workers, Sample: 50})
		if diff := cmp.Diff(want, got); diff != "" || lines != wantLines {
			t.Errorf("%d workers: %s", workers, diff)
		}
	}
}

func TestSamplesAreSpreadAndBounded(t *testing.T) {
	var keys []string
	for _, key := range explain(t, manyKeys(100), cells.Options{Sample: 4}).Samples {
		keys = append(keys, *key.Cells[0])
	}
	if got := strings.Join(keys, " "); got != "0 25 50 75" {
		t.Errorf("sampled %s", got)
	}
	if key := explain(t, hugeKey(50, touch), cells.Options{Sample: 1, SampleRows: 3}).Samples[0]; len(key.Rows) != 3 || key.Omitted != 47 {
		t.Errorf("kept %d rows and omitted %d", len(key.Rows), key.Omitted)
	}
	f := newFixture("k|a").add("", "p|"+strings.Repeat("x", 1<<20))
	for range 199 {
		f.changes = append(f.changes, f.changes[0])
	}
	if n := len(explain(t, f, cells.Options{Sample: 200}).Samples); n < 8 || n > 17 {
		t.Errorf("kept %d keys of 1 MiB", n)
	}
}

func BenchmarkExplain(b *testing.B) {
	f := manyKeys(60_000)
	for b.Loop() {
		if got := explain(b, f, cells.Options{Sample: 10}).Columns[1].Changed; got != 3000 {
			b.Fatal(got)
		}
	}
}
