package ingest_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/value"
)

func TestJSONLines(t *testing.T) {
	const lines = 400_000 // several segments
	var many strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&many, "{\"k%d\":1}\n", i)
	}
	nested := func(depth int) string {
		return `{"k":1}` + "\n" + `{"k":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
	}
	checkAll(t, []example{
		{"any order", "\uFEFF" + `{"k":1,"v":""}` + "\r\n\r\n" + `{ "v": null, "k": 2.50 }`, none, `k,v / 1,"" / 2.50,NULL`},
		{"a key that the first line omits", `{"k":1,"z":2}` + "\n" + `{"k":3,"v":4,"z":5}`, none, "k,v,z / 1,NULL,2 / 3,4,5"},
		{"nested", `{"k":{"b": [1.0], "a": "\u00e9"}}`, none, `k / "{\"a\":\"é\",\"b\":[1]}"`},
		{"a late key", strings.Repeat(`{"k":1}`+"\n", lines) + `{"late":true}`, none, "k,late" + strings.Repeat(" / 1,NULL", lines) + " / NULL,true"},
		{"a late fault", strings.Repeat(`{"k":1}`+"\n", lines) + `{"k":1`, none, "!line 400001: the object does not end on its line; the file may be cut off"},
		{"a repeated key", `{"k":1,"k":2}`, none, `!line 1: the key "k" is repeated`},
		{"half a character", `{"k":"\ud83d"}`, none, "!surrogate"},
		{"not UTF-8", "{\"k\":\"caf\xe9\"}", none, "!--encoding"},
		{"an array", "[\n{\"k\":1}\n]", none, "k / 1"},
		{"indented", "{\n \"k\": 1\n}", none, "!jq -c ."},
		{"not an object", `{"k":1}` + "\n7\n", none, "!line 2: the line is not a JSON object"},
		{"nested too deeply", nested(value.MaxDepth + 1), none, "!line 2: key \"k\""},
		{"nested far too deeply", nested(1 << 20), none, "!128 levels"},
		{"too many keys", many.String(), none, "!more than 10000 different keys"},
		{"nothing", "", ingest.Options{Format: "jsonl"}, "!no columns"},
	})
}

func TestJSONKeyHasTheTypeOfAllItsValues(t *testing.T) {
	dir := write(t, "a.jsonl", `{"n":1,"b":true,"j":[],"s":"1","mixed":1,"none":null}`+"\n"+`{"n":null,"j":{},"mixed":"x"}`)
	src, err := ingest.Open(t.Context(), filepath.Join(dir, "a.jsonl"), ingest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer src.Release()
	var kinds []string
	for _, f := range src.Schema().Fields() {
		kinds = append(kinds, value.KindOf(f).String())
	}
	if got := strings.Join(kinds, " "); got != "decimal bool json text text text" {
		t.Error(got)
	}
}
