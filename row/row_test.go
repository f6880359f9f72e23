package row_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keydiff/keydiff/row"
)

func TestEncodingIsFrozenAndRoundTrips(t *testing.T) {
	cells := [][]byte{[]byte("a,\x1f"), nil, {}, []byte("é")}
	var r row.Row
	for _, c := range cells {
		r = row.AppendCell(r, c)
	}
	if want := "a,\x1f\xff\xff\xfe\xffé\xff"; string(r) != want {
		t.Errorf("got %q, want %q", []byte(r), want)
	}
	if diff := cmp.Diff(cells, r.Cells(nil)); diff != "" {
		t.Error(diff)
	}
	if got, want := r.String(), `"a,\x1f",NULL,"",é`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEnds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for size := range 400 {
		data, want, sparse := make(row.Row, size), []int32{0}, 1+rng.IntN(20)
		for i := range data {
			if data[i] = byte(0x7E + 0x80*rng.IntN(2)); rng.IntN(sparse) == 0 {
				data[i], want = row.End, append(want, int32(i+1))
			}
		}
		if got := row.Ends([]int32{0}, data); !slices.Equal(got, want) {
			t.Fatalf("%x: got %v, want %v", []byte(data), got, want)
		}
	}
}
