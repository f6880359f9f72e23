package main

import (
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
