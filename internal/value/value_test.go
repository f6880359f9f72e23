package value_test

import (
	"strings"
	"testing"

	"github.com/keydiff/keydiff/internal/value"
)

// spellings is frozen: stored digests depend on these forms. Each entry is a
// type, a form, and other spellings of the same value.
var spellings = [][]string{
	{"int", "7", "007", "+7", " 7 ", "7.0", "7.", "0.7e1"},
	{"int", "0", "-0", "000", "0.00", "0e999999"},
	{"int", "-1234567", "-1,234,567", "-1 234 567", "-12,34,567", "-1.234567E+6"},
	{"int", "1200", "1200.00", "12e2"},
	{"int", "123456789012345678901234567890"},
	{"int:1,234", "1234", "1,234"},
	{"int:1.234,5", "234", "234,0"},
	{"decimal", "-0.3", "-0.30", "-.3", "-3e-1"},
	{"decimal", "1234.5", "1,234.50", "1'234.5"},
	{"decimal", "100", "100.000", "1e2"},
	{"decimal", "0.00000001", "1E-8"},
	{"decimal", "0.1000000000000000000000000000000000000001"},
	{"decimal", "NaN", "nan"},
	{"decimal:1.234,5", "1234", "1.234", "1234,00", "1\u00a0234"},
	{"float", "12", "12.0", "1.2e1"},
	{"float", "0.1", "0.10000000000000001", ".1"},
	{"float", "0.30000000000000004"},
	{"float", "-0", "-0.0"},
	{"float", "0.000001", "1e-06"},
	{"float", "1e-7", "0.0000001", "1.0E-07"},
	{"float", "100000000000000000000", "1e20"},
	{"float", "1e+21", "1000000000000000000000"},
	{"float", "1e+23", "100000000000000000000000", "99999999999999991611392"},
	{"float", "9007199254740993", "9007199254740993.0"},
	{"float", "123456789012345680000", "1.2345678901234568e+20", "123456789012345683968"},
	{"float", "1000000000000000000010"},
	{"float", "-Infinity", "-inf"},
	{"float:32", "0.1", "0.10000000149011612", "0.100000001"},
	{"float:+0", "0", "-0", "-0.0"},
	{"float:32+0", "-0.1", "-0.100000001"},
	{"float:32", "1e-45", "1.40129846e-45"},
	{"float:32", "1e+39"},
	{"float:32", "0.1000000001"},
	{"float:32", "134217730", "134217728"},
	{"bool", "true", "t", "TRUE", "1", "Yes", "on"},
	{"bool", "false", "F", "False", "0", "n"},
	{"date", "2024-02-29", "2024/2/29", "20240229", "29-FEB-2024", "Feb 29, 2024", "29 February 2024", "2024-02-29 00:00:00.000", "2024-02-29T00:00:00Z"},
	{"date", "-0043-03-15", "0044-03-15 BC", "0044-03-15 (BC)"},
	{"date", "0000-01-01", "0001-01-01 BC"},
	{"date", "12024-01-01", "+12024-01-01"},
	{"date", "infinity", "Infinity"},
	{"date", "0000-00-00"},
	{"date:DD/MM/YYYY", "2024-02-01", "01/02/2024", "1.2.2024", "01022024"},
	{"date:%m/%d/%Y", "2024-01-02", "01/02/2024", "1/2/2024 12:00:00 AM"},
	{"date:DD-MON-YY", "1969-02-01", "01-FEB-69"},
	{"date:02/01/06", "2068-02-01", "01/02/68"},
	{"timestamp", "2024-01-31 00:00:00", "2024-01-31", "2024-01-30 24:00:00", "2024-01-30T19:00-05"},
	{"timestamp", "2024-01-31 21:05:00.25", "2024-01-31T21:05:00.250Z", "2024-02-01 02:35:00.25+05:30", "2024-01-31 9:05:00,25 PM", "20240131T210500.25Z", "2024-01-31 21:05:00.25 +0000 UTC"},
	{"timestamp", "2024-01-31 21:05:00.123456789012"},
	{"timestamp:DD/MM/YYYY HH:mm:ss", "2024-02-01 03:04:00", "01/02/2024 03:04"},
	{"timestamp:unix_ms", "2023-11-14 22:13:20.12", "1700000000120"},
	{"timestamp:unix", "1969-12-31 23:59:58.75", "-1.25"},
	{"timestamptz", "2024-01-31 21:05:00Z", "2024-01-31 21:05:00+00", "2024-01-31 21:05:00", "2024-01-31T22:05:00+0100"},
	{"time", "09:05:00.25", "9:05:00.250", "9:05:00.25 am"},
	{"time", "-838:59:59"},
	{"duration", "PT26H0.5S", "P1DT2H0.5S", "PT93600.5S", "1 days 02:00:00.500", "26:00:00.5"},
	{"duration", "PT-1M-0.5S", "-PT60.5S", "-00:01:00.5", "-1 day, 23:58:59.5"},
	{"interval", "P1Y2M-3DT4H", "1 year 2 mons -3 days +04:00:00", "P14M-3DT240M"},
	{"interval", "PT0S", "00:00:00", "P0D"},
	{"binary", `\x61ff`, `\x61FF`, "0x61ff", `a\xFF`},
	{"binary", `\x`, ""},
	{"uuid", "123e4567-e89b-12d3-a456-426614174000", "{123E4567-E89B-12D3-A456-426614174000}", `\x123e4567e89b12d3a456426614174000`},
	{"json", `{"a":[1,0.5,null,{}],"a b":{"x":1e+21,"y":true}}`, ` {"a b": {"y":true, "x":1E21}, "a": [1.0, 5e-1, null, { }]}`},
	{"json", `["é😀/\n\u0001\"\\","NaN",12345678901234567890123]`, `["\u00e9\ud83d\ude00\/\u000a\u0001\"\\",NaN,1.2345678901234567890123e22]`},
}

func normalizer(t testing.TB, spec string) value.Normalizer {
	typ, err := value.ParseType(spec)
	if err != nil || typ.String() != spec {
		t.Fatalf("ParseType(%q) = %v, %v", spec, typ, err)
	}
	return typ.Normalizer()
}

func TestSpellingsGiveTheFrozenForm(t *testing.T) {
	buf := make([]byte, 1, 256)
	for _, s := range spellings {
		read := normalizer(t, s[0])
		for _, spelling := range s[1:] {
			text := []byte(spelling)
			if got, err := read(buf, text); err != nil || string(got[1:]) != s[1] {
				t.Errorf("%s %q = %q, %v; want %q", s[0], text, got[1:], err, s[1])
			} else if n := testing.AllocsPerRun(3, func() { _, _ = read(buf, text) }); n > 0 {
				t.Errorf("%s %q allocates", s[0], text)
			}
		}
	}
}

func TestMisfitsNameTheFix(t *testing.T) {
	for _, c := range [][3]string{
		{"int", "1,234", "int:1,234.5"},
		{"decimal", "12,5", "decimal:1.234,5"},
		{"decimal", "1.234,5", "decimal:1.234,5"},
		{"decimal:1.234,5", "12.5", "not a valid"},
		{"decimal", "1e99999", "exponent"},
		{"decimal", ".", "not a valid"},
		{"int", "1.5", "=decimal"},
		{"int", "", "--empty-is-null"},
		{"int", "NULL", "--null 'NULL'"},
		{"float", "1e999", "out of range"},
		{"float", "1e-999", "out of range"},
		{"float", "0x10", "not a valid"},
		{"bool", "2", "not a valid"},
		{"date", "01/02/2024", "date:DD/MM/YYYY"},
		{"date", "01-FEB-24", "layout"},
		{"date", "2023-02-29", "not a valid"},
		{"date", "2023-13-01", "not a valid"},
		{"date", "2024-01-31 00:00:01", "=timestamp"},
		{"date:DD/MM/YYYY", "01/02/24", "not a valid"},
		{"timestamp", "2024-01-31 10:00:00 EST", "offset"},
		{"timestamp", "2024-01-31 25:00:00", "not a valid"},
		{"timestamp", "1700000000", "unix"},
		{"duration", "P1M", "=interval"},
		{"uuid", "123e4567", "not a valid"},
		{"json", `{'a': 1}`, "JSON"},
		{"json", `[1,]`, "JSON"},
		{"json", `"\ud83d"`, "surrogate"},
		{"json", strings.Repeat("[", value.MaxDepth+1), "128 levels"},
	} {
		if got, err := normalizer(t, c[0])([]byte("x"), []byte(c[1])); err == nil || !strings.Contains(err.Error(), c[2]) || string(got) != "x" {
			t.Errorf("%s %q = %q, %v; want an error with %q", c[0], c[1], got, err, c[2])
		}
	}
	for _, spec := range []string{"money", "bool:x", "date:DD/MM", "decimal:abc"} {
		if _, err := value.ParseType(spec); err == nil {
			t.Errorf("ParseType(%q) succeeded", spec)
		}
	}
}

// A form read again as its kind is itself.
func FuzzFormsAreStable(f *testing.F) {
	for i, s := range spellings {
		f.Add(uint8(i), s[len(s)-1])
	}
	f.Fuzz(func(t *testing.T, i uint8, text string) {
		spec := spellings[int(i)%len(spellings)][0]
		form, err := normalizer(t, spec)(nil, []byte(text))
		if err != nil {
			return
		}
		kind, _, _ := strings.Cut(spec, ":")
		if again, err := normalizer(t, kind)(nil, form); err != nil || string(again) != string(form) {
			t.Errorf("%s %q gives %q, and then %q, %v", spec, text, form, again, err)
		}
	})
}
