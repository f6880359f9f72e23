package row_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/keydiff/keydiff/internal/testing/seeded"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func TestCellsTakeTheirColumnsType(t *testing.T) {
	typed := func(dt arrow.DataType) arrow.Field { return arrow.Field{Name: "a", Type: dt} }
	text, float, list := typed(arrow.BinaryTypes.String), typed(arrow.PrimitiveTypes.Float64), typed(arrow.ListOf(arrow.BinaryTypes.String))
	collapsed := text
	collapsed.Metadata = arrow.NewMetadata([]string{value.ValuesKey}, []string{value.Int.String()})
	for _, c := range []struct {
		field      arrow.Field
		cell, want string
	}{
		{text, "12", `"12"`},
		{text, "", `""`},
		{text, "[1]", `"[1]"`},
		{typed(arrow.PrimitiveTypes.Uint64), "18446744073709551615", "18446744073709551615"},
		{typed(&arrow.Decimal128Type{Precision: 9, Scale: 2}), "-0.50", "-0.50"},
		{float, "1.5e-300", "1.5e-300"},
		{float, "NaN", `"NaN"`},
		{float, "-Infinity", `"-Infinity"`},
		{float, "007", `"007"`},
		{float, ".5", "0.5"},
		{value.Field("a", value.Bool), "t", "true"},
		{typed(arrow.FixedWidthTypes.Boolean), "true", "true"},
		{typed(arrow.FixedWidthTypes.Date32), "2024-02-29", `"2024-02-29"`},
		{list, "[\"<a>\",\n null]", `["<a>",null]`},
		{list, `1,"_op":"deleted"`, `"1,\"_op\":\"deleted\""`},
		{collapsed, "[1,2]", "[1,2]"},
		{collapsed, "1", "1"},
	} {
		e := row.NewJSONEncoder(arrow.NewSchema([]arrow.Field{c.field, c.field}, nil))
		got := string(e.AppendMembers(nil, row.AppendNull(row.Of(c.cell))))
		if want := `,"a":` + c.want + `,"a":null`; got != want {
			t.Errorf("%v %q: got %s, want %s", c.field.Type, c.cell, got, want)
		}
	}
}

func TestAnyTextDecodesToItself(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("aaaaaaaaaa \"\\\n\x1f¢Ü\u0080"))))
		name, cell := "n"+text.Draw(t, "name"), text.Draw(t, "cell")
		e := row.NewJSONEncoder(arrow.NewSchema([]arrow.Field{{Name: name, Type: arrow.BinaryTypes.String}}, nil))
		line := append(e.AppendMembers([]byte(`{"":""`), row.Of(cell)), '}')
		var got map[string]string
		if err := json.Unmarshal(line, &got); err != nil || len(got) != 2 || got[name] != cell || strings.ContainsAny(string(line), "\r\n") {
			t.Fatalf("%s gave %q, %v", line, got, err)
		}
	})
}
