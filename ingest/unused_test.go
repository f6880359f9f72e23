package ingest_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/row"
	"github.com/keydiff/keydiff/target/file"
)

// oneRow returns the path of a small dump in a format.
func oneRow(t *testing.T, format string) string {
	t.Helper()
	target, err := file.New(filepath.Join(t.TempDir(), "dump."+format), file.Options{})
	if err != nil {
		t.Fatal(err)
	}
	layout := engine.Layout{Schema: arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.BinaryTypes.String}}, nil), Key: []int{0}}
	_, openErr := target.Open(t.Context(), layout)
	_, writeErr := target.Write(t.Context(), &engine.Batch{Layout: layout, Changes: []engine.Change{{Op: engine.Added, Rows: []row.Row{row.Of("1")}}}})
	if err := errors.Join(openErr, writeErr, target.Commit(t.Context())); err != nil {
		t.Fatal(err)
	}
	return target.Path()
}

func TestOptionsWithNoEffectAreRefused(t *testing.T) {
	for flag, c := range map[string]struct {
		options ingest.Options
		usedBy  string
	}{
		"--format":    {ingest.Options{Format: "parquet"}, "parquet"},
		"--delimiter": {ingest.Options{Delimiter: ","}, "csv"},
		"--encoding":  {ingest.Options{Encoding: "utf-8"}, "csv jsonl"},
		"--no-header": {ingest.Options{NoHeader: true}, "csv xlsx"},
		"--sheet":     {ingest.Options{Sheet: "changes"}, "xlsx"},
	} {
		formats := []string{"parquet", "arrow", "xlsx", "csv", "jsonl"}
		if flag == "--format" {
			formats = formats[:3] // text would be read as Parquet
		}
		var sources []engine.Source
		shared := c.options
		shared.Shared = true
		for _, format := range formats {
			path := oneRow(t, format)
			alone, err := ingest.Open(t.Context(), path, c.options)
			if err == nil {
				alone.Release()
			}
			if used := strings.Contains(c.usedBy, format); used != (err == nil) || !used && !strings.Contains(err.Error(), flag+" has no effect") {
				t.Errorf("%s with %s: %v", flag, format, err)
			}
			src, err := ingest.Open(t.Context(), path, shared)
			if err != nil {
				t.Fatalf("%s shared with %s: %v", flag, format, err)
			}
			defer src.Release()
			sources = append(sources, src)
		}
		if all, arrowOnly := shared.CheckUsed(sources...), shared.CheckUsed(sources[1], nil); all != nil || arrowOnly == nil {
			t.Errorf("%s: got %v for all the sources, and %v for Arrow", flag, all, arrowOnly)
		}
	}
}
