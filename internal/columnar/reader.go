package columnar

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

// Reader is a feed.Source that is also an array.RecordReader, for callers that
// want its rows as ordinary batches.
type Reader struct {
	feed.Source
	release func()
	refs    atomic.Int64

	next  func() (arrow.RecordBatch, bool)
	stop  func()
	batch arrow.RecordBatch
	err   error
}

// NewReader wraps src. The last Release calls release, which may be nil.
func NewReader(src feed.Source, release func()) *Reader {
	r := &Reader{Source: src, release: release}
	r.refs.Store(1)
	return r
}

// Size returns the source's size, or 0 if it does not know it.
func (r *Reader) Size() int64 { return feed.SizeOf(r.Source) }

// Name returns the source's name.
func (r *Reader) Name() string { return feed.NameOf(r.Source) }

// Retain adds a reference.
func (r *Reader) Retain() { r.refs.Add(1) }

// Release drops a reference, and with the last one closes the source.
func (r *Reader) Release() {
	if r.refs.Add(-1) != 0 {
		return
	}
	if r.stop != nil {
		r.stop()
	}
	if r.release != nil {
		r.release()
	}
}

// Next reads the next batch, and reports whether there is one.
func (r *Reader) Next() (ok bool) {
	if r.next == nil {
		r.next, r.stop = iter.Pull(r.batches)
	}
	r.batch, ok = r.next()
	return ok
}

// RecordBatch returns the batch that Next read.
func (r *Reader) RecordBatch() arrow.RecordBatch { return r.batch }

// Record is the older name of RecordBatch.
func (r *Reader) Record() arrow.RecordBatch { return r.batch }

// Err returns what stopped Next, if it was not the end.
func (r *Reader) Err() error { return r.err }

var errAbandoned = errors.New("the reader was released")

// batchSize is about how many bytes of rows a Reader puts in a batch.
const batchSize = 2 << 20

func (r *Reader) batches(yield func(arrow.RecordBatch) bool) {
	var rows row.Row
	n := 0
	flush := func() error {
		batch, err := decodeRows(r.Schema(), rows, n)
		rows, n = rows[:0], 0
		if err == nil && !yield(batch) {
			return errAbandoned
		}
		return err
	}
	r.err = feed.Walk(context.Background(), r.Source, func(b *feed.Block) error {
		if b.Len() > 0 {
			rows, n = append(rows, b.Data[:b.Offsets[b.Len()]]...), n+b.Len()
		}
		if len(rows) < batchSize {
			return nil
		}
		return flush()
	})
	if r.err == nil && n > 0 {
		r.err = flush()
	}
}
