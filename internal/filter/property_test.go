package filter

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/internal/testing/seeded"
)

const mixedHeader = "a|b|n=int|x=decimal|day=date|on=bool|id=uuid|at=time|tags=list"

// mixedCells has the cells that each column of mixedHeader may hold.
var mixedCells = [][]string{
	{"~", "", " ", "5", "05", "2.5", "abc", "Manila", "nil", "É", "true", "2020-01-02", `["5","abc"]`},
	{"~", "", "5", "10", "ABC", "zero Value", "0", "2020-01-02 10:00:00", "("},
	{"~", "", "5", "007", "-1", "9007199254740993", "many"},
	{"~", "2.50", "5", "0.1000000000000000000001"},
	{"~", "", "2020-01-02", "1999-12-31"},
	{"~", "t", "no"},
	{"~", "123E4567-E89B-12D3-A456-426614174000"},
	{"~", "09:05:00", "23:00:00.5"},
	{"~", "[]", `["5"]`, `["abc",null]`},
}

func oneOf(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }

func drawOperand(t *rapid.T, depth int) string {
	if depth == 0 || rapid.Bool().Draw(t, "simple") {
		return oneOf(t, "a", "b", "a", "b", "n", "x", "day", "on", "id", "at", "tags", "nil", "5", "0.1", "true", `"5"`, `"abc"`, `""`,
			`"2020-01-02"`, `"9:05"`, `"123e4567e89b12d3a456426614174000"`)
	}
	return fill(t, oneOf(t, "lower(@)", "upper(@)", "len(@)", "int(@)", "string(@)", "(-@)", "(@ + @)", "(@ * @)", "(@ ?? @)",
		"max(@, @)", `(@ + "!")`, "($ ? @ : @)"), depth-1)
}

func drawCondition(t *rapid.T, depth int) string {
	if depth > 0 && rapid.Bool().Draw(t, "logic") {
		return fill(t, oneOf(t, "($ and $)", "($ or $)", "(not $)"), depth-1)
	}
	return fill(t, oneOf(t, "(@ == @)", "(@ != @)", "(@ < @)", "(@ >= @)", "(@ in [@, @])", `(@ in ["5", "abc"])`, "(@ in 1..6)",
		"(@ not in tags)", "(@ in a)", "(@ contains @)", "(@ startsWith @)", "(@ matches @)", "on", "a"), depth)
}

// fill puts an operand for each @ of form, and a condition for each $.
func fill(t *rapid.T, form string, depth int) string {
	var out strings.Builder
	for _, c := range form {
		switch c {
		case '@':
			out.WriteString(drawOperand(t, depth))
		case '$':
			out.WriteString(drawCondition(t, depth))
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

// drawRows returns a function that gives a letter for each of some rows: t, f, or e
// for an error. It gives nothing for a condition that does not compile.
func drawRows(t *rapid.T, outer *testing.T) (verdicts func(source string) string) {
	lines := make([]string, 12)
	for i := range lines {
		var cells []string
		for _, choices := range mixedCells {
			cells = append(cells, oneOf(t, choices...))
		}
		lines[i] = strings.Join(cells, "|")
	}
	t.Logf("%s\n%s", mixedHeader, strings.Join(lines, "\n"))
	schema, types, rows := table(outer, mixedHeader, lines...)
	return func(source string) (letters string) {
		f, err := Compile(source, schema, types)
		if err != nil {
			return ""
		}
		match := f.Matcher()
		for _, r := range rows {
			ok, err := match(r, simd.Ends([]int32{0}, r))
			if err != nil {
				letters += "e"
			} else {
				letters += fmt.Sprint(ok)[:1]
			}
		}
		return letters
	}
}

func TestAConditionMeansTheSameOnTheVirtualMachine(outer *testing.T) {
	seeded.Check(outer, func(t *rapid.T) {
		verdicts := drawRows(t, outer)
		for range 5 {
			c, d := drawCondition(t, 2), drawCondition(t, 1)
			for _, pair := range [][2]string{
				{c, c + " ? true : false"},
				{c, "let unused = 1; not not " + c},
				{c + " or " + d, "any([1], (# == 1 and " + c + ") or " + d + ")"},
				{c + " and not " + d, "(" + c + " ? not " + d + " : false) == true"},
			} {
				if direct, inside := verdicts(pair[0]), verdicts(pair[1]); direct != inside {
					t.Fatalf("%s gives %q, but %s gives %q", pair[0], direct, pair[1], inside)
				}
			}
		}
	})
}

func TestAValueMeansTheSameAfterTheVirtualMachine(outer *testing.T) {
	seeded.Check(outer, func(t *rapid.T) {
		verdicts := drawRows(t, outer)
		for range 10 {
			operand := oneOf(t, "a", "b", "n", "day", "on", "lower(a)", "upper(b)", "len(a)", "(a + n)")
			test := oneOf(t, "@ == 5", `@ != "abc"`, `@ < "2020-01-03"`, "@ >= 2.5", "@ == nil", "@ in 1..6", `@ in ["5", "abc"]`, "@ in tags",
				"@ > n", "@ == on", "lower(string(@)) == b")
			source := "(" + operand + " == nil or true) and " + strings.ReplaceAll(test, "@", operand)
			direct := verdicts(source)
			inside := verdicts("any([" + operand + "], " + strings.ReplaceAll(test, "@", "#") + ")")
			// A column's type lets some faults be found before any row is read.
			if direct != "" && direct != inside {
				t.Fatalf("%s gives %q, but %q inside any", source, direct, inside)
			}
		}
		for _, call := range []string{"lower", "upper"} {
			if direct, inside := verdicts(call+"(a) == "+call+"(b)"), verdicts(call+"(a ?? nil) == "+call+"(b ?? nil)"); direct != inside || direct == "" {
				t.Fatalf("%s gives %q and %q", call, direct, inside)
			}
		}
	})
}
