package engine

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/keydiff/keydiff/internal/multi"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func collapseOne(fields []arrow.Field, lists []string, rows ...Row) (string, error) {
	c, err := newCollapser(Layout{Schema: arrow.NewSchema(fields, nil), Key: []int{0}}, lists, 1)
	if err != nil {
		return "", err
	}
	b, err := c.collapse(&Batch{Changes: []Change{{Op: Added, Key: row.Of("k"), Rows: rows}}})
	if err != nil {
		return "", err
	}
	return strings.NewReplacer("\xff", "|", "\xfe", "").Replace(string(b.Changes[0].Rows[0])), nil
}

func TestCollapseShapes(t *testing.T) {
	fields := []arrow.Field{
		value.Field("id", value.Text), value.Field("name", value.Text),
		{Name: "n", Type: arrow.PrimitiveTypes.Int64}, multi.Field("tags", value.Text),
	}
	ann := []Row{
		row.Of("k", "Ann", "10", `["y","x"]`), row.Of("K", "Ann", "9", "z"), row.Of("k", "Ann", "-9007199254740992", "x"),
		row.Of("k", "Ann", "-9007199254740993", "x"), row.AppendNull(row.AppendNull(row.AppendNull(row.Of("k")))),
	}
	for _, c := range []struct {
		lists []string
		rows  []Row
		want  string
	}{
		{nil, ann, `k|Ann|[-9007199254740993,-9007199254740992,9,10]|["x","y","z"]|`},
		{nil, ann[1:2], `K|Ann|9|z|`},
		{nil, []Row{row.Of("[k", "[a]", "1", "b")}, `[k|["[a]"]|1|b|`},
		{[]string{"N", "tags"}, ann[1:2], `K|Ann|[9]|["z"]|`},
		{[]string{"n"}, ann[4:], `k||[]||`},
		{[]string{"n"}, ann, `column "tags": it has several values`},
		{[]string{"id"}, ann, `the key column "id" cannot be a list`},
		{[]string{"tag"}, ann, `did you mean "tags"`},
	} {
		got, err := collapseOne(fields, c.lists, c.rows...)
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("lists %q: got %s, %v; want %s", c.lists, got, err, c.want)
		}
	}
}

func TestCollapseGivesSortedDistinctValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schema := arrow.NewSchema([]arrow.Field{value.Field("id", value.Text), value.Field("v", value.Text)}, nil)
		c, err := newCollapser(Layout{Schema: schema, Key: []int{0}}, []string{"v"}, rapid.IntRange(1, 4).Draw(t, "workers"))
		if err != nil {
			t.Fatal(err)
		}
		text := rapid.StringMatching(`(longprefix)?[a"\[é\x00]{0,4}`)
		keys := rapid.SliceOfN(rapid.OneOf(rapid.SliceOfN(text, 1, 9), rapid.SliceOfN(text, 300, 400)), 1, 5).Draw(t, "values")
		var in Batch
		for _, values := range keys {
			change := Change{Op: Changed, Key: row.Of("k")}
			for _, v := range values {
				change.Rows = append(change.Rows, row.Of("k", v))
			}
			in.Changes = append(in.Changes, Change{Op: Deleted, Key: row.Of("gone")}, change)
		}
		out, err := c.collapse(&in)
		if err != nil {
			t.Fatal(err)
		}
		for i, values := range keys {
			var got []string
			records := out.Changes[2*i+1].Rows
			if err := json.Unmarshal(records[0].Cells(nil)[1], &got); err != nil || len(records) != 1 || len(in.Changes[2*i+1].Rows) != len(values) {
				t.Fatalf("%d records, %v", len(records), err)
			}
			if diff := cmp.Diff(slices.Compact(slices.Sorted(slices.Values(values))), got); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}
