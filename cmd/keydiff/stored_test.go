package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The first release wrote this list, with a journal, a key in doubt and every
// setting that it had, and printed the status beside it. Neither is ever edited.
func TestAListWithEverySettingOpensWhole(t *testing.T) {
	dir := filepath.Join("testdata", "every-setting")
	list := filepath.Join(dir, "list")
	var got, want any
	loadJSON(t, filepath.Join(dir, "status.json"), &want)
	runForJSON(t, &got, "status", "--state", list, "--json")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the status (-want +got):\n%s", diff)
	}
	var counts keyCounts
	runForJSON(t, &counts, "sync", filepath.Join(dir, "dump.csv"), "--state", list, "--dry-run", "--json")
	if counts != (keyCounts{Changed: 1, Unchanged: 61}) {
		t.Errorf("against its own dump, only the key in doubt should differ, but got %+v", counts)
	}
}

// The first release wrote this list from numbers and then from the dump beside it, and so
// filed the key 007 under 7. It must not now be both added and deleted.
func TestAnOldListDeliversAgainOnlyWhatIsNowToldApart(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "zeros"))); err != nil {
		t.Fatal(err)
	}
	for _, want := range []keyCounts{{Changed: 2, Unchanged: 2}, {Unchanged: 4}} {
		var got keyCounts
		runForJSON(t, &got, "sync", filepath.Join(dir, "dump.csv"), "--state", filepath.Join(dir, "list"), "--to", filepath.Join(dir, "out")+"/", "--json")
		if got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
