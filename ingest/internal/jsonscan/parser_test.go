package jsonscan_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/ingest/internal/jsonscan"
	"github.com/keydiff/keydiff/ingest/internal/testing/scantest"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// reference reads objects with encoding/json.
func reference(t testing.TB, dump string, keys []string) (rows []string) {
	dump = strings.NewReplacer("NaN", "1e7777", "Infinity", "1e8888").Replace(dump)
	restore := strings.NewReplacer("1e7777", "NaN", "1e8888", "Infinity")
	for d := json.NewDecoder(strings.NewReader(dump)); d.More(); {
		var raw map[string]json.RawMessage
		if err := d.Decode(&raw); err != nil {
			t.Fatalf("%q is not JSON: %v", dump, err)
		}
		object := map[string]string{}
		for k, v := range raw {
			object[restore.Replace(k)] = restore.Replace(string(v))
			if !slices.Contains(keys, restore.Replace(k)) {
				t.Fatalf("the key %q of %q was dropped", k, dump)
			}
		}
		var r row.Row
		for _, k := range keys {
			switch cell := object[k]; {
			case cell == "" || cell == "null":
				r = row.AppendNull(r)
			case cell[0] == '"':
				if err := json.Unmarshal([]byte(cell), &cell); err != nil {
					t.Fatal(err)
				}
				r = row.Append(r, cell)
			case cell[0] == '{' || cell[0] == '[':
				form, _ := value.Type{Kind: value.JSON}.Normalizer()(nil, []byte(cell))
				r = row.Append(r, form)
			default:
				r = row.Append(r, cell)
			}
		}
		rows = append(rows, string(r))
	}
	return rows
}

func randomLines(r *rand.Rand) (dump string) {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	keys := []string{`"id"`, `"a"`, `"a key that is longer than two words"`, `"a key that is longer than three"`, `"\u00e9\""`, `""`}
	space := pick("", "", " ")
	for range r.IntN(12) {
		if r.IntN(4) == 0 {
			r.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		}
		var members []string
		for _, k := range keys {
			if r.IntN(8) > 0 {
				members = append(members, k+":"+space+pick("", "", "", "\t")+pick(
					`""`, `"x"`, `"null"`, `"some longer text, é"`, `"\\"`, `"a\"}\n\ud83d\ude00\/"`, `null`, `true`, `false`,
					`0`, `-12.50`, `1E+3`, `12345678901234567890123`, `-Infinity`, `[]`, `{"z": [1.0, "]\""], "a": {}}`))
			}
		}
		dump += "{" + space + strings.Join(members, ","+space) + space + "}" + pick("\n", "\n", "\r\n", " \n\n")
	}
	return dump
}

func survey(t testing.TB, dump string, blockSize int) (names []string, err error) {
	in := text.Input{Name: "dump", NewParser: func() text.Parser { return jsonscan.NewSurveyor(jsonscan.Lines) }, BlockSize: blockSize}
	src := text.Stream(in, strings.NewReader(dump))
	if blockSize%2 == 1 {
		src, err = scantest.Whole(in, scantest.File(t, dump))
		if err != nil {
			t.Fatal(err)
		}
	}
	keys, err := jsonscan.Survey(t.Context(), src, 1+blockSize%4)
	for _, k := range keys {
		names = append(names, k.Name)
	}
	return names, err
}

func TestAgreesWithEncodingJSONAtEverySplit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		dump := randomLines(r)
		keys, err := survey(t, dump, 0)
		for size := 1; size < 12; size++ {
			if again, errAgain := survey(t, dump, size); err != nil || errAgain != nil || !slices.Equal(again, keys) {
				t.Fatalf("%q has the keys %q, %v, but in blocks of %d %q, %v", dump, keys, err, size, again, errAgain)
			}
		}
		want := reference(t, dump, keys)
		scantest.EverySplit(t, dump, func() text.Parser { return jsonscan.New(jsonscan.Lines, keys, nil) }, func(got []string, err error) {
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q:\n got %q, %v\nwant %q", dump, got, err, want)
			}
		})
	}
}

func TestEveryCutInsideAnObjectIsAFault(t *testing.T) {
	const line = `{"a": "x\u00e9\n", "b": [1, {"c": null}], "d": -1.5e3, "e": true, "f": 12}`
	for n := 1; n < len(line); n++ {
		for _, after := range []string{"", "\n" + line + "\n"} {
			if _, err := survey(t, line+"\n"+line[:n]+after, 0); !strings.HasPrefix(fmt.Sprint(err), "dump line 2: ") {
				t.Errorf("%s%q: %v", line[:n], after, err)
			}
		}
	}
}

func FuzzAcceptsOnlyWhatEncodingJSONReadsAlike(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		f.Add(randomLines(r), uint8(r.Int()))
	}
	f.Fuzz(func(t *testing.T, dump string, size uint8) {
		keys, err := survey(t, dump, 2*int(size))
		if err != nil || len(keys) == 0 {
			return
		}
		in := text.Input{NewParser: func() text.Parser { return jsonscan.New(jsonscan.Lines, keys, nil) }, BlockSize: int(size)}
		got, err := scantest.Rows(t, text.Stream(in, strings.NewReader(dump)), 2)
		// Only this parser takes a control character in a string as it is.
		lenient := strings.ContainsFunc(dump, func(c rune) bool { return c < ' ' && c != '\n' })
		if err != nil || lenient || strings.Contains(dump, "e7777") || strings.Contains(dump, "e8888") {
			return
		}
		if want := reference(t, dump, keys); !slices.Equal(got, want) {
			t.Fatalf("got %q; want %q", got, want)
		}
	})
}
