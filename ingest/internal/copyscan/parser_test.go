package copyscan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/ingest/internal/copyscan"
	"github.com/keydiff/keydiff/ingest/internal/testing/scantest"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/row"
)

// dialect writes cells as a server does.
type dialect struct {
	copyscan.Config
	escaper    *strings.Replacer
	quote, eol string
}

func dialects(width int) []dialect {
	tabs, commas := text.Layout{Delimiter: '\t', Width: width}, text.Layout{Delimiter: ',', Width: width}
	postgres := strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "é", `\303\xa9`, "\x00", `\000`)
	mysql := strings.NewReplacer(`\`, `\\`, "\t", "\\\t", "\n", "\\\n", "\x00", `\0`)
	enclosed := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", "\\\n", "\x00", `\0`)
	return []dialect{
		{copyscan.Config{Layout: tabs}, postgres, "", "\n"},
		{copyscan.Config{Layout: tabs}, postgres, "", "\r\n"},
		{copyscan.Config{Layout: tabs, MySQL: true}, mysql, "", "\n"},
		{copyscan.Config{Layout: commas, MySQL: true}, enclosed, `"`, "\n"},
		{copyscan.Config{Layout: commas, MySQL: true, CRLF: true}, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", "\\\r"), `"`, "\r\n"},
		{copyscan.Config{Layout: tabs, MySQL: true, CRLF: true}, strings.NewReplacer(`\`, `\\`, "\t", "\\\t", "\r", "\\\r"), "", "\r\n"},
	}
}

func (d dialect) parser() text.Parser { return copyscan.New(d.Config) }

func (d dialect) random(r *rand.Rand) (dump string, rows []string) {
	pieces := []string{`\`, `\N`, `\.`, "N", "\t", "\n", "\r", `"`, ",", "é", "\x00", "7", "some plain text", strings.Repeat("z", 70)}
	for range r.IntN(12) {
		var want row.Row
		least := r.IntN(2) * (len(pieces) - 3) // half the rows need no escape
		cells := make([]string, d.Width)
		for i := range cells {
			if r.IntN(5) == 0 {
				want, cells[i] = row.AppendNull(want), `\N`
				continue
			}
			for range r.IntN(4) {
				cells[i] += pieces[max(r.IntN(len(pieces)), least)]
			}
			want, cells[i] = row.Append(want, cells[i]), d.quote+d.escaper.Replace(cells[i])+d.quote
		}
		dump, rows = dump+strings.Join(cells, string(d.Delimiter))+d.eol, append(rows, string(want))
	}
	return dump, rows
}

func TestReadsWhatServersWriteAtEverySplit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 40 {
		for _, d := range dialects(1 + i%4) {
			dump, want := d.random(r)
			scantest.EverySplit(t, dump, d.parser, func(got []string, err error) {
				if err != nil || !slices.Equal(got, want) {
					t.Fatalf("%q:\n got %q, %v\nwant %q", dump, got, err, want)
				}
			})
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for _, c := range []struct {
		dialect     int
		dump, cause string
	}{
		{0, "a\tb\nc\n", "1 cell"},
		{0, "a\tb\nc\td\\", "backslash ends"},
		{0, "a\tb\nc\t\\377\n", "not UTF-8"},
		{0, "a\tb\nc\td\xff\n", "not UTF-8"},
		{3, "a,b\nc,\"d\ne,f\n", "quote"},
		{3, "a,b\nc,\"d\"e\n", "quote"},
	} {
		scantest.EverySplit(t, c.dump, dialects(2)[c.dialect].parser, func(_ []string, err error) {
			if got := fmt.Sprint(err); !strings.HasPrefix(got, "dump line 2: ") || !strings.Contains(got, c.cause) {
				t.Fatalf("%q: %v", c.dump, err)
			}
		})
	}
}

func FuzzBlockSizeMakesNoDifference(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for i, d := range dialects(2) {
		dump, _ := d.random(r)
		f.Add(dump, uint8(i), uint8(9))
	}
	f.Fuzz(func(t *testing.T, dump string, which, size uint8) {
		read := func(size int) ([]string, error) {
			in := text.Input{NewParser: dialects(2)[which%6].parser, BlockSize: size}
			return scantest.Rows(t, text.Stream(in, strings.NewReader(dump)), 2)
		}
		want, wantErr := read(len(dump) + 1)
		got, err := read(int(size) + 1)
		if (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
		for _, r := range got {
			if cells := row.Row(r).Cells(nil); len(cells) != 2 || !row.Valid(cells[0]) || !row.Valid(cells[1]) {
				t.Fatalf("%q is not two cells of text", r)
			}
		}
	})
}
