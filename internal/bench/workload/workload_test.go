package workload_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/keydiff/keydiff/internal/bench/workload"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pairOf(name string, rows int64) *workload.Pair {
	return must(workload.NewPair(must(workload.Named(name)), rows, 1))
}

func written(p *workload.Pair, side workload.Side, format workload.Format) []byte {
	var b bytes.Buffer
	if err := p.Write(context.Background(), &b, side, format); err != nil {
		panic(err)
	}
	return b.Bytes()
}

func TestBytesDependOnlyOnTheSeed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	p := pairOf("fanout", 20_000)
	alone := written(p, workload.New, workload.CSV)
	runtime.GOMAXPROCS(3)
	if !bytes.Equal(alone, written(p, workload.New, workload.CSV)) {
		t.Error("three workers wrote other bytes than one")
	}
	if bytes.Equal(alone, written(must(workload.NewPair(p.Shape, 20_000, 2)), workload.New, workload.CSV)) {
		t.Error("another seed gave the same bytes")
	}
}

func TestMainShapesAreAsDescribed(t *testing.T) {
	const rows = 1_000_000
	for name, perKey := range map[string]float64{"flat": 1, "fanout": 44, "quoted": 1} {
		c := pairOf(name, rows).Answer(workload.Question{}).Counts
		keys := float64(c.Keys())
		small := pairOf(name, 5000)
		for what, ratio := range map[string]float64{
			"rows":       float64(c.Rows) / rows,
			"rows a key": float64(c.Rows) / keys / perKey,
			"changed":    float64(c.Changed) / keys / 0.01,
			"added":      float64(c.Added) / keys / 0.005,
			"deleted":    float64(c.Deleted) / keys / 0.005,
			"columns":    float64(len(small.Columns(workload.New))) / 21,
		} {
			if ratio < 0.97 || ratio > 1.03 {
				t.Errorf("%s: %s is %.2f times what it should be", name, what, ratio)
			}
		}
	}
	if size := len(written(pairOf("flat", 5000), workload.New, workload.CSV)) / 5000; size < 180 || size > 200 {
		t.Errorf("a row of flat takes %d bytes, not about 190", size)
	}
}

func TestFormatsHoldTheSameCells(t *testing.T) {
	for _, name := range []string{"flat", "quoted", "null-words"} {
		p := pairOf(name, 2000)
		plain := written(p, workload.New, workload.CSV)
		want := readRows(bytes.NewReader(plain), ',')
		packed := func(f workload.Format) io.Reader { return bytes.NewReader(written(p, workload.New, f)) }
		unzstd := must(zstd.NewReader(packed("csv.zst")))
		for format, got := range map[string][]record{
			"tsv":   readRows(packed("tsv"), '\t'),
			"ssv":   readRows(packed("ssv"), ';'),
			"psv":   readRows(packed("psv"), '|'),
			"gz":    readRows(must(gzip.NewReader(packed("csv.gz"))), ','),
			"zst":   readRows(unzstd, ','),
			"jsonl": readObjects(t, written(p, workload.New, "jsonl")),
		} {
			if !slices.EqualFunc(want, got, maps.Equal) {
				t.Errorf("%s as %s has other cells than as CSV", name, format)
			}
		}
		unzstd.Close()
	}
}

type record = map[string]string

func readRows(r io.Reader, delimiter rune) []record {
	in := csv.NewReader(r)
	in.Comma = delimiter
	lines := must(in.ReadAll())
	var rows []record
	for _, cells := range lines[1:] {
		r := record{}
		for i, name := range lines[0] {
			r[name] = cells[i]
		}
		rows = append(rows, r)
	}
	return rows
}

func readObjects(t *testing.T, text []byte) (rows []record) {
	for line := range bytes.Lines(text) {
		in := json.NewDecoder(bytes.NewReader(line))
		in.UseNumber()
		var object map[string]any
		if err := in.Decode(&object); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		r := record{}
		for name, value := range object {
			r[name] = ""
			if value != nil {
				r[name] = fmt.Sprint(value)
			}
		}
		rows = append(rows, r)
	}
	return rows
}

func TestRefusals(t *testing.T) {
	for _, format := range []workload.Format{"", "parquet", "csv.bz2", "csv.gz.zst", "csv.zst.gz", "gz"} {
		if format.Check() == nil {
			t.Errorf("format %q was taken", format)
		}
	}
	if _, err := workload.Named("round"); err == nil || !strings.Contains(err.Error(), "fanout") {
		t.Errorf("an unknown shape gave %v, which does not list the shapes", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := pairOf("flat", 1e9).Write(ctx, io.Discard, workload.Old, workload.CSV); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled write gave %v", err)
	}
}

func TestRowsAsAFlag(t *testing.T) {
	got := map[string]workload.Rows{}
	for _, text := range []string{"1", "5,000", "10k", "1.5M", "6m", "1e6", "0", "-3", "", "k", "6MB", "NaN", "1e30"} {
		var r workload.Rows
		if r.Set(text) == nil {
			got[text] = r
		}
	}
	want := map[string]workload.Rows{"1": 1, "5,000": 5000, "10k": 1e4, "1.5M": 1.5e6, "6m": 6e6, "1e6": 1e6}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
