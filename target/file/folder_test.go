package file

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/pool"
)

// dying is a target whose run ends just after its file has appeared.
type dying struct{ *Target }

var errDied = errors.New("the process died")

func (d dying) Commit(ctx context.Context) error { return errors.Join(d.Target.Commit(ctx), errDied) }

func oneRow(t *testing.T) engine.Source {
	t.Helper()
	src, err := ingest.Open(t.Context(), "-", ingest.Options{Stdin: strings.NewReader("id,v\n1,a\n")})
	must(t, err)
	t.Cleanup(src.Release)
	return src
}

// syncTo syncs one row with the list in state, and returns the name of the new file.
func syncTo(t *testing.T, state, out string, dies bool) string {
	t.Helper()
	list, err := engine.Open(state, engine.Options{Key: []string{"id"}, Init: true})
	must(t, err)
	defer list.Close()
	target, err := New(out, Options{})
	must(t, err)
	defer target.Close()
	var to engine.Target = target
	if dies {
		to = dying{target}
	}
	if _, err := list.Sync(t.Context(), oneRow(t), to); !errors.Is(err, errDied) {
		must(t, err)
	}
	return filepath.Base(target.Path())
}

func TestAFolderNeverReusesANumber(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, night := range []struct {
		state, out string
		dies       bool
		want       string
		// loaded matches what the loader then removes.
		loaded string
	}{
		{"a", "out/", true, "changes-000001.csv", "out"},
		{"a", "out/", false, "changes-000002.csv", "out/changes-*"},
		{"b", "out/", false, "changes-000003.csv", "out/changes-*"},
		{"a", "out/", false, "changes-000004.csv", "out/*"},
		{"a", "other/", false, "changes-000001.csv", "other"},
		{"a", "one.csv", false, "one.csv", ""},
		{"a", "./out/", true, "changes-000005.csv", "out"},
		{"a", "out/", false, "changes-000006.csv", ""},
	} {
		if got := syncTo(t, night.state, night.out, night.dies); got != night.want {
			t.Fatalf("night %d wrote %s, want %s", i, got, night.want)
		}
		loaded, err := filepath.Glob(night.loaded)
		must(t, err)
		for _, path := range loaded {
			must(t, os.RemoveAll(path))
		}
	}
	syncTo(t, "a", "out/", false)
	wantEntries(t, "out", 3) // two files and one marker
}

func TestNumbersOutlastANewSnapshot(t *testing.T) {
	state, out := t.TempDir(), t.TempDir()+"/"
	syncTo(t, state, out, false)
	must(t, os.RemoveAll(out))
	list, err := engine.Open(state, engine.Options{Key: []string{"id"}, Overwrite: true})
	must(t, err)
	_, err = list.Snapshot(t.Context(), oneRow(t))
	must(t, errors.Join(err, list.Close()))
	if got := syncTo(t, state, out, false); got != "changes-000002.csv" {
		t.Errorf("got %s", got)
	}
}

func TestRunsAtTheSameTimeGetTheirOwnNumbers(t *testing.T) {
	dir := t.TempDir() + "/"
	targets := make([]*Target, 12)
	for i := range targets {
		target, err := stage(t, dir, Options{Format: []string{"csv", "jsonl", "tsv"}[i%3]}, sample())
		must(t, err)
		targets[i] = target
	}
	stems := make([]string, len(targets))
	must(t, pool.Run(t.Context(), len(targets), func(ctx context.Context, i int) error {
		if err := targets[i].Commit(ctx); err != nil {
			return err
		}
		stems[i], _, _ = strings.Cut(filepath.Base(targets[i].Path()), ".")
		return os.Remove(targets[i].Path())
	}))
	slices.Sort(stems)
	if len(slices.Compact(slices.Clone(stems))) != len(targets) {
		t.Errorf("got %q", stems)
	}
}

func TestOverwriteNeedsAFileToReplace(t *testing.T) {
	_, folderErr := New("out/", Options{Overwrite: true})
	_, streamErr := NewWriter(io.Discard, Options{Overwrite: true})
	if !errors.Is(folderErr, errNothingToReplace) || !errors.Is(streamErr, errNothingToReplace) {
		t.Errorf("got %v and %v", folderErr, streamErr)
	}
}

func TestAListIsPrivateInAFolderThatIsNot(t *testing.T) {
	state := t.TempDir()
	must(t, os.Chmod(state, 0o755))
	syncTo(t, state, t.TempDir()+"/", false)
	entries, err := os.ReadDir(state)
	must(t, err)
	wantEntries(t, state, 4) // the lock, the manifest, the base and the journal
	for _, entry := range entries {
		info, err := entry.Info()
		must(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s is %v", entry.Name(), info.Mode())
		}
	}
}
