package file

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/engine"
)

func TestFileAppearsOnlyOnCommit(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "c.csv")
	target, err := stage(t, path, Options{}, sample())
	must(t, err)
	if _, err := os.Stat(path); err == nil {
		t.Fatal("the file is there before its commit")
	}
	must(t, target.Close())
	if target.Commit(t.Context()) == nil {
		t.Fatal("discarded changes were committed")
	}
	wantEntries(t, dir, 0)

	wantText(t, written(t, path, Options{}, &engine.Batch{Layout: textLayout("id")}), "_op,id\n")
	wantEntries(t, dir, 1)
}

func TestFileIsReplacedOnlyOnRequest(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "c.csv")
	early, err := stage(t, path, Options{}, sample())
	must(t, err)
	must(t, os.WriteFile(path, []byte("unloaded"), 0o600))
	_, late := stage(t, path, Options{}, sample())
	for _, err := range []error{early.Commit(t.Context()), late} {
		if !errors.As(err, new(*engine.GuardError)) || !strings.Contains(err.Error(), "--overwrite") {
			t.Errorf("got %v, want a refusal", err)
		}
	}
	wantText(t, path, "unloaded")

	wantText(t, written(t, path, Options{Overwrite: true}, sample()), sampleCSV)
	wantEntries(t, dir, 1)
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("a private file became %v (%v)", info, err)
	}
}

func TestDraftsWithAHiddenName(t *testing.T) {
	dir := t.TempDir()
	var saved, dropped draft
	must(t, errors.Join(saved.openHidden(dir), dropped.openHidden(dir)))
	_, err := io.WriteString(&saved, "whole")
	must(t, errors.Join(err, saved.saveAs(filepath.Join(dir, "c.csv"), false), saved.discard(), dropped.discard()))
	wantText(t, filepath.Join(dir, "c.csv"), "whole")
	wantEntries(t, dir, 1)
}

func TestFolderNumbersItsFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "out") + "/"
	contents := func() engine.Contents {
		target, err := New(dir, Options{})
		must(t, err)
		info, err := target.Open(t.Context(), sample().Layout)
		must(t, err)
		return info.Contents
	}
	if got := contents(); got != engine.Untracked {
		t.Errorf("a missing folder is %v", got)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("Open created the folder")
	}
	first := written(t, dir, Options{}, sample())
	wantText(t, dir+"changes-000001.csv", sampleCSV)
	must(t, os.Rename(first, dir+"changes-000041.csv.loaded"))
	if got := filepath.Base(written(t, dir, Options{Format: "jsonl.gz"}, sample())); got != "changes-000042.jsonl.gz" {
		t.Errorf("the next file is %s", got)
	}
	if got := contents(); got != engine.Occupied {
		t.Errorf("a folder of changes is %v", got)
	}
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	for want, c := range map[string]struct{ path, column string }{
		`column named " _OP"`:       {filepath.Join(dir, "c.csv"), " _OP"},
		"its folder does not exist": {filepath.Join(dir, "no", "c.csv"), "a"},
		"end its name with /":       {dir, "a"},
	} {
		_, err := stage(t, c.path, Options{Format: "csv", Overwrite: true}, &engine.Batch{Layout: textLayout(c.column, "id")})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestStreamReportsAFailedWrite(t *testing.T) {
	r, w := io.Pipe()
	full := errors.New("no space")
	r.CloseWithError(full)
	target, err := NewWriter(w, Options{})
	must(t, err)
	_, err = target.Open(t.Context(), sample().Layout)
	must(t, err)
	_, err = target.Write(t.Context(), sample())
	err = errors.Join(err, target.Commit(t.Context()))
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}
