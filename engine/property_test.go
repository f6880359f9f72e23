package engine_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/keydiff/keydiff/engine"
)

// seeded runs a property with a fixed seed, unless -rapid.seed gives another.
func seeded(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(t, seed.Value.Set("1"))
	}
	rapid.Check(t, property)
}

var oddKeys = []string{"~", "", "0", "-0", "00", "007", "7", "-7", "-12", "-", "1.5", "a", "A", "a ", "é", "ab",
	"18446744073709551616", "9999999999999999999", "-100000000000000000000", "100000000000000000000", strings.Repeat("k", 5000)}

// randomTable has few values, so that two of them share keys and rows.
func randomTable(random *rand.Rand, rows int) table {
	d, keys := table{"id,a,b"}, 1+random.IntN(rows+1)
	for range rows {
		key := fmt.Sprint(random.IntN(keys))
		switch random.IntN(8) {
		case 0:
			key = oddKeys[random.IntN(len(oddKeys))]
		case 1:
			key = "a long start that many keys share " + key
		}
		d = append(d, key+",x,"+[]string{"~", "", "y"}[random.IntN(3)])
	}
	return d
}

// edited returns d shuffled, with some rows gone and some new.
func edited(random *rand.Rand, d table) table {
	out := slices.DeleteFunc(slices.Clone(d[1:]), func(string) bool { return random.IntN(10) == 0 })
	out = append(out, randomTable(random, len(d)/8+1)[1:]...)
	random.Shuffle(len(out), func(i, j int) { out[i], out[j] = out[j], out[i] })
	return append(table{d[0]}, out...)
}

// sortKeys is the documented order, written the slow way.
func sortKeys(keys []string) {
	number := func(key string) (*big.Int, bool) { return new(big.Int).SetString(key, 10) }
	slices.SortFunc(keys, func(a, b string) int {
		x, aWhole := number(a)
		y, bWhole := number(b)
		switch {
		case a == "~", aWhole && !bWhole && b != "~":
			return -1
		case b == "~", bWhole && !aWhole:
			return 1
		case aWhole:
			return cmp.Or(x.Cmp(y), cmp.Compare(strings.Count(b, "-"), strings.Count(a, "-")), cmp.Compare(len(b), len(a)))
		}
		return cmp.Compare(a, b)
	})
}

// oracle compares two tables with plain maps.
func oracle(before, after table) (c counts, changes []string) {
	was, now := before.byKey(), after.byKey()
	inOrder := map[string][]string{}
	for _, line := range after[1:] {
		key, _, _ := strings.Cut(line, ",")
		inOrder[key] = append(inOrder[key], line)
	}
	gone := slices.DeleteFunc(slices.Collect(maps.Keys(was)), func(key string) bool { return now[key] != nil })
	kept := slices.Collect(maps.Keys(now))
	sortKeys(gone)
	sortKeys(kept)
	for _, key := range gone {
		c[2]++
		changes = append(changes, "deleted,"+key+",~,~")
	}
	for _, key := range kept {
		op := "changed"
		switch {
		case slices.Equal(was[key], now[key]):
			c[3]++
			continue
		case was[key] == nil:
			op = "added"
			c[0]++
		default:
			c[1]++
		}
		for _, line := range inOrder[key] {
			changes = append(changes, op+","+line)
		}
	}
	return c, changes
}

func drawOptions(t *rapid.T) engine.Options {
	o := engine.Options{
		Key:       []string{"id"},
		Workers:   rapid.IntRange(1, 5).Draw(t, "workers"),
		Shards:    rapid.SampledFrom([]int{1, 2, 16, 0}).Draw(t, "shards"),
		BatchSize: rapid.SampledFrom([]int{0, 7, 300}).Draw(t, "batch size"),
	}
	if rapid.Bool().Draw(t, "starved") {
		return engine.Starved(o)
	}
	return o
}

func lossy(o engine.Options) engine.Options {
	o.MaxDeletes = "100%"
	return o
}

func drawSource(t *rapid.T, d table) engine.Source {
	size := rapid.SampledFrom([]int{3, 100, 5000}).Draw(t, "block")
	if rapid.Bool().Draw(t, "once") {
		return d.stream(size)
	}
	return engine.FromBatches(d.schema(), d.batches(size)...)
}

func drawRandom(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
}

func TestEveryWayOfComparingAgreesWithAMap(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		random := drawRandom(t)
		before := randomTable(random, rapid.SampledFrom([]int{0, 1, 10, 300, 4000}).Draw(t, "rows"))
		after := edited(random, before)
		wantCounts, want := oracle(before, after)

		gotCounts, got := diff(t, drawSource(t, before), drawSource(t, after), drawOptions(t))
		equal(t, "counts of two dumps", gotCounts, wantCounts)
		equal(t, "changes of two dumps", got, want)

		o := lossy(drawOptions(t))
		recording := o
		recording.MaxDeletes, recording.BatchSize = "", 0
		list, err := engine.Open("", recording)
		must(t, err)
		_, err = list.Snapshot(t.Context(), drawSource(t, before))
		must(t, err)
		must(t, list.SetOptions(o))
		other := newState().snapshot(t, after, recording).open(t, o)
		gotCounts, _ = diff(t, list.Source(), other.Source(), drawOptions(t))
		equal(t, "counts of two lists", gotCounts, wantCounts)
		gotCounts, _ = diff(t, drawSource(t, before), other.Source(), drawOptions(t))
		equal(t, "counts of a dump and a list", gotCounts, wantCounts)

		changes, err := list.Compare(t.Context(), drawSource(t, after))
		must(t, err)
		defer changes.Close()
		equal(t, "changes against a list", lines(t, changes), want)
		must(t, changes.Commit(t.Context()))
		gotCounts, _ = diff(t, list.Source(), other.Source(), drawOptions(t))
		equal(t, "counts after the commit", gotCounts, counts{3: int64(len(after.byKey()))})
	})
}

// Whatever goes wrong in one run, and whatever the next dump is, a run that ends
// well leaves the target equal to its dump.
func TestTargetEndsEqualToTheDump(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		random, s, to := drawRandom(t), newState(), newSink()
		to.info.Atomic = rapid.Bool().Draw(t, "atomic")
		to.step = func() error { return s.Step() }
		dumps := []table{randomTable(random, 60)}
		for range 8 {
			dump := edited(random, dumps[len(dumps)-1])
			if random.IntN(3) == 0 {
				dump = dumps[random.IntN(len(dumps))]
			}
			dumps = append(dumps, dump)
			o := lossy(drawOptions(t))
			to.reject = nil
			switch random.IntN(5) {
			case 0:
				o.MaxBatches = 1
			case 1:
				o.FromKey = []string{"20"}
			case 2:
				to.reject = func(c engine.Change) error { return []error{nil, errors.New("odd")}[len(c.Key)%2] }
			case 3:
				s.FailAt(1+random.IntN(40), true)
			}
			summary, err := s.sync(t, dump, to, o)
			s = (state{s.Crash(random)})
			if err == nil && summary.Remaining == 0 {
				equal(t, "the target", to.rows, dump.byKey())
				equal(t, "keys in doubt", s.status(t).InDoubt, 0)
			}
		}
		to.reject = nil
		s.mustSync(t, dumps[0], to, lossy(drawOptions(t)))
		equal(t, "the target at last", to.rows, dumps[0].byKey())
	})
}

// Under a rule that makes several spellings one key, the target ends with one set
// of rows for each key, under no spelling that it should have lost.
func TestRespelledKeysLeaveNoStaleRecords(t *testing.T) {
	folded := func(rows map[string][]string) []string {
		return slices.Sorted(slices.Values(strings.Fields(strings.ToLower(strings.Join(slices.Concat(slices.Collect(maps.Values(rows))...), " ")))))
	}
	seeded(t, func(t *rapid.T) {
		random, s, to := drawRandom(t), newState(), newSink()
		to.info.Atomic = rapid.Bool().Draw(t, "atomic")
		to.step = func() error { return s.Step() }
		for run := range 8 {
			dump := table{"id,v"}
			for range random.IntN(8) {
				dump = append(dump, fmt.Sprintf("%s,%d", []string{"ab", "Ab", "AB", "c", "C"}[random.IntN(5)], random.IntN(2)))
			}
			o := engine.Options{MaxDeletes: "100%", AcceptSchema: true, Shards: 2, BatchSize: 1 + random.IntN(3), MaxBatches: random.IntN(3)}
			o.Rules.IgnoreCase = run > 1
			to.reject = nil
			if random.IntN(4) == 0 {
				to.reject = func(c engine.Change) error { return map[bool]error{true: errors.New("in use")}[c.Respelled] }
			}
			s.FailAt(random.IntN(60), true)
			_, err := s.sync(t, dump, to, o)
			s = (state{s.Crash(random)})
			if err == nil {
				equal(t, "the target", folded(to.rows), folded(dump.byKey()))
			}
		}
	})
}
