package cells_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/cells"
)

func remedies(r *cells.Result) string {
	var all []string
	for _, c := range r.Causes {
		flags, _ := c.Remedy()
		all = append(all, flags)
	}
	return strings.Join(all, "; ")
}

func TestEachSpellingNamesItsFlag(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"", `""`, "--empty-is-null"},
		{`\N`, "", `--null '\N'`},
		{"", "N/A", "--null N/A"},
		{" 7", "7 ", "--trim"},
		{"", "  ", "--trim --empty-is-null"},
		{"École", "éCOLE", "--ignore-case"},
		{"a ", "A", "--trim --ignore-case"},
		{"12.50", "12.5", "--type v=decimal"},
		{"007", "7", "--type v=decimal"},
		{"1.200,5", "1200,50", "--type v=decimal:1.234,5"},
		{"1.5e3", "1500", "--type v=decimal"},
		{"t", "true", "--type v=bool"},
		{"2024-01-31", "2024-01-31 00:00:00", "--type v=date"},
		{"2024-01-31T09:05:00", "2024-01-31 09:05:00.000", "--type v=timestamp"},
		{"31/01/2024", "2024-01-31", "--type v=date:DD/MM/YYYY"},
		{"2024-01-31", "01/31/2024", "--type v=date:MM/DD/YYYY"},
		{"9007199254740992", "9007199254740993", ""},
		{"a b", "ab", ""},
		{"0", "", ""},
	} {
		changed := explain(t, newFixture("k|v").add("p|"+c.before, "p|"+c.after), cells.Options{})
		if got := remedies(changed); got != c.want || got != "" && changed.Causes[0].Settled != 1 {
			t.Errorf("%q to %q: got %q, want %q", c.before, c.after, got, c.want)
		}
		respelt := explain(t, newFixture("v|a").add(c.before+"|x", "").add("", c.after+"|x"), cells.Options{})
		if got := remedies(respelt); got != c.want || got != "" && !respelt.Causes[0].InKey {
			t.Errorf("key %q to %q: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestSpellingsWithoutAFlagAreNotCalledChanges(t *testing.T) {
	for want, c := range map[cells.Reason][2]string{
		cells.DecimalMark: {"-34,90", "-34.9"}, cells.LineEndings: {"a\nb", "a\r\nb"}, cells.Composition: {"caf\u00e9", "cafe\u0301"},
	} {
		f := newFixture("k|v|a").add("p|"+c[0]+"|", "p|"+c[1]+"|").add("q|"+c[1]+"|", "q|"+c[0]+"|")
		if got := explain(t, f, cells.Options{}).Causes; len(got) != 1 || got[0].Reason != want || got[0].Keys != 2 {
			t.Errorf("%q: got %v", c, got)
		}
	}
}

func TestATypeIsNotAdvisedIfItWouldFail(t *testing.T) {
	f := newFixture("k|v").add("p|1.0", "p|1").add("q|2", "q|unknown")
	if got := remedies(explain(t, f, cells.Options{})); got != "" {
		t.Errorf("advised %s", got)
	}
}

func TestAColumnThatChangedEverywhere(t *testing.T) {
	f := newFixture("k|it's, new|name|price|city")
	for i := range 1000 {
		name := "Ann"
		if i%50 == 0 {
			name = "ANN"
		}
		f.add(fmt.Sprint(i, "|monday|Ann|1|Oslo"), fmt.Sprint(i, "|tuesday|", name, "|1|Oslo"))
	}
	var got []string
	for _, c := range explain(t, f, cells.Options{}).Causes {
		flags, effect := c.Remedy()
		got = append(got, c.String(), flags+" "+effect)
	}
	want := `it's, new changed in nearly every key (1,000 keys).
--ignore '"it'\''s, new"' settles 980 of them; the rest have other differences too.
20 keys differ by letter case in name.
--ignore-case hides that, though other differences remain.`
	if got := strings.Join(got, "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
	f.unchanged = 200
	if got := remedies(explain(t, f, cells.Options{})); got != "--ignore-case" {
		t.Errorf("with unchanged keys, advised %s", got)
	}
}

func TestManyRespeltKeysAreEstimated(t *testing.T) {
	f := newFixture("id|a")
	for i := range 40_000 {
		f.add(fmt.Sprintf("%08d|x", i), "")
	}
	for i := range 30_000 {
		f.add("", fmt.Sprint(i, "|x"))
	}
	causes := explain(t, f, cells.Options{}).Causes
	if want := "[About 30,000 keys count as both deleted and added because of the spelling of a number in id.]"; fmt.Sprint(causes) != want {
		t.Errorf("got %v", causes)
	}
}

func TestDecomposedKeysAreMatchedUp(t *testing.T) {
	f := newFixture("name|a").add("Zo\u00eb|x", "").add("", "Zoe\u0308|x")
	if got := explain(t, f, cells.Options{}).Causes; len(got) != 1 || got[0].Reason != cells.Composition || !got[0].InKey {
		t.Errorf("got %v", got)
	}
}
