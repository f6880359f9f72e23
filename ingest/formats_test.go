package ingest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/parquet-go"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
)

type record struct {
	ID    int64    `json:"id" parquet:"id"`
	Name  *string  `json:"name,omitempty" parquet:"name"`
	Price *float64 `json:"price" parquet:"price"`
	Sold  bool     `json:"sold" parquet:"sold"`
	Day   string   `json:"day" parquet:"day"`
}

func randomTable(r *rand.Rand) []record {
	pieces := []string{"a", "Z", " ", ",", ";", "\t", "\n", `"`, `\`, `\N`, "é", "😀", "007", "NULL", "<&>", "="}
	table := make([]record, 20+r.IntN(40))
	for i := range table {
		name := ""
		for range r.IntN(5) {
			name += pieces[r.IntN(len(pieces))]
		}
		table[i] = record{int64(r.IntN(20)), &name, new(float64(r.IntN(1e6)-5e5) / 100), r.IntN(2) == 0, time.Unix(r.Int64N(2e9), 0).UTC().Format(time.DateOnly)}
		if r.IntN(4) == 0 && i > 0 {
			table[i].Name, table[i].Price = nil, nil
		}
	}
	return table
}

// grid returns the header and the rows, with nil for NULL.
func grid(table []record) [][]any {
	rows := [][]any{{"id", "name", "price", "sold", "day"}}
	for _, r := range table {
		cells := []any{r.ID, nil, nil, r.Sold, r.Day}
		if r.Name != nil {
			cells[1], cells[2] = *r.Name, *r.Price
		}
		rows = append(rows, cells)
	}
	return rows
}

func delimited(table []record, delimiter, null string, escape func(string) string) (text string) {
	for _, cells := range grid(table) {
		var line []string
		for _, cell := range cells {
			switch cell := cell.(type) {
			case nil:
				line = append(line, null)
			case string:
				line = append(line, escape(cell))
			default:
				line = append(line, fmt.Sprint(cell))
			}
		}
		text += strings.Join(line, delimiter) + "\n"
	}
	return text
}

// export is a table in one format.
type export struct {
	path, format string
}

func exports(t *testing.T, table []record) (list []export) {
	quote := func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }
	csv := delimited(table, ",", "", quote)
	var lines, columns, stream bytes.Buffer
	err := parquet.Write(&columns, table)
	for _, r := range table {
		err = errors.Join(err, json.NewEncoder(&lines).Encode(r))
	}
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "day", Type: arrow.FixedWidthTypes.Date32}, {Name: "id", Type: arrow.PrimitiveTypes.Int32},
		{Name: "name", Type: arrow.BinaryTypes.String, Nullable: true}, {Name: "sold", Type: arrow.FixedWidthTypes.Boolean},
		{Name: "price", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	}, nil)
	all, marshalErr := json.Marshal(table)
	batch, _, batchErr := array.RecordFromJSON(memory.DefaultAllocator, schema, bytes.NewReader(all))
	if err := errors.Join(err, marshalErr, batchErr); err != nil {
		t.Fatal(err)
	}
	w := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	if err := errors.Join(w.Write(batch), w.Close()); err != nil {
		t.Fatal(err)
	}
	dir := write(t,
		"t.csv", csv, "t.tsv", delimited(table, "\t", "", quote), "t.csv.gz", gzipped(csv),
		"t.pgcopy", delimited(table, "\t", `\N`, strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`).Replace),
		"t.mysql", delimited(table, "\t", `\N`, strings.NewReplacer(`\`, `\\`, "\t", "\\\t", "\n", "\\\n").Replace),
		"t.jsonl", lines.String(), "t.jsonl.zst", zstded(lines.String()), "t.xlsx", workbook(t, grid(table)),
		"t.parquet", columns.String(), "t.parquet.gz", gzipped(columns.String()), "t.arrow", stream.String(), "t.arrow.zst", zstded(stream.String()),
		"parts/0.csv", delimited(table[:7], ";", "", quote), "parts/1.csv.zst", zstded(delimited(table[7:], "|", "", quote)))
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range paths {
		e := export{path: path}
		if ext := filepath.Ext(path); ext == ".pgcopy" || ext == ".mysql" {
			e.format = ext[1:]
		}
		list = append(list, e)
	}
	return list
}

// differences returns each key that differs, after its operation.
func differences(t *testing.T, before, after export) []string {
	var sides []engine.Source
	for _, e := range []export{before, after} {
		src, err := ingest.Open(t.Context(), e.path, ingest.Options{Format: e.format})
		if err != nil {
			t.Fatal(err)
		}
		sides = append(sides, src)
	}
	t.Logf("%s against %s", before.path, after.path)
	return differingKeys(t, sides[0], sides[1], 4)
}

func TestOneTableIsEqualInEveryFormatUntilACellChanges(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 4 {
		table := randomTable(r)
		edited := slices.Clone(table)
		edited[0].Name = new(*table[0].Name + " ")
		same, other := exports(t, table), exports(t, edited)
		for _, a := range same {
			for _, i := range r.Perm(len(same))[:4] {
				b := same[i]
				if got := differences(t, a, b); len(got) > 0 {
					t.Errorf("%s against %s: %q", filepath.Base(a.path), filepath.Base(b.path), got)
				}
				if got := differences(t, a, other[i]); !slices.Equal(got, []string{fmt.Sprint("changed ", table[0].ID)}) {
					t.Errorf("%s against an edited %s: %q", filepath.Base(a.path), filepath.Base(b.path), got)
				}
			}
		}
	}
}
