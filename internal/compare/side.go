package compare

import (
	"context"
	"fmt"

	"github.com/keydiff/keydiff/internal/pool"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/store"
)

// Side is keys and their digests, in the run's shards: a stored list or a dump.
// Its methods are safe for concurrent use.
type Side interface {
	// Size returns about the bytes of a shard.
	Size(shard int) int64
	// Load makes p one shard. buf is scratch space.
	Load(shard int, p *shard.Partition, buf *[]byte) error
}

// NoKeys is the side of a list that does not exist yet.
type NoKeys struct{ Bits shard.Bits }

func (NoKeys) Size(int) int64 { return 0 }

func (n NoKeys) Load(_ int, p *shard.Partition, _ *[]byte) error {
	p.Reset(n.Bits, 0)
	return nil
}

// Doubted is a side with every key in doubt.
type Doubted struct{ Side }

func (d Doubted) Load(i int, p *shard.Partition, buf *[]byte) error {
	err := d.Side.Load(i, p, buf)
	p.DoubtAll()
	return err
}

// Free gives up the memory of a side that will not be loaded again.
func Free(s Side) {
	switch s := s.(type) {
	case Doubted:
		Free(s.Side)
	case followed:
		Free(s.keys)
		Free(s.shifts)
		Free(s.doubted)
	case *Dump:
		if s.former != nil {
			Free(s.former)
		}
		s.entrySpace.Close()
		s.spellingSpace.Close()
	}
}

// shardWorker has the memory in which one worker loads shards.
type shardWorker struct {
	id        int
	partition shard.Partition
	buf       []byte
}

// eachShard visits the n shards of some sides, on as many workers as the budget
// has room for. Each worker makes its own visit.
func (r *Run) eachShard(ctx context.Context, m *Meter, n int, sides []Side, worker func(*shardWorker) func(shard int) error) error {
	// A shard is held with its index, and with what it is compared with or sorted
	// into. Keys' bytes may repeat, so the mean is a safer guide than the largest.
	var total int64
	for _, s := range sides {
		for i := range n {
			total += s.Size(i)
		}
	}
	need := 2*total/int64(n) + 1
	if need > r.Budget.Tables+r.Budget.Set {
		return fmt.Errorf("one of the %d shards of these keys needs %s; pass a --memory of at least %s", n, formatSize(need), formatSize(2*need+reserved))
	}
	workers := int(min(max(r.Budget.Tables/need, 1), int64(r.Budget.Workers)))
	return pool.Share(ctx, workers, n, func(id int) func(int) error {
		visit := worker(&shardWorker{id: id})
		return func(i int) error {
			defer m.Done.Add(1)
			return visit(i)
		}
	})
}

// Write makes a side the list of a store. Settings are asked for once the number
// of keys is known.
func (r *Run) Write(ctx context.Context, to *store.Store, from Side, keyWidth int, settings func(keys int64) any) error {
	return r.Phase(ctx, PhaseStore, int64(r.Bits.Shards()), func(ctx context.Context, m *Meter) error {
		return to.Replace(r.Bits, keyWidth, func(draft *store.Draft) (any, error) {
			err := r.eachShard(ctx, m, r.Bits.Shards(), []Side{from}, func(w *shardWorker) func(int) error {
				var sorted shard.Partition
				return func(i int) error {
					if err := from.Load(i, &w.partition, &w.buf); err != nil {
						return err
					}
					w.partition.SortInto(&sorted)
					return draft.Put(i, &sorted)
				}
			})
			return settings(draft.Keys()), err
		})
	})
}

// spellingsAt returns those of a key that is not absent.
func spellingsAt(p *shard.Partition, i, width int) (shard.Spellings, error) {
	s := p.Spellings(i)
	if !s.Valid(width) {
		return nil, &store.Damage{File: "a partition", Fault: "holds a key without its bytes"}
	}
	return s, nil
}

// Count checks and counts the keys of a side, as the old keys of a Tally.
func (r *Run) Count(ctx context.Context, s Side, keyWidth int) (total Tally, err error) {
	counts := make([]Tally, r.Bits.Shards())
	err = r.eachShard(ctx, &Meter{}, len(counts), []Side{s}, func(w *shardWorker) func(int) error {
		return func(i int) (err error) {
			if err := s.Load(i, &w.partition, &w.buf); err != nil {
				return err
			}
			counts[i], err = CountKeys(&w.partition, keyWidth)
			return err
		}
	})
	for _, t := range counts {
		total.Add(t)
	}
	return total, err
}

// CountKeys is Count for one shard.
func CountKeys(p *shard.Partition, keyWidth int) (t Tally, err error) {
	for i := range p.Entries {
		if p.Entries[i].Count == 0 {
			continue
		}
		if _, err := spellingsAt(p, i, keyWidth); err != nil {
			return t, err
		}
		t.addOld(&p.Entries[i])
	}
	return t, nil
}
