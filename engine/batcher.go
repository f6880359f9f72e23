package engine

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/pool"
	"github.com/keydiff/keydiff/internal/shard"
)

// streamSize is that of a batch which need not be a unit of commit: small enough
// to stay in cache.
const streamSize = 512 << 10

// batcher cuts a log of changes into batches.
type batcher struct {
	log *compare.Log
	output
	// A batch ends once it has most keys, which may change between batches, or size
	// bytes.
	most atomic.Int64
	size int64
	// inPlace orders the keys for a target with TargetInfo.InPlace.
	inPlace bool
	// only, if not nil, has the keys to take.
	only map[shard.Member]bool
}

// heldBatch is a batch, the memory of its rows, and what the list must record of it.
type heldBatch struct {
	changes []Change
	keys    []heldKey
	// whole counts the keys that are not respellings.
	whole int
	// last is set if no key follows.
	last bool
	compare.Arena
}

type heldKey struct {
	compare.Key
	// respelling is set if it stands only for the deletes of the spellings in Was.
	respelling bool
	// end is the position in changes just past its own.
	end int
}

// batches yields each batch while the next is being filled.
func (b *batcher) batches(ctx context.Context) iter.Seq2[*heldBatch, error] {
	return func(yield func(*heldBatch, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		empty, filled := make(chan *heldBatch, 2), make(chan *heldBatch, 2)
		empty <- &heldBatch{}
		empty <- &heldBatch{}
		filling := pool.Go(ctx, func() error {
			defer close(filled)
			return b.fillAll(ctx, empty, filled)
		})
		defer func() {
			cancel()
			<-filling.Done()
		}()
		for h := range filled {
			if ctx.Err() != nil {
				yield(nil, context.Cause(ctx))
				return
			}
			if !yield(h, nil) {
				return
			}
			empty <- h
		}
		if err := filling.Wait(); err != nil {
			yield(nil, err)
		}
	}
}

func (b *batcher) fillAll(ctx context.Context, empty <-chan *heldBatch, filled chan<- *heldBatch) error {
	gone, kept := b.log.Read()
	order := []*compare.KeyReader{gone, kept}
	if b.inPlace {
		slices.Reverse(order)
	}
	for _, r := range order {
		if err := cmp.Or(r.SkipBefore(b.from), b.skipUnwanted(r)); err != nil {
			return err
		}
	}
	for gone.More || kept.More {
		var h *heldBatch
		select {
		case h = <-empty:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		h.changes, h.keys, h.whole = h.changes[:0], h.keys[:0], 0
		h.Reset()
		most := b.most.Load()
		for _, r := range order {
			for r.More && int64(len(h.keys)) < most && h.Size < b.size {
				if err := b.addKey(h, r); err != nil {
					return err
				}
			}
		}
		h.last = !gone.More && !kept.More
		filled <- h
	}
	return nil
}

// skipUnwanted moves a reader past the keys that are not in only, and past the
// deletes of old spellings if those go with their keys instead.
func (b *batcher) skipUnwanted(r *compare.KeyReader) error {
	skipSpellings := r.Gone && b.inPlace
	if !skipSpellings && b.only == nil {
		return r.Err()
	}
	return r.SkipUntil(func(op compare.Op, key shard.Member) bool {
		return (!skipSpellings || op == compare.Deleted) && (b.only == nil || b.only[key])
	})
}

// addKey adds the changes of a reader's next key. One that is gone has a delete
// for each old spelling.
func (b *batcher) addKey(h *heldBatch, r *compare.KeyReader) error {
	const keyBytes = 256 // a Change, a heldKey and the list's record
	k, err := r.Next(&h.Arena)
	if err != nil {
		return err
	}
	width, respelling := b.log.KeyWidth, r.Gone && k.Op != compare.Deleted
	switch first, others := k.Was.Cut(width); {
	case !r.Gone:
		key, _ := k.Now.Cut(width)
		c := Change{Op: Op(k.Op), Key: key, Rows: r.Rows, Old: r.OldRows, Digest: Digest{b.fingerprint, k.Entry.Sum}}
		if b.inPlace && len(k.Was) > 0 && !bytes.Equal(k.Was, key) {
			c.Was = slices.Collect(k.Was.All(width))
		}
		h.changes = append(h.changes, c)
	case len(others) == 0:
		h.changes = append(h.changes, Change{Op: Deleted, Key: first, Respelled: respelling, Old: r.OldRows})
	case b.inPlace:
		h.changes = append(h.changes, Change{Op: Deleted, Key: first, Was: slices.Collect(others.All(width)), Old: r.OldRows})
	default:
		old := r.OldRows
		for i, key := range compare.SortedSpellings(k.Was, width) {
			h.changes = append(h.changes, Change{Op: Deleted, Key: key, Respelled: respelling || i > 0, Old: old})
			old = nil
		}
	}
	if !respelling {
		h.whole++
	}
	h.keys = append(h.keys, heldKey{k, respelling, len(h.changes)})
	h.Size += keyBytes
	return b.skipUnwanted(r)
}

// drop removes some keys, none of them a respelling.
func (h *heldBatch) drop(unwanted map[shard.Member]bool) {
	keys, changes, start := h.keys[:0], h.changes[:0], 0
	for _, k := range h.keys {
		own := h.changes[start:k.end]
		start = k.end
		if unwanted[k.Entry.Key()] {
			h.whole--
			continue
		}
		changes = append(changes, own...)
		k.end = len(changes)
		keys = append(keys, k)
	}
	h.keys, h.changes = keys, changes
}
