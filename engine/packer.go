package engine

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/row"
)

// packer cuts a change log into parcels.
type packer struct {
	log         *changeLog
	fingerprint uint32
	// from is the order before which keys are left out.
	from []byte
	// A parcel ends once it has keys keys, which may change between parcels, or
	// size bytes.
	keys atomic.Int64
	size int64
	// inPlace packs for a target with TargetInfo.InPlace.
	inPlace bool
	// only, if not nil, has the keys to pack.
	only map[shard.Member]bool
}

// fromOrder returns the order of the first key that starts with these cells.
func fromOrder(keys *digest.Binding, cells []string) ([]byte, error) {
	if len(cells) > len(keys.Keys) {
		return nil, fmt.Errorf("--from-key has %s, but the key has %s", count(int64(len(cells)), "cell"), count(int64(len(keys.Keys)), "column"))
	}
	key := row.Of(cells...)
	for range len(keys.Keys) - len(cells) {
		key = row.AppendNull(key) // which sorts first
	}
	_, key = keys.Keyer().Key(key)
	return digest.AppendOrder(nil, key), nil
}

// parcels yields each parcel while the next is being packed.
func (k *packer) parcels(ctx context.Context) iter.Seq2[*parcel, error] {
	return func(yield func(*parcel, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		empty, packed := make(chan *parcel, 2), make(chan *parcel, 2)
		empty <- &parcel{}
		empty <- &parcel{}
		var packing sync.WaitGroup
		var err error
		packing.Go(func() {
			defer close(packed)
			err = k.pack(ctx, empty, packed)
		})
		defer packing.Wait()
		defer cancel()
		for p := range packed {
			if ctx.Err() != nil {
				yield(nil, context.Cause(ctx))
				return
			}
			if !yield(p, nil) {
				return
			}
			empty <- p
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (k *packer) pack(ctx context.Context, empty <-chan *parcel, packed chan<- *parcel) error {
	gone, kept := k.log.read(k.log.gone), k.log.read(k.log.kept)
	order := []*keyReader{gone, kept}
	if k.inPlace {
		order = []*keyReader{kept, gone}
	}
	for _, r := range order {
		for ; r.more; r.more = r.Next() {
			if order, _ := r.Record(); bytes.Compare(order, k.from) >= 0 {
				break
			}
		}
		k.skipUnwanted(r, r == gone)
		if err := r.Err(); err != nil {
			return err
		}
	}
	for gone.more || kept.more {
		var p *parcel
		select {
		case p = <-empty:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		p.reset()
		most := k.keys.Load()
		for _, r := range order {
			for r.more && int64(len(p.keys)) < most && p.size < k.size {
				key, err := r.next(p)
				if err != nil {
					return err
				}
				p.add(key, r, r == gone, k)
				k.skipUnwanted(r, r == gone)
				if err := r.Err(); err != nil {
					return err
				}
			}
		}
		p.last = !gone.more && !kept.more
		packed <- p
	}
	return nil
}

// skipUnwanted moves a reader past the keys that are not in only, and past the
// deletes of old spellings if those go with their keys instead.
func (k *packer) skipUnwanted(r *keyReader, gone bool) {
	skipSpellings := gone && k.inPlace
	for ; r.more && (skipSpellings || k.only != nil); r.more = r.Next() {
		var rec record
		_, value := r.Record()
		rec.decode(value)
		if (!skipSpellings || rec.op == Deleted) && (k.only == nil || k.only[rec.entry.Key()]) {
			return
		}
	}
}
