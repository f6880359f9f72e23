// Package scantest reads sources in tests as the engine does.
package scantest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
)

// Rows returns the encoded rows of src. In each round all the workers claim a
// piece, and then read them backwards. Every other row is fetched again.
func Rows(t testing.TB, src feed.Source, workers int) ([]string, error) {
	t.Helper()
	rows, err := pass(t, src, workers, false)
	if errors.Is(err, feed.ErrRescan) {
		return pass(t, src, workers, true)
	}
	return rows, err
}

func pass(t testing.TB, src feed.Source, workers int, exact bool) (rows []string, err error) {
	ctx := context.Background()
	scan, err := src.Scan(ctx, exact)
	if err != nil {
		return nil, err
	}
	pool := make([]feed.Worker, workers)
	for i := range pool {
		pool[i] = scan.Worker()
	}
	for err == nil {
		var pieces [][]string
		for len(pieces) < workers && err == nil {
			err = pool[len(pieces)].Claim(ctx)
			if err == nil {
				pieces = append(pieces, nil)
			}
		}
		for i := range slices.Backward(pieces) {
			err = cmp.Or(pool[i].Read(ctx, func(b *feed.Block) error {
				pieces[i] = append(pieces[i], rowsOf(t, b)...)
				return nil
			}), err)
		}
		rows = append(rows, slices.Concat(pieces...)...)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, scan.Finish(err)
}

func rowsOf(t testing.TB, b *feed.Block) (rows []string) {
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
	return rows
}

// File returns an open file with the given content, until the test ends.
func File(t testing.TB, content string) *os.File {
	path := filepath.Join(t.TempDir(), "dump")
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

// FileRows returns the rows of a whole file.
func FileRows(t testing.TB, in text.Input, f *os.File, workers int) ([]string, error) {
	t.Helper()
	src, err := Whole(in, f)
	if err != nil {
		t.Fatal(err)
	}
	return Rows(t, src, workers)
}

// EverySplit reads content as a stream and as a file, in blocks of many sizes and
// with several numbers of workers, and passes each result to check.
func EverySplit(t testing.TB, content string, newParser func() text.Parser, check func(rows []string, err error)) {
	t.Helper()
	f := File(t, content)
	for size := 1; size <= len(content)+1; size++ {
		in := text.Input{Name: "dump", NewParser: newParser, BlockSize: size}
		check(Rows(t, text.Stream(in, strings.NewReader(content)), 1+size%4))
		if size < 80 && size%3 == len(content)%3 {
			check(FileRows(t, in, f, 1+size%5))
		}
	}
}

// Whole returns the source of all of a file.
func Whole(in text.Input, f *os.File) (feed.Source, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return text.File(in, f, 0, info.Size())
}
