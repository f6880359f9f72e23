package engine

import (
	"context"
	"sync/atomic"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/shard"
)

// readTarget makes what the target holds the old side of a comparison.
func (s *syncing) readTarget(ctx context.Context, c *comparison, g *guards) error {
	src, err := s.target.(ReadableTarget).Read(ctx)
	if err != nil {
		return err
	}
	defer src.Release()
	p := s.plan
	g.uncounted = p.Collapse || s.info.Digests && s.info.Documents
	if s.info.Digests {
		g.adopted, err = c.readDigests(ctx, src, p.Spec, src.Schema().NumFields()-1, g.uncounted)
		return err
	}

	// A target may hold anything, and what does not fit its type merely differs.
	spec := p.Lenient()
	if p.Collapse {
		spec = spec.KeyOnly() // a record does not tell how its values made up rows
	}
	b, err := spec.Bind(src.Schema())
	if err != nil {
		return inSource(src, err)
	}
	d, err := s.run.read(ctx, reading{src: src, binding: b, phase: PhaseReadOld, paired: true})
	if c.old, g.adopted = d, true; p.Collapse {
		c.old = doubted{d}
	}
	return err
}

// readDigests makes the old side of a comparison from records that each hold their
// key's digest in a column. Unless they are collapsed, a key must have a record
// for each row. It reports whether any record has no digest.
func (c *comparison) readDigests(ctx context.Context, src Source, spec digest.Spec, column int, collapsed bool) (unmarked bool, err error) {
	b, err := spec.Lenient().KeyOnly().Bind(src.Schema())
	if err != nil {
		return false, inSource(src, err)
	}
	var sawUnmarked atomic.Bool
	fingerprint := spec.Fingerprint()
	adjust := func(block *feed.Block, entries []shard.Entry) {
		for i := range entries {
			if entries[i].Count == 0 {
				continue
			}
			var cell []byte
			for at, rest := 0, block.Row(i); at <= column; at++ {
				cell, rest = rest.Cut()
			}
			d, ok := parseDigest(cell)
			if !ok && !sawUnmarked.Load() {
				sawUnmarked.Store(true)
			}
			if !ok || d.fingerprint != fingerprint {
				d.sum = shard.Sum{Lo: 1} // which no rows hash to
			}
			entries[i].Sum = d.sum
		}
	}
	c.old, err = c.read(ctx, reading{src: src, binding: b, phase: PhaseReadOld, paired: true, adjust: adjust})
	// Every record of a key holds the whole digest, so they add up to a multiple.
	c.same = func(records, rows *shard.Entry) bool {
		return records.Sum == rows.Sum.Times(uint64(records.Count)) && (records.Count == rows.Count || collapsed && records.Count == 1)
	}
	return sawUnmarked.Load(), err
}
