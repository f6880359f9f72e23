package compare

import (
	"context"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/state"
)

// followed is a list's keys under a run's types.
type followed struct {
	// keys have their old digests, to which shifts add. doubted only names keys.
	keys, shifts, doubted *Dump
}

func (f followed) Size(i int) int64 { return f.keys.Size(i) }

func (f followed) Load(i int, p *shard.Partition, buf *[]byte) error {
	if err := f.keys.Load(i, p, buf); err != nil {
		return err
	}
	if err := f.shifts.Entries(i, buf, p.Fold); err != nil {
		return err
	}
	return f.doubted.Entries(i, buf, func(entries []shard.Entry) {
		for n := range entries {
			p.Entries[p.Find(&entries[n])].Count |= shard.Doubt
		}
	})
}

// Follow returns a list as it would be if it had been made with the types of a dump's
// binding. Each key is filed anew by its spellings. If the dump was also hashed under the
// list's own types, each key that those call unchanged takes the dump's digest. The other
// digests stay, and so go on differing until their keys are delivered.
func (r *Run) Follow(ctx context.Context, list *state.List, now *Dump) (Side, error) {
	keys, err := now.Binding.BindKeys()
	if err != nil {
		return nil, err
	}
	how := Reading{Binding: keys, crowded: true}
	f := followed{r.newDump(how), r.newDump(how), r.newDump(how)}
	err = r.Phase(ctx, PhaseReadOld, 2*int64(r.Bits.Shards()), func(ctx context.Context, m *Meter) error {
		if err := r.refile(ctx, m, list, keys, f); err != nil || now.former == nil {
			return err
		}
		err := r.shift(ctx, m, now, f)
		Free(now.former)
		now.former = nil
		return err
	})
	return f, err
}

func (r *Run) refile(ctx context.Context, m *Meter, list *state.List, keys *digest.Binding, f followed) error {
	kept, doubted := r.newCollectors(f.keys), r.newCollectors(f.doubted)
	defer kept.flush()
	defer doubted.flush()
	return r.eachShard(ctx, m, r.Bits.Shards(), []Side{list}, func(w *shardWorker) func(int) error {
		k, doubts := rekeyer{width: len(keys.Keys), keyer: keys.Keyer(), to: kept.of(w.id)}, doubted.of(w.id)
		return func(i int) error {
			err := list.Load(i, &w.partition, &w.buf)
			for at := 0; at < len(w.partition.Entries) && err == nil; at++ {
				err = k.keep(&w.partition, at, doubts)
			}
			return err
		}
	})
}

// keep files a key with its digest. If its spellings are now several keys, all are in doubt.
func (k rekeyer) keep(p *shard.Partition, at int, doubted *shard.Collector) error {
	old := p.Entries[at]
	if old.Count == 0 {
		return nil
	}
	spellings, err := spellingsAt(p, at, k.width)
	if err != nil {
		return err
	}
	first, others := spellings.Cut(k.width)
	e, _ := k.keyer.Key(first)
	e.Sum = old.Sum
	if err := k.add(e, old.Rows(), first); err != nil {
		return err
	}
	doubt := old.InDoubt()
	for spelling := range others.All(k.width) {
		other, _ := k.keyer.Key(spelling)
		if other.SameKey(&e) {
			err = k.to.AddSpellings(&e, shard.Spellings(spelling))
		} else if err = k.add(other, 1, spelling); err == nil {
			doubt, err = true, doubted.Add([]shard.Entry{other}, false)
		}
		if err != nil {
			return err
		}
	}
	if !doubt {
		return nil
	}
	return doubted.Add([]shard.Entry{e}, false)
}

func (r *Run) shift(ctx context.Context, m *Meter, now *Dump, f followed) error {
	shifts := r.newCollectors(f.shifts)
	defer shifts.flush()
	return r.eachShard(ctx, m, r.Bits.Shards(), []Side{f.keys, now, now.former}, func(w *shardWorker) func(int) error {
		var former, fresh shard.Partition
		var found []shard.Entry
		return func(i int) error {
			for d, p := range map[*Dump]*shard.Partition{f.keys: &w.partition, now.former: &former, now: &fresh} {
				if err := d.Load(i, p, &w.buf); err != nil {
					return err
				}
			}
			found = found[:0]
			for _, e := range w.partition.Entries {
				if at := former.Find(&e); at >= 0 && former.Entries[at].Sum == e.Sum {
					e.Count, e.Sum = 0, fresh.Entries[fresh.Find(&e)].Sum.Minus(e.Sum)
					found = append(found, e)
				}
			}
			return shifts.of(w.id).Add(found, true)
		}
	})
}

// collectors are those of a dump, by worker.
type collectors struct {
	dump *Dump
	all  []*shard.Collector
}

func (r *Run) newCollectors(d *Dump) collectors {
	return collectors{d, make([]*shard.Collector, r.Budget.Workers)}
}

func (c collectors) of(worker int) *shard.Collector {
	if c.all[worker] == nil {
		c.all[worker] = c.dump.Collector()
	}
	return c.all[worker]
}

func (c collectors) flush() {
	for _, collector := range c.all {
		if collector != nil {
			collector.Flush()
		}
	}
}
