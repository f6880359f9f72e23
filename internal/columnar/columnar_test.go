package columnar_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func batchOf(column arrow.Array) arrow.RecordBatch {
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: column.DataType(), Nullable: true}}, nil)
	return array.NewRecordBatch(schema, []arrow.Array{column}, int64(column.Len()))
}

func encode(t testing.TB, batch arrow.RecordBatch) (rows []row.Row, err error) {
	r := columnar.FromBatches(batch.Schema(), []arrow.RecordBatch{batch})
	defer r.Release()
	err = feed.Walk(t.Context(), r.(feed.Source), func(b *feed.Block) error {
		for i := range b.Len() {
			rows = append(rows, slices.Clone(b.Row(i)))
		}
		return nil
	})
	return rows, err
}

// The forms are frozen: stored digests depend on them.
func TestEveryTypeHasItsFormAndDecodes(t *testing.T) {
	p, w, text := arrow.PrimitiveTypes, arrow.FixedWidthTypes, arrow.BinaryTypes.String
	pair := []arrow.Field{{Name: "z", Type: p.Int8, Nullable: true}, {Name: "a", Type: text, Nullable: true}}
	long := strings.Repeat("é", 40)
	for _, c := range []struct {
		typ         arrow.DataType
		json, forms string
	}{
		{p.Int8, `[-128,null,127]`, `-128|NULL|127`},
		{p.Int64, `["-9223372036854775808",0]`, `-9223372036854775808|0`},
		{p.Uint64, `["18446744073709551615",0]`, `18446744073709551615|0`},
		{w.Float16, `[1.5,0.25,-65504]`, `1.5|0.25|-65504`},
		{p.Float32, `[0.1,16777216,1e-6,3.4e38]`, `0.1|16777216|0.000001|3.4e+38`},
		{p.Float64, `[12.0,-0.0,0.1234567,1e21,1e-7,"NaN","-Inf"]`, `12|-0|0.1234567|1e+21|1e-7|NaN|-Infinity`},
		{w.Boolean, `[true,null,false]`, `true|NULL|false`},
		{&arrow.Decimal32Type{Precision: 5, Scale: 2}, `["-0.05","12.5"]`, `-0.05|12.50`},
		{&arrow.Decimal64Type{Precision: 12, Scale: 4}, `["0","12.5"]`, `0.0000|12.5000`},
		{&arrow.Decimal128Type{Precision: 38, Scale: 1}, `["-1234567890123456789012345678901234567.8",null]`, `-1234567890123456789012345678901234567.8|NULL`},
		{&arrow.Decimal256Type{Precision: 76}, `["9223372036854775808","-1` + strings.Repeat("0", 70) + `"]`, `9223372036854775808|-1` + strings.Repeat("0", 70)},
		{w.Date32, `[19753,-719529,2147483647]`, `2024-01-31|-0001-12-31|infinity`},
		{w.Date64, `[86400000,1]`, `1970-01-02|1970-01-01 00:00:00.001`},
		{&arrow.TimestampType{Unit: arrow.Nanosecond}, `[-1,1500000000]`, `1969-12-31 23:59:59.999999999|1970-01-01 00:00:01.5`},
		{&arrow.TimestampType{Unit: arrow.Second, TimeZone: "+02:00"}, `[0,null]`, `1970-01-01 00:00:00Z|NULL`},
		{w.Time32ms, `[3600250,0]`, `01:00:00.25|00:00:00`},
		{w.Time64ns, `[1,86400000000000]`, `00:00:00.000000001|24:00:00`},
		{w.Duration_ms, `[93600500,-60500,0]`, `PT26H0.5S|PT-1M-0.5S|PT0S`},
		{w.MonthInterval, `[{"months":14},{"months":-1}]`, `P1Y2M|P-1M`},
		{w.DayTimeInterval, `[{"days":3,"milliseconds":1},null]`, `P3DT0.001S|NULL`},
		{w.MonthDayNanoInterval, `[{"months":1,"days":-2,"nanoseconds":3},null]`, `P1M-2DT0.000000003S|NULL`},
		{text, `["a","",null,"` + long + `"]`, `a||NULL|` + long},
		{arrow.BinaryTypes.LargeString, `["","b"]`, `|b`},
		{arrow.BinaryTypes.StringView, `["a","",null,"` + long + `"]`, `a||NULL|` + long},
		{arrow.BinaryTypes.Binary, `["AP8=",""]`, `\x00ff|\x`},
		{arrow.BinaryTypes.BinaryView, `["AP8=",null]`, `\x00ff|NULL`},
		{&arrow.FixedSizeBinaryType{ByteWidth: 2}, `[null,"AP8="]`, `NULL|\x00ff`},
		{extensions.NewUUIDType(), `[null,"123E4567-e89b-12d3-a456-426614174000"]`, `NULL|123e4567-e89b-12d3-a456-426614174000`},
		{extensions.NewBool8Type(), `[true,false]`, `true|false`},
		{arrow.Null, `[null,null]`, `NULL|NULL`},
		{&arrow.DictionaryType{IndexType: p.Int8, ValueType: text}, `["a",null,"","a"]`, `a|NULL||a`},
		{arrow.RunEndEncodedOf(p.Int16, text), `["a","a",null,"","b","b"]`, `a|a|NULL||b|b`},
		{arrow.ListOf(p.Float64), `[[1.0,null,"NaN"],[],null,[2]]`, `[1,null,"NaN"]|[]|NULL|[2]`},
		{arrow.LargeListViewOf(text), `[["a\"\n"],["",",]"]]`, `["a\"\n"]|["",",]"]`},
		{arrow.FixedSizeListOf(1, &arrow.Decimal64Type{Precision: 9, Scale: 2}), `[null,["1.50"]]`, `NULL|[1.5]`},
		{arrow.StructOf(pair...), `[null,{"z":1,"a":"x"},{"z":null,"a":null}]`, `NULL|{"a":"x","z":1}|{"a":null,"z":null}`},
		{arrow.MapOf(p.Int8, arrow.ListOf(w.Date32)), `[[],[{"key":2,"value":[0]},{"key":1,"value":null}]]`, `{}|{"1":null,"2":["1970-01-01"]}`},
		{arrow.DenseUnionOf(pair, []int8{4, 7}), `[[4,1],[7,"x"],[4,null]]`, `{"z":1}|{"a":"x"}|NULL`},
		{arrow.SparseUnionOf(pair, []int8{4, 7}), `[[4,1],[7,"x"]]`, `{"z":1}|{"a":"x"}`},
	} {
		t.Run(c.typ.String(), func(t *testing.T) {
			column, _, err := array.FromJSON(memory.DefaultAllocator, c.typ, strings.NewReader(c.json))
			if err != nil {
				t.Fatal(err)
			}
			var want []row.Row
			for form := range strings.SplitSeq(c.forms, "|") {
				want = append(want, row.Of(form))
				if form == "NULL" {
					want[len(want)-1] = row.AppendNull(nil)
				} else if f := (arrow.Field{Type: c.typ}); value.Canonical(f) && value.KindOf(f) != value.Text && c.typ != w.Date64 {
					if again, err := (value.Type{Kind: value.KindOf(f)}).Normalizer()(nil, []byte(form)); string(again) != form {
						t.Errorf("%q is read as %q, %v", form, again, err)
					}
				}
			}
			batch := batchOf(column)
			decoded, err := columnar.Decode(batch.Schema(), slices.Values(want))
			if err != nil {
				t.Fatal(err)
			}
			if err := array.ValidateRecordFull(decoded); err != nil {
				t.Error(err)
			}
			for _, b := range []arrow.RecordBatch{batch, decoded, batch.NewSlice(1, batch.NumRows())} {
				want := want[len(want)-int(b.NumRows()):]
				if got, err := encode(t, b); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
					t.Errorf("got %v, %v; want %v", got, err, want)
				}
			}
		})
	}
}
