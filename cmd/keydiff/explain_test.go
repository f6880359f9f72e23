package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCountsSurviveAKeyTooLargeToExplain(t *testing.T) {
	old := filepath.Join(t.TempDir(), "old.csv")
	if err := os.WriteFile(old, []byte("id,v\n1,a\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	dump := "id,v\n" + strings.Repeat("1,"+strings.Repeat("x", 1000)+"\n", 30_000)
	for flag, want := range map[string]string{"--json": `"cells_skipped":"the rows of key 1 `, "--quiet": "cells are not shown: "} {
		var out strings.Builder
		code := run(t.Context(), []string{"diff", old, "-", "-k", "id", "--memory", "64MB", flag}, strings.NewReader(dump), &out, &out)
		if code != exitDifferent || !strings.Contains(out.String(), want) {
			t.Errorf("%s: exit code %d\n%s", flag, code, &out)
		}
	}
}
