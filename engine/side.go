package engine

import (
	"context"
	"fmt"

	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/store"
)

// side is keys and their digests, in the run's shards: a stored list or a dump.
// Its methods are safe for concurrent use.
type side interface {
	// Size returns about the bytes of a shard.
	Size(shard int) int64
	// Load makes p one shard. buf is scratch space.
	Load(shard int, p *shard.Partition, buf *[]byte) error
}

// noKeys is the side of a list that does not exist yet.
type noKeys struct{ bits shard.Bits }

func (noKeys) Size(int) int64 { return 0 }

func (n noKeys) Load(_ int, p *shard.Partition, _ *[]byte) error {
	p.Reset(n.bits, 0)
	return nil
}

// doubted is a side with every key in doubt.
type doubted struct{ side }

func (d doubted) Load(i int, p *shard.Partition, buf *[]byte) error {
	err := d.side.Load(i, p, buf)
	p.DoubtAll()
	return err
}

// freeEntries gives up the memory of a side that will not be loaded again.
func freeEntries(s side) {
	switch s := s.(type) {
	case doubted:
		freeEntries(s.side)
	case *dump:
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
func (r *run) eachShard(ctx context.Context, m *meter, n int, sides []side, worker func(*shardWorker) func(shard int) error) error {
	// A shard is held with its index, and with what it is compared with or sorted
	// into. Keys' bytes may repeat, so the mean is a safer guide than the largest.
	var total int64
	for _, s := range sides {
		for i := range n {
			total += s.Size(i)
		}
	}
	need := 2*total/int64(n) + 1
	if need > r.budget.tables+r.budget.set {
		return fmt.Errorf("one of the %d shards of these keys needs %s; pass a --memory of at least %s", n, size(need), size(2*need+reserved))
	}
	workers := int(min(max(r.budget.tables/need, 1), int64(r.budget.workers)))
	return r.share(ctx, workers, n, func(id int) func(int) error {
		visit := worker(&shardWorker{id: id})
		return func(i int) error {
			defer m.done.Add(1)
			return visit(i)
		}
	})
}

// write makes a side the list of a store. Settings are asked for once the number
// of keys is known.
func (r *run) write(ctx context.Context, to *store.Store, from side, keyWidth int, settings func(keys int64) settings) error {
	return r.phase(ctx, PhaseStore, int64(r.bits.Shards()), func(ctx context.Context, m *meter) error {
		return to.Replace(r.bits, keyWidth, func(draft *store.Draft) (any, error) {
			err := r.eachShard(ctx, m, r.bits.Shards(), []side{from}, func(w *shardWorker) func(int) error {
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
