package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

// TestProfilesShowTheEngine leaves out what a short run may not have: samples of
// CPU time, and waits for locks.
func TestProfilesShowTheEngine(t *testing.T) {
	dir := t.TempDir()
	runForJSON(t, &keyCounts{}, "generate", dir, "--rows", "5k", "--json")
	for mode, want := range map[string]string{"cpu": "nanoseconds", "mutex": "contentions", "mem": "keydiff/engine", "block": "keydiff/engine", "trace": "gather"} {
		cmd := exec.CommandContext(t.Context(), "keydiff", "diff", "old.csv", "new.csv", "-k", "id", "--exit-zero", "--profile", mode)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", mode, err, out)
		}
		paths, _ := filepath.Glob(filepath.Join(dir, mode+".*"))
		if len(paths) != 1 {
			t.Fatalf("%s wrote %v", mode, paths)
		}
		data, err := os.ReadFile(paths[0])
		if err != nil {
			t.Fatal(err)
		}
		text := string(data)
		if mode != "trace" {
			p, err := profile.ParseData(data)
			if err != nil {
				t.Fatalf("%s: %v", mode, err)
			}
			text = p.String()
			if mode == "mem" && p.Period == 0 {
				t.Error("the memory profile takes no samples")
			}
		}
		if !strings.Contains(text, want) {
			t.Errorf("the %s profile lacks %q", mode, want)
		}
	}
}
