package text

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unicode/utf8"
)

func TestValidAgreesWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"é", "€", "😀", "\xc3", "\xa9", "\xf0\x9f", "\x98\x80", "\xed\xa0\x80", "\xff"}
	for range 20_000 {
		text := bytes.Repeat([]byte{'a'}, 16<<10+r.IntN(70))
		for range 1 + r.IntN(3) {
			seam := []int{32, 64, 96, 8 << 10, 8<<10 + 32, 16 << 10}[r.IntN(6)]
			copy(text[seam-r.IntN(5):], pieces[r.IntN(len(pieces))])
		}
		if valid(text) != utf8.Valid(text) {
			t.Fatalf("valid is %v for %q", valid(text), bytes.ReplaceAll(text, []byte("aaaaaaaa"), []byte("A")))
		}
	}
}
