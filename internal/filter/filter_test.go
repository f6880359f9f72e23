package filter

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// table has a column for each "name" or "name=type", and "~" is NULL.
func table(t testing.TB, header string, lines ...string) (*arrow.Schema, []value.Type, []row.Row) {
	var fields []arrow.Field
	var types []value.Type
	for spec := range strings.SplitSeq(header, "|") {
		name, kind, typed := strings.Cut(spec, "=")
		field, typ := arrow.Field{Name: name, Type: arrow.BinaryTypes.String}, value.Type{}
		if kind == "list" {
			field.Type = arrow.ListOf(field.Type)
		} else if typed {
			var err error
			typ, err = value.ParseType(kind)
			if err != nil {
				t.Fatal(err)
			}
		}
		fields, types = append(fields, field), append(types, typ)
	}
	rows := make([]row.Row, len(lines))
	for i, line := range lines {
		for cell := range strings.SplitSeq(line, "|") {
			if cell == "~" {
				rows[i] = row.AppendNull(rows[i])
			} else {
				rows[i] = row.Append(rows[i], cell)
			}
		}
	}
	return arrow.NewSchema(fields, nil), types, rows
}

func people(t testing.TB) (*arrow.Schema, []value.Type, []row.Row) {
	return table(t, "State|age|cap|first name|born|gone|n=int|day=date:DD/MM/YYYY|tags=list|type|big",
		`on|9|10|Ann|1999-12-31|t|7|02/01/2020|["a","b"]|x|9007199254740993`,
		`off|31|4|bob|2020-01-01 10:00:00|0|007|01/02/2020|["b"]|["x","y"]|9007199254740992`,
		`~|~|~|~|~|~|~|~|~|~|~`,
		`On|100.0|100||2020-01-01T10:00:00.5+01:00|FALSE|-1|31/12/2019|[]|y| `)
}

// matching returns the numbers of the rows that match, read twice over so that
// remembered results are used.
func matching(t *testing.T, source string) (string, error) {
	schema, types, rows := people(t)
	f, err := Compile(source, schema, types)
	if err != nil {
		return "", fmt.Errorf("compile: %w", err)
	}
	match := f.Matcher()
	var passes [2]string
	for pass := range passes {
		for i, r := range rows {
			ends := simd.Ends([]int32{0}, r)
			for j := range ends {
				ends[j] += 100
			}
			if ok, err := match(r, ends); err != nil {
				return "", fmt.Errorf("row %d: %w", i, err)
			} else if ok {
				passes[pass] += fmt.Sprint(i)
			}
		}
	}
	if passes[0] != passes[1] {
		t.Errorf("%s: the passes gave %q", source, passes)
	}
	return passes[0], nil
}

func TestMatches(t *testing.T) {
	for source, want := range map[string]string{
		`state == "on"`: "0", `"on" == STATE`: "0", `state != "on"`: "123", `true`: "0123",
		`state == nil`: "2", `state != null`: "013", `$env["first name"] == ""`: "3",
		`age > 30`: "13", `age > "30"`: "13", `not (age > 30)`: "02", `age == 100`: "3", `age == "100"`: "",
		`age > -1 && age < 9.5`: "0", `age < cap`: "0", `age >= cap`: "13", `9 < age <= 31`: "1",
		`age in 9..31`: "01", `age in [9, 100]`: "03", `age not in [9]`: "123", `state in ["on", "off"]`: "01",
		`state in ["on", nil]`: "02", `lower(state) in ["on"]`: "03", `age * 2 in [18, 62]`: "01",
		`big == 9007199254740993`: "0", `big > 9007199254740992`: "0", `big < 1`: "", `big < "1"`: "", `cap > big`: "",
		`age + cap == 19`: "0", `age * cap > 100`: "13", `age % 2 == 1 or true`: "error", `max(age, cap) == 10`: "0",
		`-age < -30`: "13", `big - 1 > 0`: "01", `(age ?? 50) > 40`: "23", `state + "!" == "on!"`: "0",
		`lower(state) == "on"`: "03", `lower(state) != "on"`: "12", `len(state) == 2`: "03",
		`state startsWith "o"`: "01", `state endsWith "n"`: "03", `state contains "f"`: "1", `state matches "(?i)^on$"`: "03",
		`state not contains "f"`: "023", `state < "oo"`: "013",
		`born >= "2020-01-01"`: "13", `born < "2020-01-01T09:00:01Z"`: "03", `born > date("2020-01-01")`: "13",
		`born > "2020-01-01 09:00:00"`: "13", `born < now()`: "013", `now() - born > duration("24h")`: "013",
		`gone`: "0", `!gone`: "123", `gone == false`: "13", `gone ? age > 1 : age > 50`: "03",
		`n == 7`: "01", `n == "7"`: "01", `n < 0`: "3", `n + 1 == 8`: "01",
		`day > "2020-01-15"`: "1", `day == "2020-01-02"`: "0", `day.Year() == 2020`: "01",
		`"a" in tags`: "0", `len(tags) > 0`: "01", `any(tags, # == "b")`: "01", `"x" in type`: "01", `type == "y"`: "3",
		`let a = age; a > 30 and a < 50`: "1",
		`string(state) == nil`:           "2", `int(big) > 0`: "01", `sum([age, cap]) == nil`: "2", `join([state, type]) == nil`: "2",
		`state[0:1] == "o"`: "01", `tags?.[0:1] == nil`: "2", `state contains lower(state)`: "01",
		`(len(state) == 2 or age == nil) ? true : false`: "023", `any([1, 2], age in #..31)`: "01", `any(["b"], # in tags)`: "01",
		`let twice = age * 2; twice > 20 and twice != 62`: "3", `let v = big; v == 9007199254740993`: "0", `1 < age * 2 < 20`: "0",
		`state in split("on,x", ",")`: "0", `state in {on: 1, On: 2}`: "03", `count(tags, # == state or # > "a") == 1`: "01",
	} {
		got, err := matching(t, source)
		if err != nil && want != "error" || err == nil && got != want {
			t.Errorf("%s: got %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for source, want := range map[string][2]string{
		``:                      {"compile", "unexpected token"},
		`stat == "on"`:          {"compile", `did you mean "State"`},
		`state == on`:           {"compile", "text goes in quotes"},
		`state = "on"`:          {"compile", "not SQL"},
		`age > 1 AND gone`:      {"compile", "not SQL"},
		`first name == "a"`:     {"compile", `$env["first name"]`},
		"`first name` == 'Ann'": {"compile", `write $env["first name"]`},
		`"state" in ["on"]`:     {"compile", "not a column"},
		`$env[state] == 1`:      {"compile", "$env takes"},
		`shout(state)`:          {"compile", "unknown function shout"},
		`lower(state)`:          {"compile", "expected a condition"},
		`state == "a" or "b"`:   {"compile", "expected a condition"},
		`state matches "("`:     {"compile", "missing closing )"},
		`n > "many"`:            {"compile", `"many" is not a number`},
		`day > 2020`:            {"compile", "cannot compare"},
		`born > "01/02/2020"`:   {"compile", "YYYY-MM-DD"},
		`state > 3`:             {"row 0", `"on" in the column "State" is not a number`},
		`born > 2020-01-01`:     {"row 0", "is not a number"},
		`state > "2020-01-01"`:  {"row 0", "is not a date"},
		`state < type`:          {"row 0", "cannot tell how to order"},
		`type * 2 > 1`:          {"row 0", `"x" is not a number`},
		`$env["first name"]`:    {"row 0", "is not true or false"},
		`int(state) + 1 > 0`:    {"row 0", `"on" in the column "State"`},
		`age != nil or int(state ?? "Manila") + int(cap) > 0`:     {"row 2", "Manila"},
		`age != nil or int(cap) + int(state ?? "zero Value") > 0`: {"row 2", "zero Value"},
		`(age ?? "nil") * 2 > 10`:                                 {"row 2", `"nil" is not a number`},
	} {
		_, err := matching(t, source)
		if err == nil || !strings.HasPrefix(err.Error(), want[0]) || !strings.Contains(err.Error(), want[1]) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func BenchmarkMatcher(b *testing.B) {
	lines := make([]string, 1<<16)
	for i := range lines {
		lines[i] = fmt.Sprintf("s%d|%d|%d.25|2020-01-%02d 10:%02d:00", i%5, i, i, i%28+1, i%60)
	}
	schema, _, rows := table(b, "state|id|price|at", lines...)
	ends := make([][]int32, len(rows))
	for i, r := range rows {
		ends[i] = simd.Ends([]int32{0}, r)
	}
	for _, source := range []string{`state == "s1"`, `id > 500`, `price > 9.5`, `at > "2020-01-15"`, `upper(state) == "S1"`, `id % 2 == 0`} {
		b.Run(source, func(b *testing.B) {
			f, err := Compile(source, schema, nil)
			if err != nil {
				b.Fatal(err)
			}
			match := f.Matcher()
			for i := 0; b.Loop(); i++ {
				if _, err := match(rows[i%len(rows)], ends[i%len(rows)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
