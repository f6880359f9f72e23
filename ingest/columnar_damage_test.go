package ingest_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/internal/ipcscan"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func readColumnarBytes(t *testing.T, path string, content []byte) ([]row.Row, error) {
	_ = os.Remove(path) // some file systems flush a file that is rewritten
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	_, rows, err := readColumnarFile(t, path)
	return rows, err
}

func smallColumnarFile(t *testing.T, name string) (path string, content []byte) {
	path = filepath.Join(t.TempDir(), name)
	schema := arrow.NewSchema([]arrow.Field{value.Field("k", value.Text)}, nil)
	if err := writeChanges(t, path, schema, []row.Row{row.Of("first"), row.Of("second")}); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, content
}

func TestAColumnarFileCutAnywhereIsAnError(t *testing.T) {
	for _, name := range []string{"a.parquet", "a.arrow", "a.arrows"} {
		path, content := smallColumnarFile(t, name)
		for size := range content {
			if _, err := readColumnarBytes(t, path, content[:size]); err == nil || !strings.Contains(err.Error(), "cut off") {
				t.Fatalf("%s cut to %d bytes: %v", name, size, err)
			}
		}
		for size := 0; name == "a.arrows" && size <= len(content); size++ {
			src, err := ipcscan.Open("pipe", bytes.NewReader(content[:size]))
			if err == nil {
				_, err = columnarRows(t, src)
			}
			if (err == nil) != (size == len(content)) {
				t.Fatalf("%d of the %d bytes of %s through a pipe: %v", size, len(content), name, err)
			}
		}
	}
}

func TestColumnarFaultsAreNamed(t *testing.T) {
	// In a column's footer entry, the codec follows its name.
	const snappy, lzo = "\x01k\x15\x02", "\x01k\x15\x06"
	for _, c := range [][4]string{
		{"a.parquet", snappy, lzo, `column "k" is compressed with LZO`},
		{"a.parquet", "second", "secund", "checksum"},
		{"a.arrow", "second", "sec\xffnd", `a.arrow row 2: column "k": its text is not UTF-8`},
		{"a.arrows", "firstsecond", "firséecond", `a.arrows row 1: column "k": its text is not UTF-8`},
	} {
		path, content := smallColumnarFile(t, c[0])
		if _, err := readColumnarBytes(t, path, bytes.ReplaceAll(content, []byte(c[1]), []byte(c[2]))); err == nil || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("got %v; want %s", err, c[3])
		}
	}
	path, content := smallColumnarFile(t, "a.arrows")
	if _, err := readColumnarBytes(t, path, slices.Concat(content, content)); err == nil {
		t.Error("the second of two streams was dropped")
	}
}

// Most of these files have no checksums, so damage may only change a value.
func TestDamagedColumnarFilesGiveErrorsOrWellFormedRows(t *testing.T) {
	scratch := t.TempDir()
	eachColumnarFile(t, func(t *testing.T, path, _ string) {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		rng := rand.New(rand.NewPCG(1, uint64(len(content))))
		for range 30 {
			damaged, at := slices.Clone(content), rng.IntN(len(content))
			damaged[at] = []byte{0, 0xFF, 0x7F, damaged[at] + 1, byte(rng.Uint32())}[rng.IntN(5)]
			rows, err := readColumnarBytes(t, filepath.Join(scratch, filepath.Base(path)), damaged)
			if placed := (*engine.InputError)(nil); err != nil && !errors.As(err, &placed) && !errors.Is(err, errOtherRows) {
				t.Fatalf("byte %d: %v has no place", at, err)
			}
			for _, r := range rows {
				if r.Width() != rows[0].Width() || slices.ContainsFunc(r.Cells(nil), func(c []byte) bool { return !row.Valid(c) }) {
					t.Fatalf("byte %d gives the row %q", at, []byte(r))
				}
			}
		}
	})
}
