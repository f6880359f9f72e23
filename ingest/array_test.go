package ingest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/ingest"
)

func TestJSONArrays(t *testing.T) {
	checkAll(t, []example{
		{"indented", "[\n {\"k\": 1,\n  \"v\":\n [1,\n 2]\n },\r\n {\"k\": 2}\n]\n", key, "k,v / 1,\"[1,2]\" / 2,NULL"},
		{"empty", "[]", key, "k"},
		{"cut after an object", `[{"k":1},{"k":2}`, key, "!may be cut off"},
		{"cut after an inner array", `[{"k":1},{"k":2,"v":[1]`, key, "!never closed"},
		{"no comma", "\n[{\"k\":1}\n{\"k\":2}]", key, "!line 3: an object of the array is followed by neither"},
		{"two arrays", `[{"k":1}] [{"k":2}]`, key, "!followed by neither"},
		{"a number", `[{"k":1},2]`, key, "!not an object"},
		{"under a member", `{"tags":[{"a":1}],"data":{"items":[{"v":{"k":0},"k":1}]}}`, key, "!#data.items"},
		{"under a member, indented", "{\n\"items\": [\n{\"k\": 1}]}", key, "!#items"},
	})
	path := filepath.Join(write(t, "a.json", `{"n":[1],"a.b":{"c":[{"k":1}],"d":[]},"e":{"k":2},"f":[],"f":[]}`, "cut.json", `{"a":[{"k":1}],"b":`), "a.json")
	for fragment, want := range map[string]string{"a.b.c": "k / 1", "a.b.d": "k", "e": `!no array at "e", but there is one at "a.b.c"`, "f": "!repeated"} {
		check(t, path+"#"+fragment, key, want)
	}
	check(t, filepath.Join(filepath.Dir(path), "cut.json#a"), key, "!cut off")
}

// The inner arrays look like the outer one, and some are long enough to mislead a guess.
func TestALargeArrayGivesTheRowsOfItsLines(t *testing.T) {
	for _, inner := range []int{2, 3000} {
		var objects []any
		var lines strings.Builder
		for i := 0; lines.Len() < 5<<20; i++ {
			items := make([]any, i%3*inner)
			for n := range items {
				items[n] = map[string]any{"k": n}
			}
			objects = append(objects, map[string]any{"k": i, "text": fmt.Sprint(`},{"k":`, i, "\\"), "items": items})
			if err := json.NewEncoder(&lines).Encode(objects[i]); err != nil {
				t.Fatal(err)
			}
		}
		array, err := json.MarshalIndent(objects, "", strings.Repeat(" ", inner%3))
		want, failure := read(t, "-", ingest.Options{Stdin: strings.NewReader(lines.String())})
		if err != nil || failure != nil {
			t.Fatal(err, failure)
		}
		check(t, filepath.Join(write(t, "a.json", string(array)), "a.json"), key, want)
		if got, err := read(t, "-", ingest.Options{Stdin: bytes.NewReader(array)}); err != nil || got != want {
			t.Errorf("the array gives other rows from a pipe: %v", err)
		}
	}
}

func TestAJSONValuePastTheLimitIsRefused(t *testing.T) {
	long := `"` + strings.Repeat("x", 130<<20) + `"`
	dir := write(t, "a.json", `[{"k":`+long+`}]`, "b.json", `{"v":`+long+`,"rows":[]}`)
	check(t, filepath.Join(dir, "a.json"), key, "!limit of 64 MiB")
	check(t, filepath.Join(dir, "b.json#rows"), key, "!limit of 64 MiB")
}

// endless repeats a text, and fails once far more than a row's limit has been read.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	if e.read > 256<<20 {
		return 0, errors.New("it was read on and on")
	}
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestALimitEndsTheReadingOfAPipe(t *testing.T) {
	for start, repeated := range map[string]string{`[{"k":"`: "xx", `{"k":1,"rows":[`: `{"k":1},`} {
		pipe := io.MultiReader(strings.NewReader(start), &endless{text: strings.Repeat(repeated, 8<<10)})
		if _, err := read(t, "-", ingest.Options{Stdin: pipe}); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
			t.Errorf("%s: %v", start, err)
		}
	}
}
