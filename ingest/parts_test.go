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
)

func TestParts(t *testing.T) {
	const rows = 600_000 // several segments
	big := "k,v\n" + strings.Repeat("p,1\n", rows)
	for _, c := range []struct {
		name, glob string
		files      []string
		want       string
	}{
		{
			"a folder", "",
			[]string{"a.csv", "k,v\np,1", "b.csv.gz", gzipped("V;K\n2;q\n"), "c.csv", "", "d/e.csv", "v,k\n3,r\n4,s\n", "_SUCCESS", "x", ".a.csv.crc", "x"},
			"k,v / p,1 / q,2 / r,3 / s,4",
		},
		{"a manifest", "", []string{"a.csv", "k\np\n", "manifest.csv", "k\nq\n", "manifest.json", `{"files":[]}`, "_SUCCESS", ""}, "k / p / q"},
		{"a manifest under a glob", "*.json", []string{"a.json", `{"k":"p"}`, "manifest.json", `{"files":[]}`}, "k / p"},
		{"a glob", "*.csv", []string{"a.csv", "k\np\n", "b.csv", "k\nq\n", "notes.txt", "x", "._a.csv", "x"}, "k / p / q"},
		{"a name like a glob", "a[1].csv", []string{"a[1].csv", "k\np\n", "a1.csv", "k\nq\n"}, "k / p"},
		{"partitions", "", []string{"day=a%2Fb/0.csv", "k\np\n", "day=__HIVE_DEFAULT_PARTITION__/0.csv.zst", zstded("k\nq\n")}, "k,day / q,NULL / p,a/b"},
		{"partitions under a glob", "*/*.csv", []string{"day=1/0.csv", "k\np\n"}, "k,day / p,1"},
		{"JSON Lines with other keys", "", []string{"a.jsonl", `{"k":1}`, "b.jsonl", `{"v":true,"k":2}`}, "k,v / 1,NULL / 2,true"},
		{"large parts", "", []string{"a.csv", big, "b.csv", "v,k" + big[3:]}, "k,v" + strings.Repeat(" / p,1", rows) + strings.Repeat(" / 1,p", rows)},
		{"other columns", "", []string{"a.csv", "k,v\n", "b.csv", "k,w\n"}, `!b.csv: its columns are "k", "w", but those of`},
		{"more columns", "", []string{"a.csv", "k,v\n", "b.csv", "k,v,w\n"}, "!the same columns"},
		{"a fault in a large part", "", []string{"a.csv", big, "b.csv", big + "q\n", "c.csv", "k,v\nq\n"}, "!b.csv line 600002: 1 cell"},
		{"a fault in a compressed part", "", []string{"a.csv", "k,v\n", "b.csv.gz", gzipped("k,v\nq\n")}, "!b.csv.gz line 2: 1 cell"},
		{"no match", "*.tsv", []string{"a.csv", "k\n"}, "!no files"},
		{"no parts", "", []string{"_SUCCESS", ""}, "!no files"},
	} {
		t.Run(c.name, func(t *testing.T) {
			check(t, filepath.Join(write(t, c.files...), c.glob), ingest.Options{Key: []string{"k"}}, c.want)
		})
	}
}

func TestFolderThatGainsAPartIsRefused(t *testing.T) {
	dir := write(t, "a.csv", "k\np\n")
	src, err := ingest.Open(t.Context(), dir, ingest.Options{})
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "b.csv"), []byte("k\nq\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	defer src.Release()
	if _, err := scantest.Rows(t, src.(feed.Source), 2); !errors.Is(err, engine.ErrSourceChanged) {
		t.Error(err)
	}
}
