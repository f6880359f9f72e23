package cells_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/row"
)

func diff(t *testing.T, before, after engine.Source, o engine.Options) *engine.Changes {
	t.Helper()
	o.Key, o.OldRows = []string{"k"}, true
	changes, err := engine.Diff(t.Context(), before, after, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { changes.Close() })
	return changes
}

func TestRulesHideCellsButDoNotRespellThem(t *testing.T) {
	changes := diff(t, sourceOf(t, "k|n|a", "p|1.0|x ", "p|2.0|y"), sourceOf(t, "a|k|n", " y|p|2", "x|p|3.00"),
		engine.Options{Rules: engine.Rules{Trim: true, Types: map[string]string{"n": "decimal"}}})
	key := onlyKey(t, changes)
	if r := key.Rows[0]; len(key.Rows) != 1 || text(r.Old) != `"x ",p,1.0` || text(r.New) != "x,p,3.00" || fmt.Sprint(r.Changed) != "[2]" {
		t.Errorf("got %s with %v changed", sketch(key), r.Changed)
	}
}

// follow returns the options that a cause's flags stand for.
func follow(flags []string) (o engine.Options) {
	for i, flag := range flags {
		switch flag {
		case "--trim":
			o.Rules.Trim = true
		case "--ignore-case":
			o.Rules.IgnoreCase = true
		case "--empty-is-null":
			o.Rules.EmptyIsNull = true
		case "--null":
			o.Rules.Null = flags[i+1:]
		case "--ignore":
			o.Ignore = flags[i+1:]
		case "--type":
			column, typ, _ := strings.Cut(flags[i+1], "=")
			o.Rules.Types = map[string]string{column: typ}
		}
	}
	return o
}

func TestFlagsSettleAsManyKeysAsPromised(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	vocabulary := [][]string{
		{"a", "A", "a ", " A", "ſ", "S", "b"}, {"", `""`, " ", "NULL", `\N`}, {"1", "1.0", "01", "2", ""}, {"31/01/2024", "2024-01-31", "2024-02-01"},
	}
	var sides [2][]string
	for k := range 1500 {
		var r [4]string
		for s := range sides {
			for c, words := range vocabulary {
				if s == 0 || random.IntN(3) == 0 {
					r[c] = words[random.IntN(len(words))]
				}
			}
			sides[s] = append(sides[s], fmt.Sprint(k, "|", strings.Join(r[:], "|")))
		}
	}
	compare := func(o engine.Options) *engine.Changes {
		return diff(t, sourceOf(t, "k|a|b|c|d", sides[0]...), sourceOf(t, "k|a|b|c|d", sides[1]...), o)
	}
	result := explain(t, compare(engine.Options{}), cells.Options{})
	if len(result.Causes) != 9 {
		t.Errorf("the causes are %s", remedies(result))
	}
	for _, c := range result.Causes {
		// Two flags also settle the keys that need just one of them.
		several := strings.HasPrefix(c.Flags[len(c.Flags)-1], "--") && len(c.Flags) > 1
		if got := result.Summary.Changed - compare(follow(c.Flags)).Summary().Changed; got < c.Settled || got > c.Settled && !several {
			t.Errorf("%v settled %d keys, not %d", c.Flags, got, c.Settled)
		}
	}
}

// sourceOf returns a table whose rows are as parse reads them.
func sourceOf(tb testing.TB, header string, lines ...string) engine.Source {
	tb.Helper()
	var rows []row.Row
	for _, line := range lines {
		rows = append(rows, parse(line))
	}
	batch, err := columnar.Decode(schemaOf(header), slices.Values(rows))
	if err != nil {
		tb.Fatal(err)
	}
	defer batch.Release()
	src := columnar.FromBatches(batch.Schema(), []arrow.RecordBatch{batch})
	tb.Cleanup(src.Release)
	return src
}
