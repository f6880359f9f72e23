package ingest_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/ingest/internal/testing/scantest"
	"github.com/keydiff/keydiff/internal/feed"
)

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

func zstded(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) }

func TestCompressed(t *testing.T) {
	const rows = 300_000 // several chunks
	big, want := "k,v\n"+strings.Repeat("p,\"a\nb\"\n", rows), "k,v"+strings.Repeat(` / p,"a\nb"`, rows)
	flipped := func(s string, fromEnd int) string {
		b := []byte(s)
		b[len(b)-fromEnd] ^= 1
		return string(b)
	}
	checkAll(t, []example{
		{"gzip", gzipped(big), none, want},
		{"zstd", zstded(big), none, want},
		{"gzip members", gzipped("\uFEFFk,v\np") + gzipped(",1\n"), none, "k,v / p,1"},
		{"zstd frames", "\x50\x2a\x4d\x18\x01\x00\x00\x00x" + zstded("k,v\np") + zstded(",1\n"), none, "k,v / p,1"},
		{"JSON Lines", gzipped(`{"k":1}`), none, "k / 1"},
		{"a gzip checksum", flipped(gzipped(big), 6), none, "!damaged"},
		{"a zstd checksum", flipped(zstded(big), 1), none, "!damaged"},
		{"gzip cut late", strings.TrimSuffix(gzipped(big), "\x00"), none, "!cut off"},
	})
}

func TestEveryCutOfACompressedFileIsAFault(t *testing.T) {
	for _, text := range []string{"k,v\np,1\nq,2\n", `{"k":1}` + "\n" + `{"k":2}` + "\n"} {
		for name, whole := range map[string]string{"dump.gz": gzipped(text), "dump.zst": zstded(text)} {
			for n := 1; n < len(whole); n++ {
				check(t, filepath.Join(write(t, name, whole[:n]), name), ingest.Options{}, "!cut off")
			}
		}
	}
}

func TestFileThatChangesAfterOpenIsRefused(t *testing.T) {
	text := "k,v\n" + strings.Repeat("p,1\n", 1<<20)
	for name, content := range map[string]string{"a.csv": text, "a.jsonl": `{"k":1}`, "a.csv.gz": gzipped(text)} {
		path := filepath.Join(write(t, name, content), name)
		src, err := ingest.Open(t.Context(), path, ingest.Options{})
		if err := errors.Join(err, os.WriteFile(path, []byte(content+content), 0o600)); err != nil {
			t.Fatal(err)
		}
		if _, err := scantest.Rows(t, src.(feed.Source), 2); !errors.Is(err, engine.ErrSourceChanged) {
			t.Errorf("%s: %v", name, err)
		}
		src.Release()
	}
}

func TestWaitingForAPipeCanBeCancelled(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = io.WriteString(w, "k,v\n")
		cancel()
	}()
	if _, err := ingest.Open(ctx, "-", ingest.Options{Stdin: r}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
