package csvscan_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/keydiff/keydiff/ingest/internal/csvscan"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/row"
)

// reference parses a byte at a time. ok is false if src has a fault.
func reference(src string, width int) (rows []string, ok bool) {
	var r row.Row
	var cell []byte
	var inside, quoted, filled bool
	src += "\n"
	for i := 0; i < len(src); i++ {
		c := src[i]
		switch {
		case inside && c == '"' && src[i+1] == '"':
			cell, i = append(cell, c), i+1
		case inside && c == '"':
			inside = false
		case inside:
			cell = append(cell, c)
		case c == ',' || c == '\n' || c == '\r':
			if quoted || len(cell) > 0 {
				r = row.Append(r, cell)
			} else {
				r = row.AppendNull(r)
			}
			cell, quoted = nil, false
			if c == ',' {
				continue
			}
			if r.Width() == width && len(r) > 1 {
				rows = append(rows, string(r))
			} else if filled {
				return nil, false
			}
			r, filled = nil, false
		case quoted:
			return nil, false
		case c == '"' && len(cell) == 0:
			inside, quoted, filled = true, true, true
		default:
			cell, filled = append(cell, c), filled || !strings.ContainsRune(" \t\x1a", rune(c))
		}
	}
	return rows, !inside && utf8.ValidString(src)
}

func input(width, blockSize int, header row.Row) text.Input {
	return text.Input{Name: "t.csv", BlockSize: blockSize, NewParser: func() text.Parser {
		return csvscan.New(text.Layout{Delimiter: ',', Width: width, Header: header})
	}}
}

// scan reads src as the engine does, and checks that every other row can be
// fetched again.
func scan(t testing.TB, src feed.Source, exact bool) (rows []string, err error) {
	ctx := context.Background()
	s, err := src.Scan(ctx, exact)
	if err != nil {
		t.Fatal(err)
	}
	emit := func(b *feed.Block) error {
		var spans []feed.Span
		var want []byte
		for i := range b.Len() {
			rows = append(rows, string(b.Row(i)))
			if b.Origin != nil && i%2 == 0 {
				spans = append(spans, feed.Span{Start: b.Base + int64(b.Marks[i]), End: b.Base + int64(b.Marks[i+1])})
				want = append(want, b.Row(i)...)
			}
		}
		if len(spans) > 0 {
			var again feed.Block
			if err := b.Origin.Fetch(spans, &again); err != nil || !bytes.Equal(again.Data, want) {
				t.Fatalf("fetched %q, %v; want %q", again.Data, err, want)
			}
		}
		return nil
	}
	workers := []feed.Worker{s.Worker(), s.Worker()}
	for i := 0; err == nil; i++ {
		if err = workers[i%2].Claim(ctx); err == nil {
			err = workers[i%2].Read(ctx, emit)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if err = s.Finish(err); errors.Is(err, feed.ErrRescan) && !exact {
		return scan(t, src, true)
	}
	return rows, err
}

func tempFile(t testing.TB, content string) *os.File {
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func scanFile(t testing.TB, in text.Input, f *os.File) ([]string, error) {
	src, err := text.File(in, f, 0)
	if err != nil {
		t.Fatal(err)
	}
	return scan(t, src, false)
}

func agree(t testing.TB, src string, width int, got []string, err error) {
	t.Helper()
	want, ok := reference(src, width)
	if ok != (err == nil) || ok && !slices.Equal(got, want) {
		t.Fatalf("%q:\n got %q, %v\nwant %q, ok=%v", src, got, err, want, ok)
	}
}

func randomCSV(r *rand.Rand, width int) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	quoting := r.IntN(4)
	var b strings.Builder
	for range r.IntN(25) {
		for c := range width {
			if c > 0 {
				b.WriteByte(',')
			}
			if r.IntN(3) >= quoting {
				b.WriteString(pick("", "a", "é", "plain text", "x", strings.Repeat("z", r.IntN(90)), pick("b", "c", `5" nail`)))
				continue
			}
			b.WriteByte('"')
			for range r.IntN(4) {
				b.WriteString(pick(`""`, ",", "\n", "\r\n", "word", "\uFEFF", "\na,b,c\na,b\n"))
			}
			b.WriteByte('"')
		}
		b.WriteString(pick("\n", "\n", "\n", "\r\n", "\r\n", "\r", "\n\n", "\n \n"))
	}
	s := b.String()
	if at := r.IntN(len(s) + 1); r.IntN(4) == 0 {
		s = s[:at] + pick(`"`, ",", "\n", "\xff", "") + pick(s[at:], "")
	}
	return s
}

func TestAgreesWithReferenceAtEverySplit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 200 {
		width := 1 + r.IntN(4)
		src := randomCSV(r, width)
		for size := 1; size <= len(src)+1; size++ {
			got, err := scan(t, text.Stream(input(width, size, nil), strings.NewReader(src)), false)
			agree(t, src, width, got, err)
		}
		f := tempFile(t, src)
		for size := 1 + i%3; size < 80; size += 3 {
			got, err := scanFile(t, input(width, size, nil), f)
			agree(t, src, width, got, err)
		}
	}
}

func FuzzScanner(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range uint8(20) {
		f.Add(randomCSV(r, int(1+i%4)), i, uint16(r.IntN(600)))
	}
	f.Fuzz(func(t *testing.T, src string, width uint8, size uint16) {
		w := int(1 + width%4)
		got, err := scan(t, text.Stream(input(w, int(size), nil), strings.NewReader(src)), false)
		agree(t, src, w, got, err)
	})
}

func TestFaultsNameTheirPhysicalLine(t *testing.T) {
	for _, eol := range []string{"\n", "\r\n", "\r"} {
		good := strings.Repeat("1,\"two"+eol+"lines\""+eol+eol, 100)
		for bad, cause := range map[string]string{
			"1":                 "1 cell, but the header has 2",
			"1,2,3":             "3 cells",
			`1,"open`:           "never closed",
			"1,caf\xe9":         "--encoding",
			"k,v":               "header comes again",
			"\uFEFF\"k\",\"v\"": "header comes again",
		} {
			f := tempFile(t, good+bad+eol+good)
			for _, size := range []int{7, 100, 0} {
				_, err := scanFile(t, input(2, size, row.Of("k", "v")), f)
				if text := fmt.Sprint(err); !strings.HasPrefix(text, "t.csv line 301: ") || !strings.Contains(text, cause) {
					t.Errorf("%q with %q, blocks of %d: %v", bad, eol, size, err)
				}
			}
		}
	}
}

func TestRowSizeLimit(t *testing.T) {
	longest := "1," + strings.Repeat("x", row.MaxSize-2)
	if rows, err := scanFile(t, input(2, 0, nil), tempFile(t, "0,0\n"+longest+"\r\n2,2\n")); len(rows) != 3 {
		t.Errorf("a row at the limit: %d rows, %v", len(rows), err)
	}
	_, err := scanFile(t, input(2, 0, nil), tempFile(t, "0,0\n"+longest+"xx\n2,2\n"))
	if !strings.Contains(fmt.Sprint(err), "line 2: a row is longer than the limit of 64 MiB") {
		t.Errorf("a row past the limit: %v", err)
	}
}

func TestFileThatChangesIsRefused(t *testing.T) {
	f := tempFile(t, "1,2\n3,4\n")
	src, err := text.File(input(2, 0, nil), f, 0)
	if err := errors.Join(err, os.Truncate(f.Name(), 4)); err != nil {
		t.Fatal(err)
	}
	if _, err := scan(t, src, false); !errors.Is(err, feed.ErrChanged) {
		t.Errorf("got %v", err)
	}
}
