package parquetscan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

type record struct {
	ID     int64    `parquet:"id,delta"`
	Word   *string  `parquet:"word,dict"`
	Text   *string  `parquet:"text,plain"`
	Blob   *[]byte  `parquet:"blob,plain"`
	Prefix string   `parquet:"prefix,delta"`
	Tags   []string `parquet:"tags,list"`
}

func drawRecord(rng *rand.Rand, id int) (record, row.Row) {
	draw := func() string {
		if rng.IntN(20_000) == 0 {
			return strings.Repeat("é", 150_000)
		}
		return "abcdefghijklmnopqrstuvwxyz0123456789"[rng.IntN(37):]
	}
	r := record{ID: int64(id), Prefix: draw(), Tags: []string{}}
	want := row.Of(fmt.Sprint(id))
	for _, cell := range []**string{&r.Word, &r.Text} {
		if id/1000%4 == 0 || id/1000%4 > 1 && rng.IntN(3) > 0 {
			*cell = new(draw())
			want = row.Append(want, **cell)
		} else {
			want = row.AppendNull(want)
		}
	}
	if rng.IntN(2) == 0 {
		r.Blob = new([]byte(draw()))
		want = row.Append(want, fmt.Sprintf(`\x%x`, *r.Blob))
	} else {
		want = row.AppendNull(want)
	}
	for range rng.IntN(3) {
		r.Tags = append(r.Tags, draw())
	}
	tags, _ := json.Marshal(r.Tags)
	return r, row.Append(row.Append(want, r.Prefix), tags)
}

func TestWorkersAndFetchesAgreeAcrossPagesAndPieces(t *testing.T) {
	for name, c := range map[string]struct {
		rows    int
		options []parquet.WriterOption
	}{
		"one large group": {2*pieceRows + 7, []parquet.WriterOption{parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1)}},
		"small pages":     {20_000, []parquet.WriterOption{parquet.Compression(&parquet.Zstd), parquet.PageBufferSize(900), parquet.MaxRowsPerRowGroup(3001)}},
		"brotli":          {2000, []parquet.WriterOption{parquet.Compression(&parquet.Brotli)}},
	} {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			records, want := make([]record, c.rows), make([]row.Row, c.rows)
			for i := range records {
				records[i], want[i] = drawRecord(rng, i)
			}
			f, err := os.Create(filepath.Join(t.TempDir(), "a.parquet"))
			if err != nil {
				t.Fatal(err)
			}
			defer f.Close()
			if err := parquet.Write(f, records, c.options...); err != nil {
				t.Fatal(err)
			}
			src, err := Open("a.parquet", f)
			if err != nil {
				t.Fatal(err)
			}
			checkScan(t, src, want)
			pieces := src.(*source).pieces
			for range 8 {
				p := pieces[rng.IntN(len(pieces))]
				var spans []feed.Span
				var rows row.Row
				for r := p.from + rng.IntN(p.to-p.from); r < p.to; r += 1 + rng.IntN(1<<rng.IntN(13)) {
					at := p.first + int64(r)
					spans, rows = append(spans, feed.Span{Start: at, End: at + 1}), append(rows, want[at]...)
				}
				var b feed.Block
				if err := p.Fetch(spans, &b); err != nil || !bytes.Equal(b.Data, rows) {
					t.Fatalf("fetching from row %d gave other rows, %v", spans[0].Start, err)
				}
			}
		})
	}
}

func checkScan(t *testing.T, src feed.Source, want []row.Row) {
	seen := make([]bool, len(want))
	check := func(_ int, b *feed.Block) error {
		for i := range b.Len() {
			at := b.Base + int64(b.Marks[i])
			if seen[at] || !bytes.Equal(b.Row(i), want[at]) {
				return fmt.Errorf("%s is %.200v, not %.200v", b.Place(i), b.Row(i), want[at])
			}
			seen[at] = true
		}
		return nil
	}
	err := feed.Read(t.Context(), src, 3, func(int) feed.Consumer { return feed.Consumer{Add: check} }, func() { clear(seen) })
	if err != nil || slices.Contains(seen, false) {
		t.Fatalf("row %d is missing, or %v", slices.Index(seen, false), err)
	}
}
