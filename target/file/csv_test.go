package file

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/keydiff/keydiff/internal/testing/seeded"
	"github.com/keydiff/keydiff/row"
)

func TestCellsAreQuotedOnlyWhereTheyMustBe(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("aaaaaaaaaaaa ,\t\"\r\n\x00\x0e~\x7f¬¢þÿ😀")))
	seeded.Check(t, func(t *rapid.T) {
		delimiter := rapid.SampledFrom([]string{",", "\t"}).Draw(t, "delimiter")
		var r row.Row
		var want strings.Builder
		for _, cell := range rapid.SliceOfN(rapid.Ptr(text, true), 1, 12).Draw(t, "cells") {
			switch {
			case cell == nil:
				r = row.AppendNull(r)
			case *cell == "" || strings.ContainsAny(*cell, "\"\r\n"+delimiter):
				r = row.Append(r, *cell)
				want.WriteString(`"` + strings.ReplaceAll(*cell, `"`, `""`) + `"`)
			default:
				r = row.Append(r, *cell)
				want.WriteString(*cell)
			}
			want.WriteString(delimiter)
		}
		if got := string(appendCells(nil, r, delimiter[0])); got != want.String() {
			t.Fatalf("got %q, want %q", got, want.String())
		}
	})
}

func BenchmarkCSVRow(b *testing.B) {
	r := row.Of(strings.Fields(strings.Repeat("1234567 Lovelace 2024-01-31 ", 7))...)
	var line []byte
	b.SetBytes(int64(len(r)))
	for b.Loop() {
		line = appendCells(line[:0], r, ',')
	}
}
