package collapse

import (
	"context"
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

func collapseOne(fields []arrow.Field, lists []string, rows ...row.Row) (string, error) {
	c, err := New(arrow.NewSchema(fields, nil), []int{0}, lists, 1)
	if err != nil {
		return "", err
	}
	keys := []Key{{row.Of("k"), rows}}
	if err := c.Collapse(context.Background(), keys); err != nil {
		return "", err
	}
	return strings.NewReplacer("\xff", "|", "\xfe", "").Replace(string(keys[0].Rows[0])), nil
}

func TestCollapseShapes(t *testing.T) {
	fields := []arrow.Field{
		value.Field("id", value.Text), value.Field("name", value.Text),
		{Name: "n", Type: arrow.PrimitiveTypes.Int64}, multi.Field("tags", value.Text),
	}
	ann := []row.Row{
		row.Of("k", "Ann", "10", `["y","x"]`), row.Of("K", "Ann", "9", "z"), row.Of("k", "Ann", "-9007199254740992", "x"),
		row.Of("k", "Ann", "-9007199254740993", "x"), row.AppendNull(row.AppendNull(row.AppendNull(row.Of("k")))),
	}
	for _, c := range []struct {
		lists []string
		rows  []row.Row
		want  string
	}{
		{nil, ann, `k|Ann|[-9007199254740993,-9007199254740992,9,10]|["x","y","z"]|`},
		{nil, ann[1:2], `K|Ann|9|z|`},
		{nil, []row.Row{row.Of("[k", "[a]", "1", "b")}, `[k|["[a]"]|1|b|`},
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
		c, err := New(schema, []int{0}, []string{"v"}, rapid.IntRange(1, 4).Draw(t, "workers"))
		if err != nil {
			t.Fatal(err)
		}
		text := rapid.StringMatching(`(longprefix)?[a"\[é\x00]{0,4}`)
		keys := rapid.SliceOfN(rapid.OneOf(rapid.SliceOfN(text, 1, 9), rapid.SliceOfN(text, 300, 400)), 1, 5).Draw(t, "values")
		var in []Key
		for _, values := range keys {
			change := Key{Cells: row.Of("k")}
			for _, v := range values {
				change.Rows = append(change.Rows, row.Of("k", v))
			}
			in = append(in, Key{Cells: row.Of("gone")}, change)
		}
		out := slices.Clone(in)
		if err := c.Collapse(t.Context(), out); err != nil {
			t.Fatal(err)
		}
		for i, values := range keys {
			var got []string
			records := out[2*i+1].Rows
			if err := json.Unmarshal(records[0].Cells(nil)[1], &got); err != nil || len(records) != 1 || len(in[2*i+1].Rows) != len(values) {
				t.Fatalf("%d records, %v", len(records), err)
			}
			if diff := cmp.Diff(slices.Compact(slices.Sorted(slices.Values(values))), got); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}
