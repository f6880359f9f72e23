package value

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSettledCellsAreInForm(t *testing.T) {
	forms := map[Kind][]string{
		Int:       {"0", "7", "12345678", "1234567890123456"},
		Decimal:   {"0", "0.5", "10", "1861.37", "1234567890123456.0234567890123456"},
		Float:     {"0.000001", "1.5", "100", "1234567890.1234"},
		Bool:      {"true", "false"},
		Date:      {"2024-02-28", "1999-12-31"},
		Timestamp: {"2019-05-12 18:46:41", "2000-01-01 23:59:00"},
	}
	const alphabet = "0000123456789..--+e:T /\x00\xc3\xfetrue"
	random := rand.New(rand.NewPCG(1, 2))
	letter := func() byte { return alphabet[random.IntN(len(alphabet))] }
	settled := func(k Kind, cell []byte) bool {
		var w Window
		for i := range w {
			w[i] = letter()
		}
		copy(w[:], append(slices.Clip(cell), 0xFF))
		return k.Settled(&w, len(cell))
	}
	for kind := range JSON + 1 {
		normalize := Type{Kind: kind}.Normalizer()
		for _, form := range forms[kind] {
			if !settled(kind, []byte(form)) || !settled(kind, nil) {
				t.Errorf("the %s %q, or NULL, is not settled", kind, form)
			}
			for range 20_000 {
				cell := []byte(form)
				for range 1 + random.IntN(3) {
					at := random.IntN(len(cell) + 1)
					cell = slices.Replace(cell, at, min(at+random.IntN(2), len(cell)), []byte{letter()}[:random.IntN(2)]...)
				}
				if len(cell) == 0 || !settled(kind, cell) {
					continue
				}
				if got, err := normalize(nil, cell); err != nil || string(got) != string(cell) {
					t.Fatalf("the %s %q is settled, but reads as %q, %v", kind, cell, got, err)
				}
			}
		}
	}
}
