package ingest_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/internal/ipcscan"
	"github.com/keydiff/keydiff/ingest/internal/parquetscan"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
	"github.com/keydiff/keydiff/target/file"
)

// eachColumnarFile runs a test on every public Parquet and Arrow file, with the
// count and digest of rows that an independent reader found in it.
func eachColumnarFile(t *testing.T, test func(t *testing.T, path, want string)) {
	root := os.Getenv("KEYDIFF_TESTDATA")
	if root == "" {
		t.Skip("KEYDIFF_TESTDATA is not set")
	}
	list, err := os.ReadFile("testdata/columnar_digests.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(list)) {
		name, want, _ := strings.Cut(strings.TrimSpace(line), " ")
		t.Run(filepath.Base(name), func(t *testing.T) { test(t, filepath.Join(root, name), want) })
	}
}

var errOtherRows = errors.New("the origin gave other rows")

// columnarRows reads a source, and checks that its origin gives the same rows.
func columnarRows(t *testing.T, src feed.Source) (rows []row.Row, err error) {
	err = feed.Walk(t.Context(), src, func(b *feed.Block) error {
		var spans []feed.Span
		var want row.Row
		for i := range b.Len() {
			rows = append(rows, slices.Clone(b.Row(i)))
			if b.Origin != nil && (i%7 == 1 || i%7 == 2 || i%64 == 63) {
				spans = append(spans, feed.Span{Start: b.Base + int64(b.Marks[i]), End: b.Base + int64(b.Marks[i+1])})
				want = append(want, b.Row(i)...)
			}
		}
		if spans == nil {
			return nil
		}
		var again feed.Block
		err := b.Origin.Fetch(spans, &again)
		if err == nil && (!bytes.Equal(again.Data, want) || again.Len() != len(spans)) {
			return errOtherRows
		}
		return err
	})
	return rows, err
}

func readColumnarFile(t *testing.T, path string) (*arrow.Schema, []row.Row, error) {
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	var src feed.Source
	if filepath.Ext(path) == ".parquet" {
		src, err = parquetscan.Open(path, f)
	} else {
		src, err = ipcscan.Open(path, f)
	}
	if err != nil {
		return nil, nil, err
	}
	rows, err := columnarRows(t, src)
	return src.Schema(), rows, err
}

func digestOfRows(rows []row.Row) string {
	return fmt.Sprintf("%d %.8x", len(rows), sha256.Sum256(slices.Concat(rows...)))
}

func TestPublicColumnarFilesHaveTheRightValues(t *testing.T) {
	eachColumnarFile(t, func(t *testing.T, path, want string) {
		schema, rows, err := readColumnarFile(t, path)
		if got := digestOfRows(rows); err != nil || got != want {
			t.Fatalf("got %s, %v; want %s; the first rows are %.300v", got, err, want, rows[:min(len(rows), 6)])
		}
		batch, err := columnar.Decode(schema, slices.Values(rows))
		if err != nil {
			t.Fatal(err)
		}
		if err := array.ValidateRecordFull(batch); err != nil {
			t.Error(err)
		}
		rows, err = columnarRows(t, columnar.FromBatches(schema, []arrow.RecordBatch{batch}).(feed.Source))
		if got := digestOfRows(rows); err != nil || got != want {
			t.Errorf("as a batch, got %s, %v; want %s", got, err, want)
		}
	})
}

// writeChanges writes rows, each as an added key, to a changes file.
func writeChanges(t *testing.T, path string, schema *arrow.Schema, rows []row.Row) error {
	target, err := file.New(path, file.Options{})
	if err != nil {
		return err
	}
	defer target.Close()
	layout := engine.Layout{Schema: schema, Key: []int{0}}
	if _, err := target.Open(t.Context(), layout); err != nil {
		return err
	}
	batch := &engine.Batch{Layout: layout}
	if len(rows) > 0 {
		batch.Changes = []engine.Change{{Op: engine.Added, Rows: rows}}
	}
	if _, err := target.Write(t.Context(), batch); err != nil {
		return err
	}
	return target.Commit(t.Context())
}

func TestChangesFilesKeepValuesAndKinds(t *testing.T) {
	eachColumnarFile(t, func(t *testing.T, path, want string) {
		if strings.HasSuffix(path, ".stream") || strings.Contains(path, "duplicate_fieldnames") {
			return
		}
		schema, rows, err := readColumnarFile(t, path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"changes.parquet", "changes.arrow", "changes.arrows"} {
			out := filepath.Join(t.TempDir(), name)
			if err := writeChanges(t, out, schema, rows); err != nil {
				t.Fatal(name, err)
			}
			written, got, err := readColumnarFile(t, out)
			for i := range got {
				_, got[i] = got[i].Cut()
			}
			if err != nil || digestOfRows(got) != want {
				t.Fatalf("%s: got %.300v, %v; want %.300v", name, got[:min(len(got), 3)], err, rows[:min(len(rows), 3)])
			}
			for i, f := range schema.Fields() {
				if g := written.Field(i + 1); g.Name != f.Name || value.KindOf(g) != value.KindOf(f) {
					t.Errorf("%s: %v became %v", name, f, g)
				}
			}
		}
	})
}
