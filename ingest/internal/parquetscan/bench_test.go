package parquetscan

import (
	"os"
	"testing"

	"github.com/keydiff/keydiff/internal/feed"
)

// BenchmarkFile reads the file that KEYDIFF_PARQUET names: all of its rows, and
// then one in fifty.
func BenchmarkFile(b *testing.B) {
	f, err := os.Open(os.Getenv("KEYDIFF_PARQUET"))
	if err != nil {
		b.Skip("KEYDIFF_PARQUET names no file")
	}
	defer f.Close()
	src, err := Open(f.Name(), f)
	if err != nil {
		b.Fatal(err)
	}
	run := func(name string, pass func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := pass(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(int64(b.N)*src.(*source).rows), "ns/row")
		})
	}
	run("scan", func() error { return feed.Walk(b.Context(), src, func(*feed.Block) error { return nil }) })
	run("fetch", func() error {
		var block feed.Block
		var spans []feed.Span
		for _, p := range src.(*source).pieces {
			for r := p.from; r < p.to; r += 50 {
				spans = append(spans, feed.Span{Start: p.first + int64(r), End: p.first + int64(r) + 1})
				if len(spans) == 15 || r+50 >= p.to {
					if err := p.Fetch(spans, &block); err != nil {
						return err
					}
					spans = spans[:0]
				}
			}
		}
		return nil
	})
}
