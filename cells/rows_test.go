package cells_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/cells"
)

func onlyKey(tb testing.TB, changes cells.Changes) (only cells.Key) {
	tb.Helper()
	for key, err := range cells.Keys(tb.Context(), changes) {
		if err != nil {
			tb.Fatal(err)
		}
		only = key
	}
	return only
}

func TestOnlyRowsThatWentAndCameAreShown(t *testing.T) {
	for _, c := range []struct{ name, header, before, after, want string }{
		{"one row, however unlike", "k|a|b", "p|1|2", "p|3|4", "1,2>3,4"},
		{"one of many changes", "k|a", "p|10;p|99", "p|99;p|11", "10>11"},
		{"a row goes", "k|a", "p|red;p|blue", "p|red", "-blue"},
		{"a repeat comes", "k|a", "p|x", "p|x;p|x", "+x"},
		{"two equal rows change alike", "k|a", "p|x;p|x", "p|y;p|y", "x>y x>y"},
		{"unlike rows stay apart", "k|a|b", "p|0|0;p|1|2", "p|0|0;p|3|4", "-1,2 +3,4"},
		{"the nearest wins", "k|a|b|c", "p|1|x|y;p|1|2|3", "p|1|2|4", "-1,x,y 1,2,3>1,2,4"},
		{"spelling does not part rows", "k|a|b", "p|a|;p|b|", `p|B|"";p|A|""`, `b,NULL>B,"" a,NULL>A,""`},
		{"only key columns", "k", "p|", "p|;p|", "+"},
	} {
		f := newFixture(c.header).add(c.before, c.after)
		if got := sketch(onlyKey(t, f)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestColumnsMatchByName(t *testing.T) {
	f := newFixture("k|a|fresh|skip").add("p|s|stale|1;p|s|stale|2", "p|2|f|t;p|3|f|t")
	f.layout.OldSchema, f.layout.Compared = schemaOf("K|skip|gone|A"), []int{0, 1}
	key := onlyKey(t, f)
	if got, want := sketch(key), "1,NULL,s,stale>3,f,t,NULL"; got != want || !slices.Equal(key.Rows[0].Changed, []int{1}) {
		t.Errorf("got %s with %v changed, want %s", got, key.Rows[0].Changed, want)
	}
	if got := cells.Columns(f)[4]; got != (cells.Column{Name: "gone", InOld: true}) {
		t.Errorf("the removed column is %+v", got)
	}
}

// hugeKey has n rows that all change. Each is known by its first three cells
// together, none of which is unique, and the last cell names it for the test.
func hugeKey(n int, edit func(cells []string, random *rand.Rand)) *fixture {
	random := rand.New(rand.NewPCG(1, 2))
	var before, after []string
	for i := range n {
		r := []string{"p", fmt.Sprint(i % 97), fmt.Sprint(i / 97 % 101), fmt.Sprint(i / 97 / 101), fmt.Sprint(random.Uint32()), "same", "monday", fmt.Sprint(i)}
		before = append(before, strings.Join(r, "|"))
		edit(r, random)
		after = append(after, strings.Join(r, "|"))
	}
	random.Shuffle(n, func(i, j int) { after[i], after[j] = after[j], after[i] })
	f := newFixture("k|a|b|c|amount|note|day|name").add(strings.Join(before, ";"), strings.Join(after, ";"))
	f.layout.Compared = f.layout.Compared[:7]
	return f
}

func touch(r []string, _ *rand.Rand) { r[6] = "tuesday" }

func touchAndEdit(r []string, random *rand.Rand) {
	r[6], r[1+random.IntN(5)] = "tuesday", "edited"
}

func TestManyRowsFindTheirOwnPartners(t *testing.T) {
	for name, edit := range map[string]func([]string, *rand.Rand){"touched": touch, "touched and edited": touchAndEdit} {
		for _, n := range []int{12, 360, 30_000} {
			key := onlyKey(t, hugeKey(n, edit))
			for _, r := range key.Rows {
				// Another row may be as near as the true one, but never farther.
				if r.Old == nil || r.New == nil || *r.Old[7] != *r.New[7] && (name == "touched" || len(r.Changed) > 2) {
					t.Fatalf("%s, %d rows: %s became %s", name, n, text(r.Old), text(r.New))
				}
			}
			if len(key.Rows) != n {
				t.Errorf("%s: %d pairs of %d rows", name, len(key.Rows), n)
			}
		}
	}
}

func TestUndoingTheRowsGivesTheOldSide(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var sides [2][]string
		for s := range sides {
			for range 2 + random.IntN(90) {
				sides[s] = append(sides[s], fmt.Sprintf("p,%d,%d,%d", random.IntN(3), random.IntN(5), random.IntN(9)))
			}
		}
		join := func(rows []string) string { return strings.ReplaceAll(strings.Join(rows, ";"), ",", "|") }
		balance := map[string]int{}
		for s, rows := range sides {
			for _, r := range rows {
				balance[r] += 2*s - 1
			}
		}
		for _, r := range onlyKey(t, newFixture("k|a|b|c").add(join(sides[0]), join(sides[1]))).Rows {
			if r.Old != nil && balance[text(r.Old)] >= 0 || r.New != nil && balance[text(r.New)] <= 0 || len(r.Changed) > 2 {
				t.Fatalf("%s > %s should not be shown for %v", text(r.Old), text(r.New), sides)
			}
			balance[text(r.Old)]++
			balance[text(r.New)]--
		}
		delete(balance, "")
		for r, n := range balance {
			if n != 0 {
				t.Fatalf("%s is missing for %v", r, sides)
			}
		}
	}
}

func BenchmarkHugeKey(b *testing.B) {
	unrelated := func(r []string, random *rand.Rand) {
		r[1], r[2], r[4] = fmt.Sprint(random.IntN(97)), fmt.Sprint(random.IntN(1000)), fmt.Sprint(random.Uint32())
	}
	for name, edit := range map[string]func([]string, *rand.Rand){"touched": touch, "edited": touchAndEdit, "unrelated": unrelated} {
		for _, n := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				f := hugeKey(n, edit)
				for b.Loop() {
					if explain(b, f, cells.Options{}).MostChanged() == nil {
						b.Fatal("no column changed")
					}
				}
			})
		}
	}
}
