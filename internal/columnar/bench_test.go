package columnar_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

func BenchmarkEncode(b *testing.B) {
	const rows, width = 1 << 16, 8
	rng := rand.New(rand.NewPCG(1, 2))
	number := func() string { return fmt.Sprint(rng.IntN(1 + rng.IntN(1e7))) }
	price := func() string { return fmt.Sprintf("%d.%02d", rng.IntN(3000), rng.IntN(100)) }
	word := func() string { return "abcdefghijklmnopqrstuvwxyz"[rng.IntN(26):] }
	date := func() string { return fmt.Sprintf("20%02d-%02d-%02d", rng.IntN(40), 1+rng.IntN(12), 1+rng.IntN(28)) }
	for _, c := range []struct {
		name string
		typ  arrow.DataType
		draw func() string
	}{
		{"int", arrow.PrimitiveTypes.Int64, number},
		{"price", arrow.PrimitiveTypes.Float64, price},
		{"float", arrow.PrimitiveTypes.Float64, func() string { return fmt.Sprint(rng.Float64()) }},
		{"float32", arrow.PrimitiveTypes.Float32, price},
		{"decimal", &arrow.Decimal128Type{Precision: 20, Scale: 2}, price},
		{"bool", arrow.FixedWidthTypes.Boolean, func() string { return fmt.Sprint(rng.IntN(2)) }},
		{"date", arrow.FixedWidthTypes.Date32, date},
		{"timestamp", arrow.FixedWidthTypes.Timestamp_us, func() string { return date() + " 10:11:12" }},
		{"string", arrow.BinaryTypes.String, word},
		{"view", arrow.BinaryTypes.StringView, word},
		{"binary", arrow.BinaryTypes.Binary, word},
		{"dictionary", &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}, word},
		{"list", arrow.ListOf(arrow.PrimitiveTypes.Int64), func() string { return "[" + number() + "," + number() + "]" }},
	} {
		b.Run(c.name, func(b *testing.B) {
			table := make([]row.Row, rows)
			for i := range rows * width {
				table[i/width] = row.Append(table[i/width], c.draw())
			}
			schema := arrow.NewSchema(slices.Repeat([]arrow.Field{{Type: c.typ}}, width), nil)
			batch, err := columnar.Decode(schema, slices.Values(table))
			if err != nil {
				b.Fatal(err)
			}
			src := columnar.FromBatches(schema, []arrow.RecordBatch{batch}).(feed.Source)
			for b.Loop() {
				if err := feed.Walk(b.Context(), src, func(*feed.Block) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows*width), "ns/cell")
		})
	}
}
