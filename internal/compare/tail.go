package compare

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/row"
)

// Tail tells whether a dump in key order has lost its end: its last row has its greatest
// key, and keys that would come after that one are deleted.
type Tail struct {
	dump *Dump
	// Last is the key of the last row.
	Last row.Row
	// orders are those in which Last may be the greatest.
	orders []*order
}

// order is a way to sort keys.
type order struct {
	form func(dst []byte, key row.Row) []byte
	last []byte
	// deleted counts the deleted keys that come after last.
	deleted atomic.Int64
}

func (o *order) after(room *[]byte, key row.Row) bool {
	*room = o.form((*room)[:0], key)
	return bytes.Compare(*room, o.last) > 0
}

// Tail looks at the last rows of an indexed dump, which settles the matter for most dumps
// that are not in key order.
func (d *Dump) Tail(ctx context.Context) (*Tail, error) {
	const enough = 32
	t, seen := &Tail{dump: d}, 0
	var room []byte
	err := d.eachKey(ctx, enough, func(_ *shard.Entry, key row.Row) bool {
		if seen == 0 {
			t.Last = bytes.Clone(key)
			t.orders = []*order{{form: digest.AppendOrder}, {form: digest.AppendTextOrder}}
			for _, o := range t.orders {
				o.last = o.form(nil, key)
			}
		}
		seen++
		return t.refute(&room, key) && seen < enough
	})
	return t, err
}

// refute drops the orders in which a key of the dump comes after the last, and reports
// whether any is left.
func (t *Tail) refute(room *[]byte, key row.Row) bool {
	t.orders = slices.DeleteFunc(t.orders, func(o *order) bool { return o.after(room, key) })
	return len(t.orders) > 0
}

// watching reports whether there is a tail, and the dump may be in key order.
func (t *Tail) watching() bool { return t != nil && len(t.orders) > 0 }

// noteDeleted is safe for concurrent use.
func (t *Tail) noteDeleted(room *[]byte, key row.Row) {
	for _, o := range t.orders {
		if o.after(room, key) {
			o.deleted.Add(1)
		}
	}
}

// lost returns how many deleted keys come after the dump's last and greatest, if they are
// more than few. Only then does it read the rest of the dump's keys.
func (t *Tail) lost(ctx context.Context, few int64) (keys int64, err error) {
	if !t.watching() {
		return 0, nil
	}
	t.orders = slices.DeleteFunc(t.orders, func(o *order) bool { return o.deleted.Load() <= few })
	if len(t.orders) > 0 {
		var room []byte
		err = t.dump.eachKey(ctx, allRows, func(_ *shard.Entry, key row.Row) bool { return t.refute(&room, key) })
	}
	for _, o := range t.orders {
		keys = max(keys, o.deleted.Load())
	}
	return keys, err
}

// allRows is more than a block has.
const allRows = 1 << 30

// eachKey passes visit the key of each row of an indexed dump, from the last, for as long
// as it returns true. It fetches up to step rows at a time.
func (d *Dump) eachKey(ctx context.Context, step int, visit func(e *shard.Entry, key row.Row) bool) error {
	hasher := d.Binding.Hasher()
	var buf []byte
	var spans []feed.Span
	var fetched feed.Block
	for _, b := range slices.Backward(d.blocks) {
		_, marks, err := b.read(&buf)
		if err != nil {
			return err
		}
		for end := len(marks) - 1; end > 0 && ctx.Err() == nil; end -= step {
			spans = spans[:0]
			for i := max(end-step, 0); i < end; i++ {
				spans = append(spans, b.span(marks, i))
			}
			if err := b.origin.Fetch(spans, &fetched); err != nil {
				return err
			}
			entries, err := hasher.Hash(&fetched)
			if _, changed := errors.AsType[*digest.RowError](err); changed {
				return d.changed()
			}
			for i := range slices.Backward(entries) {
				if entries[i] != (shard.Entry{}) && !visit(&entries[i], hasher.Key(i)) {
					return nil
				}
			}
		}
	}
	return context.Cause(ctx)
}
