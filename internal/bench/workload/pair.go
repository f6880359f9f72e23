package workload

import (
	"fmt"
	"math"
	"math/bits"
)

// MaxRows is the largest size of a Pair.
const MaxRows = 1 << 40

// Side is one of the two dumps of a Pair.
type Side uint8

// The sides.
const (
	Old Side = iota
	New
)

// String returns "old" or "new".
func (s Side) String() string { return [...]string{"old", "new"}[s] }

// Pair is an old and a new dump. It is safe for concurrent use.
//
// Each row of either side has a slot, and a key's slots are neighbours. A side
// visits the slots in its own order and leaves out the keys that it lacks.
type Pair struct {
	Shape Shape

	seed  uint64
	keys  uint64
	slots uint64
	// Under Fanout, row counts repeat every cycleKeys keys: starts holds the
	// first slot of each key of a cycle, and owners the key of each slot.
	starts []uint64
	owners []uint16

	columns  []column
	editable []int
	vocabulary
}

const (
	cycleKeys = 4096
	maxFanout = 360
	// Each run of fateKeys keys has one added, one deleted and two changed.
	fateKeys = 200
)

// NewPair returns the pair with about this many rows on each side.
func NewPair(shape Shape, rows int64, seed uint64) (*Pair, error) {
	if rows < 1 || rows > MaxRows {
		return nil, fmt.Errorf("cannot generate %d rows; ask for 1 to %d", rows, MaxRows)
	}
	p := &Pair{Shape: shape, seed: mix(seed + golden), slots: uint64(rows)}
	if shape.Churn == TwoPercent {
		p.slots += p.slots / (fateKeys - 1)
	}
	if shape.Spread == Fanout {
		p.planFanout()
	}
	last, _ := p.locate(p.slots - 1)
	p.keys = last + 1
	p.vocabulary = newVocabulary(p.seed)
	p.planColumns()
	return p, nil
}

// planFanout deals out the quantiles of an exponential distribution.
func (p *Pair) planFanout() {
	const mean = 43.5
	order := newShuffle(cycleKeys, p.seed)
	for k := range uint64(cycleKeys) {
		share := (float64(order.at(k)) + 0.5) / cycleKeys
		p.starts = append(p.starts, uint64(len(p.owners)))
		for range min(1+int(-mean*math.Log(share)), maxFanout) {
			p.owners = append(p.owners, uint16(k))
		}
	}
}

// locate returns the key that owns a slot, and which of its rows the slot is.
func (p *Pair) locate(slot uint64) (key, nth uint64) {
	switch p.Shape.Spread {
	case Fanout:
		cycle, at := slot/uint64(len(p.owners)), slot%uint64(len(p.owners))
		owner := p.owners[at]
		return cycle*cycleKeys + uint64(owner), at - p.starts[owner]
	case Skewed:
		if slot <= p.slots/2 {
			return 0, slot
		}
		return slot - p.slots/2, 0
	}
	return slot, 0
}

// rowCount returns the number of rows that a key has on a side that has it.
func (p *Pair) rowCount(key uint64) uint64 { return p.firstSlot(key+1) - p.firstSlot(key) }

func (p *Pair) firstSlot(key uint64) uint64 {
	switch {
	case p.Shape.Spread == Fanout:
		return min(key/cycleKeys*uint64(len(p.owners))+p.starts[key%cycleKeys], p.slots)
	case p.Shape.Spread == Skewed && key > 0:
		return key + p.slots/2
	}
	return key
}

// fate is what happens to a key between the sides.
type fate string

const (
	unchanged fate = ""
	added     fate = "added"
	changed   fate = "changed"
	deleted   fate = "deleted"
)

func (p *Pair) fate(key uint64) fate {
	switch {
	case p.Shape.Churn == NoChange, p.Shape.Spread == Skewed && key == 0:
		return unchanged
	case p.Shape.Churn == AllChanged:
		return changed
	}
	// 77 is coprime to fateKeys, so the ranks of a run are all different.
	switch (key + mix(p.seed^key/fateKeys)>>8) * 77 % fateKeys {
	case 0:
		return added
	case 1:
		return deleted
	case 2, 3:
		return changed
	}
	return unchanged
}

func (f fate) on(side Side) bool { return f != [...]fate{added, deleted}[side] }

// shuffle is a seeded permutation of 0 to n-1 that takes no memory.
type shuffle struct {
	n, mask, seed uint64
	shift         int
}

func newShuffle(n, seed uint64) shuffle {
	width := bits.Len64(n - 1)
	return shuffle{n: n, mask: 1<<width - 1, seed: mix(seed), shift: width/2 + 1}
}

// at walks a permutation of the next power of two until it is back in range.
func (s shuffle) at(i uint64) uint64 {
	for {
		for round := range 3 {
			i = (i*golden + s.seed>>(8*round)) & s.mask
			i ^= i >> s.shift
		}
		if i < s.n {
			return i
		}
	}
}

const golden = 0x9E3779B97F4A7C15

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// dice is a random number that is used up a few bits at a time.
type dice uint64

// roll returns a number below n.
func (d *dice) roll(n int) int {
	hi, lo := bits.Mul64(uint64(*d), uint64(n))
	*d = dice(lo)
	return int(hi)
}
