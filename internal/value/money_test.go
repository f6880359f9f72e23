package value

import "testing"

func TestMoney(t *testing.T) {
	dollars, euros := Money{Symbols: "$"}, Money{Comma: true, Symbols: " €"}
	for _, c := range []struct {
		money      Money
		text, want string // want is empty for an error
	}{
		{dollars, "$1,234.50", "1234.5"},
		{dollars, "-$0.05", "-0.05"},
		{dollars, "($3.00)", "-3"},
		{dollars, "$12,50", ""},
		{dollars, "1.5k", ""},
		{dollars, "€1.00", ""},
		{euros, "-1.234,50 €", "-1234.5"},
		{euros, "1,234", "1.234"},
		{euros, "12.50 €", ""},
		{Money{Comma: true, Symbols: "kr. "}, "kr. 1.234,50-", "-1234.5"},
	} {
		marked, _ := MoneyOf(c.money.Mark(Field("m", Text)))
		got, err := marked.Normalizer()(nil, []byte(c.text))
		if string(got) != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%q under %+v is %q, %v; want %q", c.text, c.money, got, err, c.want)
		}
	}
}
