package ingest_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/ingest/internal/testing/scantest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/row"
)

var key, none = ingest.Options{Key: []string{"k"}}, ingest.Options{}

// write makes files in a new folder, from names and contents in turn.
func write(t testing.TB, files ...string) (dir string) {
	dir = t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(files[i+1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// read returns the column names and the rows, with " / " between them.
func read(t testing.TB, path string, o ingest.Options) (string, error) {
	t.Helper()
	src, err := ingest.Open(t.Context(), path, o)
	if err != nil {
		return "", err
	}
	defer src.Release()
	rows, err := scantest.Rows(t, src.(feed.Source), 3)
	lines := []string{row.Of(names.Of(src.Schema())...).String()}
	for _, r := range rows {
		lines = append(lines, row.Row(r).String())
	}
	return strings.Join(lines, " / "), err
}

// check wants the table or, after "!", an input error that holds the rest.
func check(t testing.TB, path string, o ingest.Options, want string) {
	t.Helper()
	got, err := read(t, path, o)
	if cause, fails := strings.CutPrefix(want, "!"); fails {
		if _, placed := errors.AsType[*engine.InputError](err); !placed || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %.300s, %v; want an input error with %q", got, err, cause)
		}
	} else if err != nil || got != want {
		t.Errorf("got %.300s, %v\nwant %.300s", got, err, want)
	}
}

type example struct {
	name, content string
	options       ingest.Options
	want          string
}

// checkAll reads each example from a file and from standard input.
func checkAll(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			check(t, filepath.Join(write(t, "dump", e.content), "dump"), e.options, e.want)
			e.options.Stdin = strings.NewReader(e.content)
			check(t, "-", e.options, e.want)
		})
	}
}

func TestBadOptionsAreRefusedBeforeReading(t *testing.T) {
	for cause, o := range map[string]ingest.Options{
		"the formats are csv": {Format: "dbf"},
		"one ASCII":           {Delimiter: "||"},
		"unknown encoding":    {Encoding: "klingon"},
	} {
		if _, err := ingest.Open(t.Context(), "missing.csv", o); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: %v", o, err)
		}
	}
	if _, err := ingest.Open(t.Context(), "missing.csv", ingest.Options{}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
}

func FuzzAnyBytesGiveRowsOrAnError(f *testing.F) {
	for i, seed := range []string{"Title\nk;v;\n1;\"a\";\n", "k\tv\n\\N\t\\t\n", "k  v\n-- ---\n 1 a\n\n1 row selected.\n", `{"k":[1]}`, "\xff\xfek\x00"} {
		f.Add(seed, uint8(i))
	}
	f.Fuzz(func(t *testing.T, content string, which uint8) {
		formats := []string{"", "pgcopy", "sqlplus", "jsonl", "", "mysql", "sqlcmd", "tsv"}
		o := ingest.Options{Format: formats[which%8], NoHeader: which&8 != 0, Stdin: strings.NewReader(content)}
		if which&16 == 0 {
			o.Key = []string{"k"}
		}
		src, err := ingest.Open(t.Context(), "-", o)
		if err != nil {
			return
		}
		defer src.Release()
		rows, _ := scantest.Rows(t, src.(feed.Source), 1)
		for _, r := range rows {
			if row.Row(r).Width() != src.Schema().NumFields() {
				t.Fatalf("%q has not %d cells", r, src.Schema().NumFields())
			}
		}
	})
}
