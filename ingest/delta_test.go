package ingest_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// deltaTables unpacks the tables that testdata/delta.py wrote with deltalake.
func deltaTables(t *testing.T) string {
	f, err := os.Open("testdata/delta.tar.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	plain, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	var files []string
	for r := tar.NewReader(plain); ; {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return write(t, files...)
		}
		content, failure := io.ReadAll(r)
		if err := errors.Join(err, failure); err != nil {
			t.Fatal(err)
		}
		if h.Typeflag == tar.TypeReg {
			files = append(files, h.Name, string(content))
		}
	}
}

func TestDeltaTablesAreReadAsTheirLogsSay(t *testing.T) {
	dir := deltaTables(t)
	for name, want := range map[string]string{
		"edited":  "k,v,n / 1,a,NULL / 3,b,NULL / 4,c,1.5",
		"emptied": "k,v",
		"checkpoint": "place,k,day,at,price / 007,3,NULL,2024-01-31 09:05:00Z,1.50 / NULL,2,2024-02-01,2024-01-31 09:05:00Z,1.50 / " +
			"a b/c%=é,4,2024-01-31,2024-01-31 09:05:00Z,1.50",
	} {
		got, err := read(t, filepath.Join(dir, name), none)
		lines := strings.Split(strings.ReplaceAll(got, `"`, ""), " / ")
		slices.Sort(lines[1:])
		if got = strings.Join(lines, " / "); err != nil || got != want {
			t.Errorf("%s: got %s, %v\nwant %s", name, got, err, want)
		}
	}
}

func TestTablesWithSupersededFilesAreRefusedByName(t *testing.T) {
	dir := deltaTables(t)
	check(t, filepath.Join(dir, "vectors"), none, "!deletion vectors")
	for _, path := range []string{"edited/*.parquet", "checkpoint/place=007", "e*", ""} {
		check(t, filepath.Join(dir, path), none, "!a Delta Lake table")
	}
	check(t, "testdata/delta.tar.gz#edited", none, "!a Delta Lake table")

	const first, second = "_delta_log/00000000000000000000.json", "_delta_log/00000000000000000002.json"
	start := func(protocol, configuration string) string {
		return `{"protocol":{` + protocol + `}}{"metaData":{"schemaString":"{\"fields\":[{\"name\":\"k\"}]}","configuration":{` + configuration + `}}}`
	}
	for want, files := range map[string][]string{
		"column mapping":        {first, start("", `"delta.columnMapping.mode":"name"`)},
		"deletion vectors":      {first, start("", "") + `{"add":{"path":"a","deletionVector":{}}}`},
		`the feature "unheard"`: {first, start(`"readerFeatures":["unheard"]`, "")},
		"outside its folder":    {first, start("", "") + `{"add":{"path":"../a"}}`},
		"no such file":          {first, start("", "") + `{"add":{"path":"a"}}`},
		"it is empty":           {first, start("", "") + `{"add":{"path":"a"}}`, "a", ""},
		"lacks version 1":       {first, start("", ""), second, "{}"},
		"the commit is damaged": {first, start("", "") + `{"add":`},
	} {
		check(t, write(t, files...), none, "!"+want)
	}
	for want, marker := range map[string]string{"Iceberg": "metadata/v1.metadata.json", "Hudi": ".hoodie/hoodie.properties"} {
		dir := write(t, marker, "{}", "data/x/a.csv", "k\n1\n")
		for _, path := range []string{"", "data/x", "**/*.csv"} {
			check(t, filepath.Join(dir, path), none, "!"+want)
		}
	}
}
