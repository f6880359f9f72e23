package compare

import (
	"context"
	"errors"
	"sync"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/pool"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/spill"
)

// wanted is the keys of a dump whose rows must be gathered.
type wanted struct {
	*Dump
	// all is set if every key is wanted, as an added one. No member is then kept.
	all bool
	// plainKeys is set if the dump spells its keys as they are compared.
	plainKeys bool

	mu      sync.Mutex
	members []spill.Extent // by shard
	// most is the members of the fullest shard, and sum that of all their digests.
	most int
	sum  shard.Sum
}

// wantedShard is the part of a wanted that one worker is finding.
type wantedShard struct {
	members []shard.Member
	sum     shard.Sum
}

func (r *Run) wantedOf(s Side) *wanted {
	d, ok := s.(*Dump)
	if !ok || !d.Indexed {
		return nil
	}
	return &wanted{Dump: d, plainKeys: !d.Binding.Rewrites(d.Binding.Keys), members: make([]spill.Extent, r.Bits.Shards())}
}

func (s *wantedShard) add(op Op, e *shard.Entry) {
	s.members, s.sum = append(s.members, shard.Member{Hi: e.Hi, Lo: e.Lo, Tag: uint32(op)}), s.sum.Plus(e.Sum)
}

// put takes over the keys of shard i. A nil wanted has none.
func (w *wanted) put(i int, s *wantedShard, log *spill.Log) (err error) {
	if len(s.members) == 0 {
		return nil
	}
	if !w.all {
		w.members[i], err = log.Put(spill.Bytes(s.members))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.most, w.sum = max(w.most, len(s.members)), w.sum.Plus(s.sum)
	*s = wantedShard{members: s.members[:0]}
	return err
}

// Gather returns the rows of the differing keys, once it has checked that they
// are the rows that were hashed.
func (c *Comparison) Gather(ctx context.Context) (*Log, error) {
	var total int64
	for _, w := range []*wanted{c.oldRows, c.newRows} {
		if w != nil && w.most > 0 {
			total += int64(len(w.blocks)) * int64(c.run.Bits.Shards()/c.groupSize(w))
		}
	}
	return c.log, c.run.Phase(ctx, PhaseGather, total, func(ctx context.Context, m *Meter) error {
		for _, w := range []*wanted{c.oldRows, c.newRows} {
			if w == nil {
				continue
			}
			if err := c.gatherSide(ctx, w, m); err != nil {
				return err
			}
			w.freeRows()
		}
		return c.log.Seal(ctx)
	})
}

// groupSize returns how many shards' members fit the budget at a time.
func (c *Comparison) groupSize(w *wanted) int {
	n := c.run.Bits.Shards()
	for n > 1 && !w.all && int64(n)*shard.SetBytes(c.run.Bits, w.most) > c.run.Budget.Set {
		n /= 2
	}
	return n
}

func (c *Comparison) gatherSide(ctx context.Context, w *wanted, m *Meter) error {
	starts := w.pieceStarts()
	gatherers := make([]*gatherer, c.run.Budget.Workers)
	for first, n := 0, c.groupSize(w); first < c.run.Bits.Shards() && w.most > 0; first += n {
		space := c.run.space(0)
		set, err := c.fillSet(ctx, space, w, first, n)
		if err != nil {
			return err
		}
		err = pool.Share(ctx, len(gatherers), len(starts)-1, func(id int) func(int) error {
			if gatherers[id] == nil {
				gatherers[id] = &gatherer{hasher: w.Binding.Hasher(), out: c.log.Writer(id), old: w == c.oldRows, meter: m}
				gatherers[id].keysOnly = w == c.oldRows && !c.run.config.OldRows
			}
			return func(i int) (err error) {
				for at := starts[i]; at < starts[i+1] && err == nil && ctx.Err() == nil; at++ {
					err = gatherers[id].gatherBlock(&w.blocks[at], at, set)
				}
				return err
			}
		})
		space.Close()
		if _, changed := errors.AsType[*digest.RowError](err); changed {
			return w.changed()
		} else if err != nil {
			return err
		}
	}
	var sum shard.Sum
	for _, g := range gatherers {
		if g != nil {
			sum = sum.Plus(g.sum)
		}
	}
	if sum != w.sum {
		return w.changed()
	}
	return nil
}

func (d *Dump) changed() error {
	return &fault.InputError{Place: feed.NameOf(d.Source), Err: fault.ErrSourceChanged}
}

// fillSet returns the members of n shards, or nil if all keys are wanted.
func (c *Comparison) fillSet(ctx context.Context, space *spill.Space, w *wanted, first, n int) (*shard.Set, error) {
	if w.all {
		return nil, nil
	}
	set, err := shard.NewSet(space, c.run.Bits, first, n, w.most)
	if err != nil {
		return nil, err
	}
	return set, pool.Share(ctx, c.run.Budget.Workers, n, func(int) func(int) error {
		var buf []byte
		return func(i int) (err error) {
			buf, err = w.members[first+i].Read(buf)
			if err == nil {
				set.Add(spill.Values[shard.Member](buf))
			}
			return err
		}
	})
}

// gatherer is one worker's part in gathering the rows of one side.
type gatherer struct {
	hasher        *digest.Hasher
	out           *LogWriter
	meter         *Meter
	old, keysOnly bool
	// sum is that of the hashes of the gathered rows.
	sum shard.Sum

	buf     []byte
	picked  []int32
	spans   []feed.Span
	fetched feed.Block
}

func (g *gatherer) gatherBlock(b *indexedBlock, position int, set *shard.Set) error {
	defer g.meter.Done.Add(1)
	prefixes, marks, err := b.read(&g.buf)
	if err != nil {
		return err
	}
	g.picked, g.spans = set.Pick(g.picked, prefixes), g.spans[:0]
	if len(g.picked) == 0 {
		return nil
	}
	for _, i := range g.picked {
		g.spans = append(g.spans, b.span(marks, int(i)))
	}
	if err := b.origin.Fetch(g.spans, &g.fetched); err != nil {
		return err
	}
	entries, err := g.hasher.Hash(&g.fetched)
	if err != nil {
		return err
	}
	g.meter.Rows.Add(int64(len(entries)))
	for i := range entries {
		r := Record{Op: Added, Old: g.old, Entry: entries[i]}
		if set != nil {
			r.Op = Op(set.Tag(&r.Entry))
		}
		if r.Op == 0 || r.Entry.Count == 0 {
			continue // it shares only a prefix, or the filter drops it
		}
		r.Spellings = g.hasher.Spelling(i)
		if !g.keysOnly {
			r.Row = g.fetched.Row(i)
		}
		g.sum = g.sum.Plus(r.Entry.Sum)
		if err := g.out.Add(g.hasher.Key(i), uint64(position)<<32|uint64(i), &r); err != nil {
			return err
		}
	}
	return nil
}
