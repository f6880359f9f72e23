package ingest_test

import (
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/keydiff/keydiff/ingest"
)

type cell[T any] struct {
	V *T `parquet:"v"`
}

func parquetOf[R any](t *testing.T, options []parquet.WriterOption, rows ...R) string {
	var out strings.Builder
	if err := parquet.Write(&out, rows, options...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func holding[T any](t *testing.T, v *T) string { return parquetOf(t, nil, cell[T]{v}) }

func TestPartsThatDifferOnlyByNullsOrWidthAreOneTable(t *testing.T) {
	for _, c := range [][4]string{
		{holding(t, new(int32(1))), holding(t, new(int64(2))), "int64", "v / 1 / 2"},
		{holding(t, new(int32(1))), holding(t, new(0.5)), "float64", "v / 1 / 0.5"},
		{holding(t, new(int64(1<<53+1))), holding(t, new(0.5)), "utf8", "v / 9007199254740993 / 0.5"},
		{holding[float64](t, nil), holding(t, new("a")), "utf8", "v / NULL / a"},
		{holding(t, new(int64(1))), holding[float64](t, nil), "int64", "v / 1 / NULL"},
	} {
		dir := write(t, "a", c[0], "b", c[1])
		check(t, dir, none, c[3])
		src, err := ingest.Open(t.Context(), dir, none)
		if err != nil {
			t.Fatal(err)
		}
		if got := src.Schema().Field(0).Type.Name(); got != c[2] {
			t.Errorf("%s is %s, want %s", c[3], got, c[2])
		}
		src.Release()
	}
	check(t, write(t, "a", holding(t, new(int64(1))), "b", holding(t, new("a"))), none, `!"v" is text here, but int`)
}

func TestSparksJulianDatesAreReadAsItShowsThem(t *testing.T) {
	type day struct {
		V int32 `parquet:"v,date"`
	}
	type instant struct {
		V int64 `parquet:"v,timestamp(millisecond)"`
	}
	by := func(key, value string) []parquet.WriterOption {
		return []parquet.WriterOption{parquet.KeyValueMetadata("org.apache.spark."+key, value)}
	}
	days := []day{{-719164}, {-141428}, {-141427}, {19783}}
	const julian = "v / 0001-01-01 / 1582-10-04 / 1582-10-15 / 2024-03-01"
	checkAll(t, []example{
		{"legacy", parquetOf(t, by("legacyDateTime", ""), days...), none, julian},
		{"Spark 2", parquetOf(t, by("version", "2.4.8"), days...), none, julian},
		{"Spark 3", parquetOf(t, by("version", "3.5.1"), days...), none, "v / 0000-12-30 / 1582-10-14 / 1582-10-15 / 2024-03-01"},
		{"an early timestamp", parquetOf(t, by("legacyDateTime", ""), instant{-141428 * 86400e3}), none, "!Julian"},
	})
}

func TestAnUnknownRepetitionIsDamage(t *testing.T) {
	const optional = "\x25\x02\x18\x01v" // the field that follows the type, and then the name
	file := holding(t, new(0.5))
	at := strings.LastIndex(file, optional[1:])
	check(t, "-", ingest.Options{Stdin: strings.NewReader(file[:at] + "\x06" + file[at+1:])}, "!neither required, optional nor repeated")
}
