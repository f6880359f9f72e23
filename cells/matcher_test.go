package cells

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
)

// manyOf returns a matcher whose new rows are the old ones, with the given
// columns drawn again.
func manyOf(redrawn ...int) *matcher {
	const width = 6
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() uint32 { return random.Uint32N(manyRows) * 2654435761 }
	m := &matcher{}
	m.reset(manyRows, manyRows, width)
	for i := range 2 * manyRows * width {
		if old := i - manyRows*width; old < 0 || slices.Contains(redrawn, i%width) {
			m.cells = append(m.cells, draw())
		} else {
			m.cells = append(m.cells, m.cells[old])
		}
	}
	return m
}

func TestOnlyFruitfulSortsAreMade(t *testing.T) {
	for _, redrawn := range [][]int{{0}, {0, 1, 2}} {
		m := manyOf(redrawn...)
		m.match(t.Context())
		if len(m.free) > manyRows/1000 {
			t.Errorf("with columns %v redrawn, %d rows are unpaired", redrawn, len(m.free))
		}
	}
	m := manyOf(0, 1, 2, 3, 4, 5)
	m.match(t.Context())
	if len(m.free) != 2*manyRows || !slices.IsSortedFunc(m.free, func(a, b entry) int { return int(a.row - b.row) }) {
		t.Error("unrelated rows were sorted or paired")
	}
}

func TestPairingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	m := manyOf(0)
	m.match(ctx)
	if len(m.free) != 2*manyRows {
		t.Errorf("%d rows were paired", 2*manyRows-len(m.free))
	}
}
