package compare

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/internal/spill"
)

// Reading says how to read a source, and what to keep besides its entries.
type Reading struct {
	Source  array.RecordReader
	Binding *digest.Binding
	// Old is set for the old side, and only names the phase.
	Old bool
	// Indexed keeps the means to gather rows. Otherwise the keys' bytes are kept.
	Indexed bool
	// Touched keeps the keys of rows that the filter drops.
	Touched bool
	// Partial limits that to the rows in scope. Any other is another feed's, and in
	// a source that the user calls partial it says nothing of this feed's key.
	Partial bool
	// Paired halves the budget, for a run that holds two sources.
	Paired bool
	// Former, if set, also hashes the rows as a list did, for Follow.
	Former *digest.Binding
	// Counted takes a Census, in which Watched names the columns that may turn out blank.
	Counted bool
	Watched []string
	// crowded quarters the budget of entries.
	crowded bool
	// newAdjuster, if set, makes a worker's function that may change the entries of
	// a block.
	newAdjuster func() func(*feed.Block, []shard.Entry)
}

// Dump is a source that has been read and hashed.
type Dump struct {
	Reading
	*shard.Collection
	// Rows leaves out the Skipped ones, which are all NULL, and includes the Filtered.
	Rows, Skipped, Filtered int64
	Census                  Census
	last                    lastKeys
	// former has the entries under Reading.Former, by the keys of Reading.Binding.
	former *Dump
	// blocks are in the source's order.
	blocks []indexedBlock

	entrySpace, spellingSpace, indexSpace, spoolSpace *spill.Space
}

func (d *Dump) freeRows() {
	d.indexSpace.Close()
	d.spoolSpace.Close()
	d.blocks = nil
}

// Read hashes the whole of a source.
func (r *Run) Read(ctx context.Context, how Reading) (*Dump, error) {
	src, err := columnar.Feed(how.Source)
	if err != nil {
		return nil, err
	}
	phase := PhaseRead
	if how.Old {
		phase = PhaseReadOld
	}
	d, scanners := r.newDump(how), make([]*scanner, r.Budget.Workers)
	err = r.Phase(ctx, phase, feed.SizeOf(src), func(ctx context.Context, m *Meter) error {
		newConsumer := func(worker int) feed.Consumer {
			s := d.newScanner(m)
			scanners[worker] = s
			return feed.Consumer{Add: s.add, Flush: s.flush}
		}
		restart := func() {
			Free(d)
			d.freeRows()
			clear(scanners)
			m.Done.Store(0)
			m.Rows.Store(0)
			d = r.newDump(how)
		}
		err := feed.Read(ctx, src, len(scanners), newConsumer, restart)
		d.Rows = m.Rows.Load()
		return err
	})
	if err != nil {
		return nil, err
	}
	var counters []*counter
	for _, s := range scanners {
		if s != nil {
			counters = append(counters, s.counter)
			if s.last.keys.Len() > 0 && s.last.piece >= d.last.piece {
				d.last = s.last
			}
			d.blocks = append(d.blocks, s.index.blocks...)
			d.Skipped += s.hasher.Blank
			d.Filtered += s.hasher.Dropped
		}
	}
	if how.Counted {
		d.Census = takeCensus(how.Binding, counters)
	}
	d.Rows -= d.Skipped
	slices.SortStableFunc(d.blocks, func(a, b indexedBlock) int { return cmp.Compare(a.piece, b.piece) })
	return d, nil
}

func (r *Run) newDump(how Reading) *Dump {
	parts := int64(1)
	if how.Paired {
		parts = 2
	}
	b := r.Budget
	entries := b.Entries / parts
	if how.crowded || how.Former != nil {
		entries = b.Entries / 4
	}
	d := &Dump{Reading: how, entrySpace: r.space(entries), spellingSpace: r.space(b.Spellings),
		indexSpace: r.space(b.Index / parts), spoolSpace: r.space(b.Spool / parts)}
	d.Collection = shard.NewCollection(r.Bits, d.entrySpace, d.spellingSpace, len(how.Binding.Keys))
	if how.Former != nil {
		d.former = r.newDump(Reading{Binding: how.Former, crowded: true})
	}
	return d
}

// scanner is one worker's part in reading a dump.
type scanner struct {
	dump      *Dump
	meter     *Meter
	hasher    *digest.Hasher
	collector *shard.Collector
	index     indexer
	adjust    func(*feed.Block, []shard.Entry) // may be nil
	counter   *counter                         // may be nil
	last      lastKeys
	// former is nil unless the dump has one.
	former *scanner
}

func (s *scanner) flush() {
	s.collector.Flush()
	if s.former != nil {
		s.former.flush()
	}
}

// addAs collects a block's rows under the keys of their entries in another scanner.
func (s *scanner) addAs(keys []shard.Entry, b *feed.Block) error {
	entries, err := s.hasher.Hash(b)
	if err != nil {
		return err
	}
	for i := range entries {
		entries[i].Hi, entries[i].Lo, entries[i].Count = keys[i].Hi, keys[i].Lo, keys[i].Count
	}
	return s.collector.Add(entries, false)
}

func (d *Dump) newScanner(m *Meter) *scanner {
	s := &scanner{dump: d, meter: m, hasher: d.Binding.Hasher(), collector: d.Collector(),
		index: indexer{log: d.indexSpace.NewLog(), spool: spool{d.spoolSpace.NewLog()}}}
	if d.Counted {
		s.counter = newCounter(d.Binding, d.Watched)
	}
	if d.former != nil {
		s.former = d.former.newScanner(m)
	}
	if d.newAdjuster != nil {
		s.adjust = d.newAdjuster()
	} else if d.Partial && d.Binding.InScope != nil {
		s.adjust = dropOutOfScope(d.Binding.InScope())
	}
	return s
}

func (s *scanner) add(piece int, b *feed.Block) error {
	entries, err := s.hasher.Hash(b)
	if bad, ok := errors.AsType[*digest.RowError](err); ok {
		place := feed.NameOf(s.dump.Source)
		if b.Place != nil {
			place = b.Place(bad.Row)
		}
		return &fault.InputError{Place: place, Err: bad.Err}
	}
	if s.adjust != nil {
		s.adjust(b, entries)
	}
	if s.counter != nil {
		s.counter.add(b, entries)
		s.last.note(piece, entries, s.hasher)
	}
	if s.former != nil {
		if err := s.former.addAs(entries, b); err != nil {
			return err
		}
	}
	if err := s.collector.Add(entries, s.dump.Touched); err != nil {
		return err
	}
	s.meter.Done.Add(b.Progress)
	s.meter.Rows.Add(int64(len(entries)))
	if s.dump.Indexed {
		return s.index.add(piece, b, entries)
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

// dropOutOfScope makes the entries of such rows those of blank ones, which have no key.
func dropOutOfScope(inScope digest.Test) func(*feed.Block, []shard.Entry) {
	ends := []int32{0}
	return func(block *feed.Block, entries []shard.Entry) {
		for i := range entries {
			if entries[i].Count != 0 {
				continue
			}
			ends = simd.Ends(ends[:1], block.Row(i))
			if own, _ := inScope(block.Row(i), ends); !own { // a scope's test never fails
				entries[i] = shard.Entry{}
			}
		}
	}
}
