package compare

import (
	"context"
	"slices"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/state"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// Rekey returns a list's keys hashed under another spec, all in doubt. A table
// holds a key as the list's own rules converted it, so for one that is a key too.
func (r *Run) Rekey(ctx context.Context, list *state.List, spec digest.Spec, table bool) (Side, error) {
	keys, err := spec.BindKeys()
	if err != nil {
		return nil, err
	}
	d, n := r.newDump(Reading{Binding: keys, Paired: true}), list.PartitionBits().Shards()
	collectors := r.newCollectors(d)
	defer collectors.flush()
	err = r.Phase(ctx, PhaseReadOld, int64(n), func(ctx context.Context, m *Meter) error {
		return r.eachShard(ctx, m, n, []Side{list}, func(w *shardWorker) func(int) error {
			k := rekeyer{width: len(spec.Key), keyer: keys.Keyer(), to: collectors.of(w.id)}
			if table {
				k.asStored = storedForm(list.Settings.Spec)
			}
			return func(i int) error {
				if err := list.Load(i, &w.partition, &w.buf); err != nil {
					return err
				}
				return k.addAll(&w.partition)
			}
		})
	})
	return Doubted{d}, err
}

// storedForm returns what a table made of a key under a spec: its texts for NULL
// became NULL, and its layouts were read. The result lasts until the next call.
func storedForm(spec digest.Spec) func(row.Row) row.Row {
	columns := spec.KeyOnly().Columns
	read := make([]value.Normalizer, len(columns))
	for i, c := range columns {
		if t, _ := value.ParseType(c.Type); t.Layout != "" {
			read[i] = t.Normalizer()
		}
	}
	var out row.Row
	return func(key row.Row) row.Row {
		out = out[:0]
		for i, cell := range key.Cells(nil) {
			switch {
			case cell == nil, slices.Contains(spec.Null, string(cell)), len(cell) == 0 && spec.EmptyIsNull && columns[i].Type != "":
				cell = nil
			case read[i] != nil:
				if form, err := read[i](nil, cell); err == nil {
					cell = form
				}
			}
			out = row.AppendCell(out, cell)
		}
		return out
	}
}

// rekeyer is one worker's part in Rekey.
type rekeyer struct {
	width    int
	keyer    *digest.Keyer
	to       *shard.Collector
	asStored func(row.Row) row.Row // nil unless the target is a table
}

func (k rekeyer) addAll(p *shard.Partition) error {
	for i := range p.Entries {
		if p.Entries[i].Count == 0 {
			continue
		}
		spellings, err := spellingsAt(p, i, k.width)
		if err != nil {
			return err
		}
		rows := p.Entries[i].Rows()
		for spelling := range spellings.All(k.width) {
			e, _ := k.keyer.Key(spelling)
			if err := k.add(e, rows, spelling); err != nil {
				return err
			}
			rows = 1
			if k.asStored == nil {
				continue
			}
			stored := k.asStored(spelling)
			if other, _ := k.keyer.Key(stored); !other.SameKey(&e) {
				if err := k.add(other, 1, stored); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (k rekeyer) add(e shard.Entry, rows int64, spelling row.Row) error {
	e.Count = uint32(max(rows, 1))
	if err := k.to.Add([]shard.Entry{e}, false); err != nil {
		return err
	}
	return k.to.AddSpellings(&e, shard.Spellings(spelling))
}
