package shard

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/keydiff/keydiff/internal/spill"
)

// entryOf is one row of key k.
func entryOf(k uint64) Entry {
	return Entry{Hi: rand.NewPCG(k, 0).Uint64(), Lo: uint32(k), Count: 1, Sum: Sum{Lo: k}}
}

// Keys whose hashes agree in their first 64 bits share a slot, a prefix and a
// place in the stored order.
func TestKeysThatDifferOnlyInTheLastBitsStayApart(t *testing.T) {
	var old, sorted Partition
	old.Reset(0, 0)
	var entries []Entry
	for lo := range uint32(40) {
		entries = append(entries, Entry{Hi: 1<<64 - 1, Lo: 40 - lo, Count: 1, Sum: Sum{Lo: uint64(lo)}})
	}
	old.Fold(entries)
	old.SortInto(&sorted)
	stored := sorted.Sections()
	err := old.Load(0, len(entries), len(stored[0]), func(sections [3][]byte) error {
		for i, s := range sections {
			copy(s, stored[i])
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}

	var m Matcher
	m.Start(&old.Table)
	m.Add(entries[1:])
	var missing []uint32
	keys, _, _ := m.Finish(func(at int, e *Entry) error {
		if e == nil || at < 0 || *e != old.Entries[at] {
			missing = append(missing, old.Entries[at].Lo)
		}
		return nil
	})
	if !slices.Equal(missing, []uint32{40}) || keys > 39 {
		t.Fatalf("keys %v differ, and %d were met", missing, keys)
	}
}

func BenchmarkCollectAndMatch(b *testing.B) {
	const rows, block, bits = 6_000_000, 700, Bits(8)
	for _, keys := range []int{rows, rows / 44} {
		entries := make([]Entry, rows)
		for i, k := range rand.New(rand.NewPCG(1, 1)).Perm(rows) {
			entries[i] = entryOf(uint64(k % keys))
		}
		collect := func(space *spill.Space) *Collection {
			c := NewCollection(bits, space, space, 1)
			w := c.Collector()
			for part := range slices.Chunk(entries, block) {
				if err := w.Add(part, false); err != nil {
					b.Fatal(err)
				}
			}
			w.Flush()
			return c
		}
		b.Run(fmt.Sprint("collect/keys=", keys), func(b *testing.B) {
			for b.Loop() {
				space := spill.NewSpace("", 1<<30)
				collect(space)
				space.Close()
			}
		})
		b.Run(fmt.Sprint("match/keys=", keys), func(b *testing.B) {
			space := spill.NewSpace("", 1<<30)
			defer space.Close()
			c := collect(space)
			var p Partition
			var m Matcher
			for b.Loop() {
				met := int64(0)
				for i := range bits.Shards() {
					b.StopTimer()
					_ = c.Load(i, &p, nil) // nothing has spilled
					b.StartTimer()
					m.Start(&p.Table)
					_ = c.Entries(i, nil, m.Add)
					n, _, _ := m.Finish(func(int, *Entry) error { met++; return nil })
					met += n
				}
				if met != int64(keys) {
					b.Fatalf("met %d keys", met)
				}
			}
		})
	}
}
