package compare

import (
	"bytes"
	"context"
	"fmt"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/excerpt"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/row"
)

// repeats are the keys of a shard that have several rows, and the one with the least hash.
type repeats struct {
	keys  int64
	first shard.Entry
	// spelling is nil if the dump is indexed.
	spelling row.Row
}

// CheckUnique refuses a dump in which a key has several rows, and names one.
func (r *Run) CheckUnique(ctx context.Context, d *Dump) error {
	shards := make([]repeats, r.Bits.Shards())
	err := r.eachShard(ctx, &Meter{}, len(shards), []Side{d}, func(w *shardWorker) func(int) error {
		return func(i int) error {
			err := d.Load(i, &w.partition, &w.buf)
			shards[i] = findRepeats(&w.partition, len(d.Binding.Keys))
			return err
		}
	})
	var all repeats
	for _, s := range shards {
		if all.keys == 0 {
			all = s
		} else {
			all.keys += s.keys
		}
	}
	if err != nil || all.keys == 0 {
		return err
	}
	err = d.eachKey(ctx, func(e *shard.Entry, key row.Row) bool {
		if e.SameKey(&all.first) {
			all.spelling = bytes.Clone(key)
		}
		return all.spelling == nil
	})
	if err != nil {
		return err
	}
	return &fault.GuardError{
		Reason: fmt.Sprintf("%s has %s with several rows, such as %v with %d", feed.NameOf(d.Source), excerpt.Count(all.keys, "key"), all.spelling, all.first.Rows()),
		Remedy: uniqueRemedy,
	}
}

const uniqueRemedy = "check the dump and the key, or leave out --unique"

func findRepeats(p *shard.Partition, keyWidth int) (found repeats) {
	for i, e := range p.Entries {
		if e.Rows() < 2 {
			continue
		}
		found.keys++
		if found.keys == 1 || e.Hi < found.first.Hi {
			found.first = e
			if spellings := p.Spellings(i); len(spellings) > 0 {
				first, _ := spellings.Cut(keyWidth)
				found.spelling = bytes.Clone(first)
			}
		}
	}
	return found
}
