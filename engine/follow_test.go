package engine_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/keydiff/keydiff/engine"
)

// Each night the members come and go, and each is all numbers or all strings.
func TestOnlyKeysWhoseValuesDifferFollowAChangeOfMembersOrTypes(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		f, before := newNights(t), map[int]map[string]string{}
		for night := range 4 {
			now := map[int]map[string]string{}
			quoted := map[string]bool{}
			for _, name := range []string{"id", "a", "b", "c"} {
				quoted[name] = rapid.Bool().Draw(r, "quoted")
			}
			var dump strings.Builder
			for _, id := range rapid.SliceOfNDistinct(rapid.IntRange(1, 5), 1, 5, rapid.ID).Draw(r, "keys") {
				now[id] = map[string]string{"id": fmt.Sprint(id)}
				for _, name := range []string{"a", "b", "c"} {
					cell := rapid.SampledFrom([]string{"", "", before[id][name], before[id][name], "7", "1.5", "07"}).Draw(r, "cell")
					if cell != "" && (cell != "07" || quoted[name]) {
						now[id][name] = cell
					}
				}
				object := map[string]any{}
				for name, cell := range now[id] {
					object[name] = json.Number(cell)
					if quoted[name] {
						object[name] = cell
					}
				}
				if err := json.NewEncoder(&dump).Encode(object); err != nil {
					r.Fatal(err)
				}
			}
			var want engine.Summary
			for id, cells := range now {
				switch {
				case before[id] == nil:
					want.Added++
				case !maps.Equal(before[id], cells):
					want.Changed++
				}
			}
			want.Deleted = int64(len(before)-len(now)) + want.Added
			got := f.takes(engine.Options{MaxDeletes: "100%", Workers: 1 + night%2, Shards: 2}, "a.jsonl", dump.String())
			if got.Added != want.Added || got.Changed != want.Changed || got.Deleted != want.Deleted || len(got.ColumnsAdded) > 0 {
				r.Fatalf("after %v, this gave %+v, want %+v:\n%s", before, got, want, &dump)
			}
			before = now
		}
	})
}

func TestAFloatEqualsOnlyTheTextsThatItCanGiveBack(t *testing.T) {
	for text, same := range map[string]bool{
		"0.1": true, "0.10": true, "0.10000000000000001": true, "0.1000000000000000055511": true, "1e-1": true,
		"0.10000000000000002": false, "0.100000000000000001": false, "00.1": false, "+0.1": false,
		"12345678901234568": true, "12345678901234567.89": false,
	} {
		v, _ := strconv.ParseFloat(text, 64)
		if strings.HasPrefix(text, "0.1") {
			v = 0.1
		}
		changes, err := engine.Diff(t.Context(), batchOf(t, "float64", fmt.Sprint(v)), batchOf(t, "string", strconv.Quote(text)), byID(engine.Options{}))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, text+" equals its float", changes.Summary().Differing() == 0, same)
		changes.Close()
	}
}

// batchOf returns one row, whose column v has an Arrow type and a value in JSON.
func batchOf(t *testing.T, kind, v string) engine.Source {
	types := map[string]arrow.DataType{"float64": arrow.PrimitiveTypes.Float64, "string": arrow.BinaryTypes.String}
	schema := arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.BinaryTypes.String}, {Name: "v", Type: types[kind]}}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"id":"1","v":`+v+`}]`))
	if err != nil {
		t.Fatal(err)
	}
	return engine.FromBatches(schema, batch)
}
