package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/spill"
)

// reading says how to read a source, and what to keep besides its entries.
type reading struct {
	src     Source
	binding *digest.Binding
	phase   Phase
	// indexed keeps the means to gather rows. Otherwise the keys' bytes are kept.
	indexed bool
	// touched keeps the keys of rows that the filter drops.
	touched bool
	// paired halves the budget, for a run that holds two sources.
	paired bool
	// adjust, if set, may change the entries of a block. Calls overlap.
	adjust func(*feed.Block, []shard.Entry)
}

// dump is a source that has been read and hashed.
type dump struct {
	reading
	*shard.Collection
	// blocks are in the source's order.
	blocks                  []indexedBlock
	rows, skipped, filtered int64

	entrySpace, spellingSpace, indexSpace, spoolSpace *spill.Space
}

func (d *dump) freeRows() { d.indexSpace.Close(); d.spoolSpace.Close(); d.blocks = nil }

func nameOf(src Source) string {
	if named, ok := src.(feed.Namer); ok {
		return named.Name()
	}
	return "the source"
}

// read hashes the whole of a source.
func (r *run) read(ctx context.Context, how reading) (d *dump, err error) {
	src, err := columnar.Feed(how.src)
	if err != nil {
		return nil, err
	}
	var total int64
	if sized, ok := src.(feed.Sizer); ok {
		total = sized.Size()
	}
	err = r.phase(ctx, how.phase, total, func(ctx context.Context, m *meter) error {
		d = r.newDump(how)
		if err := r.scan(ctx, d, src, false, m); !errors.Is(err, feed.ErrRescan) {
			return err
		}
		freeEntries(d)
		d.freeRows()
		m.done.Store(0)
		m.rows.Store(0)
		d = r.newDump(how)
		return r.scan(ctx, d, src, true, m)
	})
	return d, err
}

func (r *run) newDump(how reading) *dump {
	parts := int64(1)
	if how.paired {
		parts = 2
	}
	b := r.budget
	d := &dump{reading: how, entrySpace: r.space(b.entries / parts), spellingSpace: r.space(b.spellings),
		indexSpace: r.space(b.index / parts), spoolSpace: r.space(b.spool / parts)}
	d.Collection = shard.NewCollection(r.bits, d.entrySpace, d.spellingSpace, len(how.binding.Keys))
	return d
}

// claims orders the pieces of a scan, and keeps the error of the earliest one.
type claims struct {
	claiming sync.Mutex
	next     int
	ended    bool

	failing sync.Mutex
	failed  int
	err     error
}

func (c *claims) claim(ctx context.Context, w feed.Worker) (piece int, ok bool) {
	c.claiming.Lock()
	defer c.claiming.Unlock()
	c.failing.Lock()
	c.ended = c.ended || c.err != nil || ctx.Err() != nil
	c.failing.Unlock()
	if c.ended {
		return 0, false
	}
	piece, c.next = c.next, c.next+1
	err := w.Claim(ctx)
	if c.ended = err != nil; !errors.Is(err, io.EOF) {
		c.fail(piece, err)
	}
	return piece, err == nil
}

func (c *claims) fail(piece int, err error) {
	c.failing.Lock()
	defer c.failing.Unlock()
	if err != nil && (c.err == nil || piece < c.failed) {
		c.failed, c.err = piece, err
	}
}

func (r *run) scan(ctx context.Context, d *dump, src feed.Source, exact bool, m *meter) error {
	scan, err := src.Scan(ctx, exact)
	if err != nil {
		return err
	}
	var pieces claims
	scanners := make([]*scanner, r.budget.workers)
	err = r.parallel(ctx, len(scanners), func(ctx context.Context, i int) error {
		worker := scan.Worker()
		for piece, ok := pieces.claim(ctx, worker); ok; piece, ok = pieces.claim(ctx, worker) {
			if scanners[i] == nil {
				scanners[i] = d.newScanner(m)
			}
			scanners[i].index.piece = piece
			pieces.fail(piece, worker.Read(ctx, scanners[i].add))
		}
		if scanners[i] != nil {
			scanners[i].collector.Flush()
		}
		return nil
	})
	// A source that was interrupted may have ended early with no error.
	if err = scan.Finish(cmp.Or(err, pieces.err)); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, s := range scanners {
		if s != nil {
			d.blocks = append(d.blocks, s.index.blocks...)
			d.skipped, d.filtered = d.skipped+s.hasher.Blank, d.filtered+s.hasher.Dropped
		}
	}
	d.rows = m.rows.Load() - d.skipped
	slices.SortStableFunc(d.blocks, func(a, b indexedBlock) int { return cmp.Compare(a.piece, b.piece) })
	return err
}

// scanner is one worker's part in reading a dump.
type scanner struct {
	dump      *dump
	meter     *meter
	hasher    *digest.Hasher
	collector *shard.Collector
	index     indexer
}

func (d *dump) newScanner(m *meter) *scanner {
	return &scanner{dump: d, meter: m, hasher: d.binding.Hasher(), collector: d.Collector(),
		index: indexer{log: d.indexSpace.NewLog(), spool: spool{d.spoolSpace.NewLog()}}}
}

func (s *scanner) add(b *feed.Block) error {
	entries, err := s.hasher.Hash(b)
	if bad, ok := errors.AsType[*digest.RowError](err); ok {
		place := nameOf(s.dump.src)
		if b.Place != nil {
			place = b.Place(bad.Row)
		}
		return &InputError{Place: place, Err: bad.Err}
	}
	if s.dump.adjust != nil {
		s.dump.adjust(b, entries)
	}
	if err := s.collector.Add(entries, s.dump.touched); err != nil {
		return err
	}
	s.meter.done.Add(b.Progress)
	s.meter.rows.Add(int64(len(entries)))
	if s.dump.indexed {
		return s.index.add(b, entries)
	}
	for i := range entries {
		if entries[i].Count == 0 {
			continue
		}
		if err := s.collector.AddSpellings(&entries[i], s.hasher.Spelling(i)); err != nil {
			return err
		}
	}
	return nil
}
