package ingest_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// columnMaker draws the cells of one type, in its form.
type columnMaker struct {
	typ  arrow.DataType
	draw func() string
}

func columnMakers(rng *rand.Rand) []columnMaker {
	p, w := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	number := func() int64 { return int64(rng.Uint64()) >> rng.IntN(64) }
	moment := func(kind value.Kind) func() string {
		return func() string { return string(value.AppendTime(nil, time.UnixMicro(number()>>8).UTC(), kind)) }
	}
	text := func() string {
		var s strings.Builder
		for range rng.IntN(4) {
			s.WriteString([]string{"a", "007", " ", ",", ";", "\t", `"`, "\n", "\r\n", `\`, "é", "😀", "NULL", "=1", "<b>", "_x0041_"}[rng.IntN(16)])
		}
		return s.String()
	}
	return []columnMaker{
		{arrow.BinaryTypes.String, text},
		{&arrow.DictionaryType{IndexType: p.Int16, ValueType: arrow.BinaryTypes.String}, text},
		{p.Int64, func() string { return fmt.Sprint(number()) }},
		{p.Uint16, func() string { return fmt.Sprint(rng.IntN(1 << 16)) }},
		{p.Float64, func() string {
			return string(value.AppendFloat(nil, []float64{float64(number()) / 100, math.Float64frombits(rng.Uint64()), math.Inf(-1)}[rng.IntN(3)], 64))
		}},
		{p.Float32, func() string { return string(value.AppendFloat(nil, rng.NormFloat64(), 32)) }},
		{&arrow.Decimal128Type{Precision: 30, Scale: 3}, func() string { return string(value.AppendScaled(nil, fmt.Append(nil, number()), 3)) }},
		{w.Boolean, func() string { return fmt.Sprint(rng.IntN(2) == 0) }},
		{w.Date32, moment(value.Date)},
		{&arrow.TimestampType{Unit: arrow.Microsecond}, moment(value.Timestamp)},
		{w.Timestamp_us, moment(value.TimestampTZ)},
		{w.Time64us, moment(value.Time)},
		{w.Duration_s, func() string { return string(value.Period{Seconds: number()}.Append(nil)) }},
		{arrow.BinaryTypes.Binary, func() string { return string(value.AppendBinary(nil, []byte(text()))) }},
		{arrow.StructOf(arrow.Field{Name: "z", Type: arrow.ListOf(p.Int64)}, arrow.Field{Name: "a", Type: arrow.BinaryTypes.String}), func() string {
			return fmt.Sprintf(`{"a":%s,"z":[%d,null]}`, value.AppendJSONString(nil, []byte(text())), number())
		}},
	}
}

func TestOneTableIsTheSameInEveryFormat(t *testing.T) {
	formats := []string{"batches", "csv", "tsv", "csv.gz", "jsonl", "jsonl.zst", "xlsx", "parquet", "arrow", "arrows"}
	for seed := range uint64(6) {
		rng := rand.New(rand.NewPCG(seed, 1))
		makers := columnMakers(rng)
		rng.Shuffle(len(makers), func(i, j int) { makers[i], makers[j] = makers[j], makers[i] })
		makers = makers[:1+rng.IntN(len(makers))]
		fields := []arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int32}}
		for i, m := range makers {
			fields = append(fields, arrow.Field{Name: fmt.Sprint("c", i), Type: m.typ, Nullable: true})
		}
		schema := arrow.NewSchema(fields, nil)
		cell := func(column int) []byte {
			if rng.IntN(6) == 0 {
				return nil
			}
			return append([]byte{}, makers[column-1].draw()...)
		}
		table := make([][][]byte, 1+rng.IntN(120))
		for r := range table {
			table[r] = [][]byte{fmt.Append(nil, rng.IntN(len(table)))}
			for column := range makers {
				table[r] = append(table[r], cell(column+1))
			}
		}
		original := writeEveryFormat(t, schema, table, formats)

		rng.Shuffle(len(table), func(i, j int) { table[i], table[j] = table[j], table[i] })
		shuffled := writeEveryFormat(t, schema, table, formats)

		edited, column := table[rng.IntN(len(table))], 1+rng.IntN(len(makers))
		for before := row.AppendCell(nil, edited[column]); slices.Equal(before, row.AppendCell(nil, edited[column])); {
			edited[column] = cell(column)
		}
		changed := writeEveryFormat(t, schema, table, formats)

		for _, a := range formats {
			for _, b := range []string{"parquet", formats[rng.IntN(len(formats))]} {
				if got := differingKeys(t, original(a), shuffled(b), 2); len(got) > 0 {
					t.Errorf("seed %d: %s and %s differ in %v", seed, a, b, got)
				}
				if got, want := differingKeys(t, original(b), changed(a), 2), "changed "+string(edited[0]); !slices.Equal(got, []string{want}) {
					t.Errorf("seed %d: from %s to %s, got %v; want %s", seed, b, a, got, want)
				}
			}
		}
	}
}

// writeEveryFormat returns a function that opens the table in a format.
func writeEveryFormat(t *testing.T, schema *arrow.Schema, table [][][]byte, formats []string) func(string) engine.Source {
	rows := make([]row.Row, len(table))
	for r, cells := range table {
		for _, cell := range cells {
			rows[r] = row.AppendCell(rows[r], cell)
		}
	}
	batch, err := columnar.Decode(schema, slices.Values(rows))
	if err != nil {
		t.Fatal(err)
	}
	stem := filepath.Join(t.TempDir(), "table.")
	for _, format := range formats[1:] {
		if err := writeChanges(t, stem+format, schema, rows); err != nil {
			t.Fatal(err)
		}
	}
	return func(format string) engine.Source {
		if format == formats[0] {
			return engine.FromBatches(schema, batch)
		}
		src, err := ingest.Open(t.Context(), stem+format, ingest.Options{Key: []string{"id"}})
		if err != nil {
			t.Fatal(err)
		}
		return src
	}
}

func differingKeys(t *testing.T, before, after engine.Source, shards int) (keys []string) {
	defer before.Release()
	defer after.Release()
	changes, err := engine.Diff(t.Context(), before, after, engine.Options{Key: []string{"id"}, Shards: shards})
	if err != nil {
		t.Fatal(err)
	}
	defer changes.Close()
	for batch, err := range changes.Batches(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range batch.Changes {
			keys = append(keys, fmt.Sprint(c.Op, " ", c.Key))
		}
	}
	return keys
}
