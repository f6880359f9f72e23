//go:build unix

package state_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/keydiff/keydiff/internal/state"
)

func TestAWriterMakesOnlyTheListsFilesPrivate(t *testing.T) {
	for name, want := range map[string]map[string]fs.FileMode{
		"a list":                     {"manifest.json": 0o600, "manifest.json.new": 0o600, "base-000001.kd": 0o600, "journal-000001.kd": 0o600, "lock": 0o600, "notes.txt": 0o644},
		"another program's manifest": {"manifest.json": 0o644},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file := range want {
				path := filepath.Join(dir, file)
				if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Chmod(path, 0o644)); err != nil {
					t.Fatal(err)
				}
			}
			folder, err := state.At(dir)
			if err != nil {
				t.Fatal(err)
			}
			if err := errors.Join(folder.Lock(), folder.Close()); err != nil {
				t.Fatal(err)
			}
			for file, mode := range want {
				info, err := os.Stat(filepath.Join(dir, file))
				if err != nil {
					t.Fatal(err)
				}
				if info.Mode() != mode {
					t.Errorf("%s has the mode %v, want %v", file, info.Mode(), mode)
				}
			}
		})
	}
}
