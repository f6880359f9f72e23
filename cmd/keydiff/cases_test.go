package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type keyCounts struct{ Added, Changed, Deleted, Unchanged int64 }

// knownAnswer is a comparison and its right result.
type knownAnswer struct {
	Name, Old, New string
	Args           []string
	Want           keyCounts
	ErrorMentions  []string `json:"error_mentions"`
}

func TestHardCases(t *testing.T) {
	var cases []knownAnswer
	loadJSON(t, filepath.Join("testdata", "cases.json"), &cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			dir := t.TempDir()
			for name, text := range map[string]string{"old.csv": c.Old, "new.csv": c.New} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			c.check(t, dir)
		})
	}
}

func TestPublicPairs(t *testing.T) {
	data := os.Getenv("KEYDIFF_TESTDATA")
	if data == "" {
		t.Skip("KEYDIFF_TESTDATA is not set")
	}
	for _, pair := range []string{"currency-codes", "journal-abbreviations", "municipios", "sp500"} {
		t.Run(pair, func(t *testing.T) {
			var c knownAnswer
			dir := filepath.Join(data, "pairs", pair)
			loadJSON(t, filepath.Join(dir, "expected.json"), &c)
			c.check(t, dir)
		})
	}
}

// check compares old.csv and new.csv in dir, directly and through a hash list.
func (c knownAnswer) check(t *testing.T, dir string) {
	old, now := filepath.Join(dir, "old.csv"), filepath.Join(dir, "new.csv")
	diff := append([]string{"diff", old, now, "--json", "--exit-zero"}, c.Args...)
	if c.ErrorMentions != nil {
		code, _, stderr := runInProcess(t, diff...)
		for _, want := range c.ErrorMentions {
			if code != exitError || !strings.Contains(stderr, want) {
				t.Errorf("exit code %d and %q, want an error that mentions %q", code, stderr, want)
			}
		}
		return
	}
	var got struct {
		keyCounts
		ColumnsAdded   []string `json:"columns_added"`
		ColumnsRemoved []string `json:"columns_removed"`
	}
	if runForJSON(t, &got, diff...); got.keyCounts != c.Want {
		t.Errorf("diff found %+v, want %+v", got.keyCounts, c.Want)
	}

	state := filepath.Join(t.TempDir(), "state")
	runForJSON(t, &keyCounts{}, append([]string{"snapshot", old, "--state", state, "--json"}, c.Args...)...)
	sync := append([]string{"sync", now, "--state", state, "--to", t.TempDir() + "/", "--json", "--max-deletes", "100%"}, c.Args...)
	if len(got.ColumnsAdded)+len(got.ColumnsRemoved) > 0 {
		if code, _, stderr := runInProcess(t, sync...); code != exitRefused {
			t.Errorf("sync with other columns gave exit code %d and %q, want a refusal", code, stderr)
		}
		return
	}
	for _, want := range []keyCounts{c.Want, {Unchanged: c.Want.Added + c.Want.Changed + c.Want.Unchanged}} {
		if runForJSON(t, &got, sync...); got.keyCounts != want {
			t.Errorf("sync found %+v, want %+v", got.keyCounts, want)
		}
	}
}

func runInProcess(t *testing.T, args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	code = run(t.Context(), args, strings.NewReader(""), &out, &errs)
	return code, out.String(), errs.String()
}

func runForJSON(t *testing.T, result any, args ...string) {
	t.Helper()
	code, stdout, stderr := runInProcess(t, args...)
	if err := json.Unmarshal([]byte(stdout), result); code != exitDone || err != nil {
		t.Fatalf("keydiff %q: exit code %d, %v\n%s", args, code, err, stderr)
	}
}

func loadJSON(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}
