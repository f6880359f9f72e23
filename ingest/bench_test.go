package ingest_test

import (
	"path/filepath"
	"testing"

	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/bench/workload"
	"github.com/keydiff/keydiff/internal/feed"
)

// generated writes a dump, and returns its path and its number of rows.
func generated(b *testing.B, shapeName string, format workload.Format) (string, int64) {
	shape, err := workload.Named(shapeName)
	if err != nil {
		b.Fatal(err)
	}
	pair, err := workload.NewPair(shape, 200_000, 1)
	if err != nil {
		b.Fatal(err)
	}
	path := filepath.Join(b.TempDir(), "new."+string(format))
	if err := pair.WriteFile(b.Context(), path, workload.New, format); err != nil {
		b.Fatal(err)
	}
	return path, pair.Answer(workload.Question{}).Rows
}

// drain opens and scans path on one worker.
func drain(b *testing.B, path string, emit func(*feed.Block)) (release func()) {
	src, err := ingest.Open(b.Context(), path, ingest.Options{Workers: 1})
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(src.(feed.Sizer).Size())
	if err := feed.Read(b.Context(), src.(feed.Source), 1, func(int) feed.Consumer {
		return feed.Consumer{Add: func(_ int, block *feed.Block) error { emit(block); return nil }}
	}, func() { b.Fatal("the source was read twice") }); err != nil {
		b.Fatal(err)
	}
	return src.Release
}

func BenchmarkScan(b *testing.B) {
	for _, c := range [][2]string{
		{"flat", "csv"}, {"flat", "tsv"}, {"quoted", "csv"}, {"flat", "jsonl"}, {"flat", "csv.gz"}, {"flat", "csv.zst"},
	} {
		b.Run(c[0]+"."+c[1], func(b *testing.B) {
			path, want := generated(b, c[0], workload.Format(c[1]))
			for b.Loop() {
				rows := int64(0)
				drain(b, path, func(block *feed.Block) { rows += int64(block.Len()) })()
				if rows != want {
					b.Fatalf("%d rows, want %d", rows, want)
				}
			}
		})
	}
}

// BenchmarkFetch reads every 64th row again.
func BenchmarkFetch(b *testing.B) {
	path, _ := generated(b, "flat", workload.CSV)
	var origin feed.Origin
	var requests [][]feed.Span
	defer drain(b, path, func(block *feed.Block) {
		var spans []feed.Span
		for i := 0; i < block.Len(); i += 64 {
			spans = append(spans, feed.Span{Start: block.Base + int64(block.Marks[i]), End: block.Base + int64(block.Marks[i+1])})
		}
		origin, requests = block.Origin, append(requests, spans)
	})()
	var block feed.Block
	for b.Loop() {
		for _, spans := range requests {
			if err := origin.Fetch(spans, &block); err != nil || block.Len() != len(spans) {
				b.Fatalf("%d rows of %d, %v", block.Len(), len(spans), err)
			}
		}
	}
}
