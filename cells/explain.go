// Package cells explains the changes that the engine found: which cells differ,
// in which columns, and why.
//
// Run engine.Diff with Options.OldRows, then call Explain for counts, causes
// and samples, or range over Keys for every difference.
package cells

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"runtime"
	"slices"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/pool"
)

// Changes is what this package needs of an *engine.Changes.
type Changes interface {
	Summary() engine.Summary
	Layout() engine.Layout
	Batches(ctx context.Context) iter.Seq2[*engine.Batch, error]
	Normalizers() (before, after func(dst []byte, column int, cell []byte) []byte)
}

// Options configures Explain. With the zero value it only counts.
type Options struct {
	// Sample is the most added, changed and deleted keys to keep, of each. They
	// are spread evenly over the key order. Very large rows make them fewer.
	Sample int
	// SampleRows is the most rows to keep of one key of the Sample. The default is 10.
	SampleRows int
	// To, if set, gets a line for every change and then one Commit. The columns
	// are the key's, then _row, _column, _old and _new.
	To engine.Target
	// Workers is the number of goroutines. The default is GOMAXPROCS. The result
	// does not depend on it.
	Workers int
}

func (o Options) check() error {
	switch {
	case min(o.Sample, o.SampleRows, o.Workers) < 0:
		return errors.New("the sample, its rows and the workers cannot be negative")
	case o.SampleRows > 0 && o.Sample == 0:
		return errors.New("SampleRows has no effect without Sample")
	}
	return nil
}

// Explain reads all the changes once. Where a side is a hash list, and so has
// no rows, the result holds only samples of the other side.
//
// Reading the changes of List.Compare puts their keys in doubt. To explain a
// sync without that, call Explain from engine.Options.Inspect.
func Explain(ctx context.Context, changes Changes, o Options) (*Result, error) {
	if err := cmp.Or(o.check(), check(changes.Layout())); err != nil {
		return nil, err
	}
	t := newTable(changes.Layout())
	summary := changes.Summary()
	o.SampleRows = cmp.Or(o.SampleRows, 10)
	workers := make([]*worker, cmp.Or(o.Workers, runtime.GOMAXPROCS(0)))
	for i := range workers {
		workers[i] = &worker{differ: newDiffer(t, changes), tally: newTally(t), sampleRows: o.SampleRows}
	}
	out, err := openLines(ctx, o.To, changes.Layout(), workers)
	if err != nil {
		return nil, err
	}
	sampler := newSampler(summary, o)
	respelt := newKeyMatcher(t, summary)

	var samples []Key
	var position int64
	for batch, err := range changes.Batches(ctx) {
		if err != nil {
			return nil, err
		}
		for window := range slices.Chunk(batch.Changes, share*len(workers)) {
			parts := slices.Collect(slices.Chunk(window, partSize(window, len(workers))))
			busy := workers[:len(parts)]
			for i, w := range busy {
				w.picked = sampler.pick(w.picked[:0], parts[i])
				w.position = position
				position += int64(len(parts[i]))
			}
			// One more task looks for respelt keys meanwhile.
			err := pool.Run(ctx, len(busy)+1, func(ctx context.Context, i int) error {
				if i < len(busy) {
					busy[i].run(ctx, parts[i])
					return nil
				}
				for c := range counted(window) {
					respelt.offer(c)
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
			for _, w := range busy {
				samples, w.samples = append(samples, w.samples...), w.samples[:0]
			}
			if err := out.write(ctx, busy); err != nil {
				return nil, err
			}
		}
	}
	if err := out.commit(ctx); err != nil {
		return nil, err
	}

	total := workers[0].tally
	for _, w := range workers[1:] {
		total.add(w.tally)
	}
	result := total.result(summary)
	result.Causes = slices.Concat(
		total.spellingCauses(summary.Changed), total.columnCauses(summary.Changed+summary.Unchanged), respelt.causes())
	slices.SortStableFunc(result.Causes, func(a, b Cause) int { return cmp.Compare(b.Keys, a.Keys) })
	result.Samples = samples
	return result, nil
}

// Keys yields every key that differs, with all its differing rows: deleted keys
// first and then the rest, each in key order. Cells are in the order of Columns.
func Keys(ctx context.Context, changes Changes) iter.Seq2[Key, error] {
	return func(yield func(Key, error) bool) {
		if err := check(changes.Layout()); err != nil {
			yield(Key{}, err)
			return
		}
		d := newDiffer(newTable(changes.Layout()), changes)
		for batch, err := range changes.Batches(ctx) {
			if err != nil {
				yield(Key{}, err)
				return
			}
			for c := range counted(batch.Changes) {
				pairs := d.rows(ctx, c)
				if err := ctx.Err(); err != nil {
					yield(Key{}, err)
					return
				}
				if !yield(d.describe(c, pairs, math.MaxInt), nil) {
					return
				}
			}
		}
	}
}

// Columns returns the columns of both sides, without counts: those of the new
// side in their order, then those that only the old side has.
func Columns(changes Changes) []Column { return newTable(changes.Layout()).columns }

func check(layout engine.Layout) error {
	if layout.Collapsed && layout.OldSchema != nil {
		return errors.New("collapsed records cannot be set against old rows; leave out Collapse or OldRows")
	}
	return nil
}

// counted leaves out the entries that only retire a spelling of a key.
func counted(changes []engine.Change) iter.Seq[*engine.Change] {
	return func(yield func(*engine.Change) bool) {
		for i := range changes {
			if !changes[i].Respelled && !yield(&changes[i]) {
				return
			}
		}
	}
}
