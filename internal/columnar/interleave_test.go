package columnar

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/keydiff/keydiff/row"
)

func TestKernelsInterleaveTheSameRowsWithinTheirRoom(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		lanes, want := make([]lane, 1+rng.IntN(6)), make([]row.Row, 1+rng.IntN(20))
		for i := range lanes {
			l := &lanes[i]
			for range 1 << rng.IntN(9) {
				l.data = append(l.data, byte('a'+rng.IntN(26)))
			}
			for r := range want {
				start := rng.IntN(len(l.data) + 1)
				span := SpanOf(start, rng.IntN(len(l.data)-start+1)) * Span(min(rng.IntN(5), 1))
				l.spans = append(l.spans, span)
				want[r] = row.AppendCell(want[r], (&Cells{Data: l.data, Spans: l.spans}).Cell(r))
			}
		}
		all := slices.Concat(want...)
		limit := rng.IntN(2 * len(all))
		room := limit + (len(lanes)+1)*(stride+1)
		for _, kernel := range []func([]byte, int, int, []lane, []int32) int{interleaveKernel, interleavePortable} {
			dst, ends := make([]byte, room+64), make([]int32, len(want)+1)
			n := kernel(dst[:room], 0, limit, lanes, ends[1:])
			for r := range n {
				if got := dst[ends[r]:ends[r+1]]; !bytes.Equal(got, want[r]) {
					t.Fatalf("got %q, want %q", got, []byte(want[r]))
				}
			}
			if n < len(want) && limit >= len(all) || !bytes.Equal(dst[room:], make([]byte, 64)) {
				t.Fatalf("wove %d of %d rows, or wrote past its room", n, len(want))
			}
		}
	}
}

func TestEveryHalfFloatSurvives(t *testing.T) {
	for h := range 1 << 16 {
		if got := narrowHalf(float64(widenHalf(uint16(h)))); got != uint16(h) && h&^halfSign <= halfInfinity {
			t.Fatalf("%04x came back as %04x", h, got)
		}
	}
}
