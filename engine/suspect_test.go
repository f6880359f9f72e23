package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/testing/pack"
)

// nights runs the dumps of one list, each a folder of files.
type nights struct {
	*testing.T
	list *engine.List
}

func newNights(t *testing.T) nights {
	list, err := engine.Open("", engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return nights{t, list}
}

// night takes names and contents in turn, and commits the changes unless a guard refuses.
func (f nights) night(o engine.Options, files ...string) (engine.Summary, error) {
	f.Helper()
	dir := f.TempDir()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, file[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(file[1]), 0o600)); err != nil {
			f.Fatal(err)
		}
	}
	src, err := ingest.Open(f.Context(), dir, ingest.Options{})
	if err := errors.Join(err, f.list.SetOptions(byID(o))); err != nil {
		f.Fatal(err)
	}
	defer src.Release()
	changes, err := f.list.Compare(f.Context(), src)
	if err != nil {
		return engine.Summary{}, err
	}
	defer changes.Close()
	return changes.Summary(), changes.Commit(f.Context())
}

func (f nights) takes(o engine.Options, files ...string) engine.Summary {
	f.Helper()
	summary, err := f.night(o, files...)
	if err != nil {
		f.Fatal(err)
	}
	return summary
}

func (f nights) refuses(cause string, o engine.Options, files ...string) {
	f.Helper()
	_, err := f.night(o, files...)
	if _, refused := errors.AsType[*engine.GuardError](err); !refused || !strings.Contains(err.Error(), cause) {
		f.Errorf("got %v, want a refusal that mentions %q", err, cause)
	}
}

// valued returns a line for each of the keys from 1 to n.
func valued(n int, value func(id int) string) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprint(i+1, ",", value(i+1), "\n")
	}
	return all
}

func always(value string) func(int) string { return func(int) string { return value } }

func csv(lines ...[]string) []string {
	return []string{"a.csv", "id,v\n" + strings.Join(slices.Concat(lines...), "")}
}

func TestBrokenDumpsAreRefusedUntilAllowed(t *testing.T) {
	const keys = 30_000 // in several blocks
	whole := valued(keys, always("some value"))
	asText, cut := slices.Sorted(slices.Values(whole)), csv(whole)[1]
	cut = cut[:len(cut)-3]
	for name, c := range map[string]struct {
		guard engine.Guard
		cause string
		files []string
	}{
		"cut in a cell":        {engine.GuardUnfinished, "no line break", []string{"a.csv", cut}},
		"cut, then compressed": {engine.GuardUnfinished, "no line break", []string{"a.csv.gz", pack.Gzip(cut)}},
		"cut at a line end":    {engine.GuardUnfinished, "greatest key, 29989, and 11 keys", csv(whole[:keys-11])},
		"cut in text order":    {engine.GuardUnfinished, "greatest key", csv(asText[:keys-50])},
		"an empty part":        {engine.GuardUnfinished, "b.csv has no byte", append(csv(whole[1:]), "b.csv", "")},
		"a job at work":        {engine.GuardUnfinished, "_temporary", append(csv(whole), "_temporary/0/b.csv", "")},
		"an earlier dump":      {engine.GuardStale, "undo 1 later dump in 30,000 keys", csv(valued(keys, always("old")))},
		"a wiped column":       {engine.GuardBlanked, `"v" in any of its 30,000 rows`, csv(valued(keys/2, always("")), valued(keys, always(`""`))[keys/2:])},
		"an appended export":   {engine.GuardDoubled, "twice the rows", csv(whole, whole)},
	} {
		t.Run(name, func(t *testing.T) {
			f := newNights(t)
			f.takes(engine.Options{}, csv(valued(keys, always("old")))...)
			f.takes(engine.Options{Workers: 3}, csv(whole)...)
			f.refuses(c.cause, engine.Options{Workers: 1}, c.files...)
			f.refuses("--allow "+string(c.guard), engine.Options{}, c.files...)
			f.takes(engine.Options{Allow: []engine.Guard{c.guard}}, c.files...)
		})
	}
}

func TestWhatOnlyResemblesABrokenDumpIsTaken(t *testing.T) {
	var none engine.Options
	whole := valued(2000, always("x"))
	for name, dumps := range map[string][][]string{
		"ten keys lost at the end":       {csv(whole), csv(whole[:1990])},
		"the greatest key is not last":   {csv(whole), csv(whole[1979:1980], whole[:1979])},
		"the same dump again":            {csv(whole), csv(whole)},
		"a return in ten keys":           {csv(whole), csv(valued(10, always("y")), whole[10:]), csv(whole)},
		"an exporter with no last break": {{"a.csv", "id,v\n1,a"}, {"a.csv", "id,v\n1,b"}},
		"only the last break lost":       {{"a.csv", "id,v\n1,a\n"}, {"a.csv", "id,v\n1,a"}},
		"an empty part and no delete":    {csv(whole), append(csv(valued(2001, always("x"))), "b.csv", "")},
		"a rare value goes":              {csv(whole[:200], valued(2000, always(""))[200:]), csv(valued(2000, always("")))},
		"one value stays":                {csv(whole), csv(valued(1999, always("")), whole[1999:])},
		"a small table is wiped":         {csv(whole[:99]), csv(valued(99, always("")))},
		"half the keys double":           {csv(whole), csv(whole, whole[:1000])},
	} {
		t.Run(name, func(t *testing.T) {
			f := newNights(t)
			for _, files := range dumps {
				f.takes(none, files...)
			}
		})
	}

	f, ignoring := newNights(t), engine.Options{Ignore: []string{"night"}}
	for night, v := range []string{"a", "b", "a"} {
		f.takes(ignoring, "a.csv", "id,v,night\n"+strings.Join(valued(2000, always(fmt.Sprint(v, ",", night))), ""))
	}
	f.takes(engine.Options{Partial: true}, "a.csv", "id,v,night\n"+strings.Join(valued(500, always(",3")), ""))
}

func TestAnotherFilterMakesNoDumpStaleOrBlanked(t *testing.T) {
	f, dump := newNights(t), csv(valued(300, always("x")), valued(400, always(""))[300:])
	for _, where := range []string{"id > 0", "id > 300", "id > 0"} {
		f.takes(engine.Options{Where: where, MaxDeletes: "100%"}, dump...)
	}
}

func TestOrdinaryNightsTripNoGuard(t *testing.T) {
	for seed := range uint64(8) {
		random, f := rand.New(rand.NewPCG(seed, 0)), newNights(t)
		rows, next := valued(3000, always("x")), 3001
		for night := range 6 {
			rows = slices.DeleteFunc(rows, func(string) bool { return random.IntN(100) == 0 })
			for range random.IntN(30) {
				rows, next = append(rows, fmt.Sprint(next, ",", night, "\n")), next+1
			}
			if seed%2 == 0 {
				random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			}
			f.takes(engine.Options{}, csv(rows)...)
		}
	}
}

func TestGuardsThatAreAskedFor(t *testing.T) {
	f, whole := newNights(t), valued(100, always("x"))
	f.refuses("pass --init", engine.Options{Partial: true}, csv(whole)...)
	f.takes(engine.Options{Partial: true, Init: true, MaxChanges: "1%"}, csv(whole)...)
	more := csv(valued(3, always("y")), whole[4:], []string{"101,x\n"})
	f.refuses("--max-changes 5", engine.Options{MaxChanges: "4"}, more...)
	f.refuses("--max-changes 5", engine.Options{MaxChanges: "4.9%"}, more...)
	f.takes(engine.Options{MaxChanges: "5%", Unique: true}, more...)
	f.takes(engine.Options{}, csv(whole, whole[6:7])...)
	f.refuses("1 key with several rows, such as 7 with 2", engine.Options{Unique: true}, csv(whole, whole[6:7])...)
}
