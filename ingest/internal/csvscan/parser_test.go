package csvscan_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/ingest/internal/csvscan"
	"github.com/keydiff/keydiff/ingest/internal/testing/scantest"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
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
		return csvscan.New(text.Layout{Delimiter: ',', Width: width, Header: header}, csvscan.Dialect{})
	}}
}

func scanFile(t testing.TB, in text.Input, f *os.File) ([]string, error) {
	return scantest.FileRows(t, in, f, 3)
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
	for i := range 240 {
		width := 1 + r.IntN(4)
		src := randomCSV(r, width)
		kernels := csvscan.Kernels(text.Layout{Delimiter: ',', Width: width})
		scantest.EverySplit(t, src, kernels[i%len(kernels)], func(got []string, err error) { agree(t, src, width, got, err) })
	}
}

// A wrong guess is safe, but costs a second scan on one worker.
func TestRowStartsAreFoundAmongLongCellsOfProse(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	words := []string{"word ", "other ", "more ", "text ", "last, ", "line\n", `""said"" `}
	for _, format := range []string{"%d,x,\"%s\"\n", "%d,\"%s\",x\r\n"} {
		for _, vocabulary := range []int{6, 7} {
			var dump strings.Builder
			for id := range 100 {
				var cell strings.Builder
				for range r.IntN(3000) {
					cell.WriteString(words[r.IntN(vocabulary)])
				}
				fmt.Fprintf(&dump, format, id, cell.String())
			}
			src, err := scantest.Whole(input(3, 512, nil), scantest.File(t, dump.String()))
			if err == nil {
				err = feed.Read(t.Context(), src, 2, func(int) feed.Consumer {
					return feed.Consumer{Add: func(int, *feed.Block) error { return nil }}
				}, func() { t.Errorf("%q with %d words: a guess was wrong", format, vocabulary) })
			}
			if err != nil {
				t.Errorf("%q with %d words: %v", format, vocabulary, err)
			}
		}
	}
}

func TestCellThatHoldsATableIsOneCell(t *testing.T) {
	inner := strings.Repeat("1,2,3\n", 500)
	src := strings.Repeat("a,b,\""+inner+"\"\n"+inner, 5)
	for workers := 1; workers < 5; workers++ {
		got, err := scantest.FileRows(t, input(3, 20*workers, nil), scantest.File(t, src), workers)
		agree(t, src, 3, got, err)
	}
}

func TestEveryKernelTakesOnlyUTF8(t *testing.T) {
	edges := []byte{'a', 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1, 0xC2, 0xDF, 0xE0, 0xE1, 0xED, 0xEF, 0xF0, 0xF1, 0xF4, 0xF5, 0xFE, 0xFF}
	followers := []byte{'a', 0x80, 0xBF, 0xC2}
	for _, kernel := range csvscan.Kernels(text.Layout{Delimiter: ',', Width: 1}) {
		for i := range len(edges) * len(edges) * len(followers) * len(followers) {
			src := []byte(strings.Repeat("a", 100) + "\n" + strings.Repeat("b", 100))
			pair := i / 16
			copy(src[[]int{0, 14, 61, 62, 63, 96}[pair%6]:], []byte{edges[pair/len(edges)], edges[pair%len(edges)], followers[i/4%4], followers[i%4]})
			_, err := scantest.Rows(t, text.Stream(text.Input{NewParser: kernel, BlockSize: 256}, strings.NewReader(string(src))), 1)
			if (err == nil) != utf8.Valid(src) {
				t.Fatalf("%q: %v", src, err)
			}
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
		for _, kernel := range csvscan.Kernels(text.Layout{Delimiter: ',', Width: w}) {
			got, err := scantest.Rows(t, text.Stream(text.Input{NewParser: kernel, BlockSize: int(size)}, strings.NewReader(src)), 2)
			agree(t, src, w, got, err)
		}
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
			f := scantest.File(t, good+bad+eol+good)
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
	if rows, err := scanFile(t, input(2, 0, nil), scantest.File(t, "0,0\n"+longest+"\r\n2,2\n")); len(rows) != 3 {
		t.Errorf("a row at the limit: %d rows, %v", len(rows), err)
	}
	_, err := scanFile(t, input(2, 0, nil), scantest.File(t, "0,0\n"+longest+"xx\n2,2\n"))
	if !strings.Contains(fmt.Sprint(err), "line 2: a row is longer than the limit of 64 MiB") {
		t.Errorf("a row past the limit: %v", err)
	}
}

func TestFileThatChangesIsRefused(t *testing.T) {
	f := scantest.File(t, "1,2\n3,4\n")
	src, err := scantest.Whole(input(2, 0, nil), f)
	if err := errors.Join(err, os.Truncate(f.Name(), 4)); err != nil {
		t.Fatal(err)
	}
	if _, err := scantest.Rows(t, src, 2); !errors.Is(err, fault.ErrSourceChanged) {
		t.Errorf("got %v", err)
	}
}
