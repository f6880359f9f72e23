package simd_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/row"
)

func TestEnds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for size := range 400 {
		data, want, sparse := make(row.Row, size), []int32{0}, 1+rng.IntN(20)
		for i := range data {
			data[i] = byte(0x7E + 0x80*rng.IntN(2))
			if rng.IntN(sparse) == 0 {
				data[i], want = row.End, append(want, int32(i+1))
			}
		}
		if got := simd.Ends([]int32{0}, data); !slices.Equal(got, want) {
			t.Fatalf("%x: got %v, want %v", []byte(data), got, want)
		}
	}
}
