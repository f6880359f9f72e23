package compare

import (
	"bytes"
	"context"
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

// lastKeys are those of the last rows that a worker has read, from the very last.
type lastKeys struct {
	piece int
	keys  feed.Block
}

// note takes the entries that a hasher has just given.
func (l *lastKeys) note(piece int, entries []shard.Entry, hasher *digest.Hasher) {
	const enough = 16
	taken := 0
	for i := len(entries) - 1; i >= 0 && taken < enough; i-- {
		if entries[i] == (shard.Entry{}) {
			continue
		}
		if taken == 0 {
			l.piece = piece
			l.keys.Reset()
		}
		l.keys.Data = append(l.keys.Data, hasher.Key(i)...)
		l.keys.EndRow()
		taken++
	}
}

// Tail starts from the last rows of a dump that is indexed and counted, which settle the
// matter for most dumps that are not in key order. It is nil if there are no rows.
func (d *Dump) Tail() *Tail {
	keys := &d.last.keys
	if keys.Len() == 0 {
		return nil
	}
	t := &Tail{dump: d, Last: keys.Row(0), orders: []*order{{form: digest.AppendOrder}, {form: digest.AppendTextOrder}}}
	for _, o := range t.orders {
		o.last = o.form(nil, t.Last)
	}
	var room []byte
	for i := range keys.Len() {
		t.refute(&room, keys.Row(i))
	}
	return t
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
		err = t.dump.eachKey(ctx, func(_ *shard.Entry, key row.Row) bool { return t.refute(&room, key) })
	}
	for _, o := range t.orders {
		keys = max(keys, o.deleted.Load())
	}
	return keys, err
}
