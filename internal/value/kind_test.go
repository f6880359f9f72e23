package value_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/value"
)

func TestCellsOfTwoTypesMeetInOneForm(t *testing.T) {
	p, w, text := arrow.PrimitiveTypes, arrow.FixedWidthTypes, arrow.BinaryTypes.String
	type cell struct {
		typ  arrow.DataType
		text string
	}
	for _, pair := range [][2]cell{
		{{p.Int32, "7"}, {p.Uint64, "7"}},
		{{&arrow.Decimal128Type{Precision: 10, Scale: 2}, "1.50"}, {&arrow.Decimal64Type{Precision: 12, Scale: 4}, "1.5000"}},
		{{&arrow.Decimal256Type{Precision: 40, Scale: 8}, "0.00000010"}, {p.Float64, "1e-7"}},
		{{p.Int64, "12"}, {p.Float64, "12"}},
		{{p.Float32, "0.1"}, {p.Float64, "0.10000000149011612"}},
		{{p.Float32, "0.1"}, {p.Float64, "0.1"}},
		{{p.Float32, "0.1"}, {text, "0.10000000149011612"}},
		{{w.Boolean, "true"}, {p.Int8, "1"}},
		{{w.Date32, "2024-01-31"}, {w.Timestamp_us, "2024-01-31 00:00:00Z"}},
		{{&arrow.TimestampType{}, "2024-01-31 09:05:00"}, {w.Timestamp_ns, "2024-01-31 09:05:00Z"}},
		{{w.Time32s, "09:05:00"}, {w.Duration_s, "PT9H5M"}},
		{{arrow.BinaryTypes.Binary, `\x6869`}, {text, "hi"}},
		{{arrow.ListOf(p.Int8), "[1,2]"}, {text, "[1, 2.0]"}},
	} {
		a, b := arrow.Field{Type: pair[0].typ}, arrow.Field{Type: pair[1].typ}
		common := value.TypeFor(value.Common(value.KindOf(a), value.KindOf(b)), a, b)
		var forms [2][]byte
		for i, f := range []arrow.Field{a, b} {
			forms[i] = []byte(pair[i].text)
			if read := common.For(f); read != nil {
				var err error
				if forms[i], err = read(nil, forms[i]); err != nil {
					t.Error(err)
				}
			}
		}
		if string(forms[0]) != string(forms[1]) {
			t.Errorf("as %s, %v gives %q", common, pair, forms)
		}
	}
}

func TestNumbersInTextAreReadAsTheOtherSidesFloats(t *testing.T) {
	numbers, floats := value.Field("v", value.Decimal), arrow.Field{Type: arrow.PrimitiveTypes.Float32}
	if got := value.TypeFor(value.Common(value.Decimal, value.Float), numbers, floats).String(); got != "float:32" {
		t.Errorf("got %s", got)
	}
}
