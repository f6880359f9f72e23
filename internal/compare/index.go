package compare

import (
	"cmp"
	"context"

	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/spill"
	"github.com/keydiff/keydiff/row"
)

// indexedBlock is what is kept of a block so that some of its rows can be
// fetched: 8 bytes a row, however long it is.
type indexedBlock struct {
	piece  int
	origin feed.Origin
	base   int64
	// index has the prefix of each row's key hash, and then the block's marks.
	index spill.Extent
}

// read returns the prefixes and the marks, which share buf.
func (b *indexedBlock) read(buf *[]byte) (prefixes []uint32, marks []int32, err error) {
	*buf, err = b.index.Read(*buf)
	half := len(*buf) / 8 * 4
	return spill.Values[uint32]((*buf)[:half]), spill.Values[int32]((*buf)[half:]), err
}

// span returns where row i lies in the origin.
func (b *indexedBlock) span(marks []int32, i int) feed.Span {
	return feed.Span{Start: b.base + int64(marks[i]), End: b.base + int64(marks[i+1])}
}

// pieceStarts returns where each piece's blocks start, and then their number. One
// worker fetches a piece in order, since an origin may have to decode it so.
func (d *Dump) pieceStarts() (starts []int) {
	for i := range d.blocks {
		if i == 0 || d.blocks[i].piece != d.blocks[i-1].piece {
			starts = append(starts, i)
		}
	}
	return append(starts, len(d.blocks))
}

// indexer indexes the blocks of one worker.
type indexer struct {
	blocks   []indexedBlock
	log      *spill.Log
	spool    spool
	prefixes []uint32
}

func (x *indexer) add(piece int, b *feed.Block, entries []shard.Entry) (err error) {
	if len(entries) == 0 {
		return nil
	}
	block, marks := indexedBlock{piece: piece, origin: b.Origin, base: b.Base}, b.Marks
	if b.Origin == nil {
		block.origin, block.base, marks = x.spool, x.spool.Size(), b.Offsets
		if err := x.spool.Append(b.Data[:b.Offsets[len(entries)]]); err != nil {
			return err
		}
	}
	x.prefixes = spill.Resize(x.prefixes, len(entries))
	for i := range x.prefixes {
		x.prefixes[i] = shard.Prefix(entries[i].Hi)
	}
	block.index, err = x.log.Put(spill.Bytes(x.prefixes), spill.Bytes(marks[:len(entries)+1]))
	x.blocks = append(x.blocks, block)
	return err
}

// spool is the Origin of rows whose source reads only once.
type spool struct{ *spill.Log }

// Fetch takes spans of one row each.
func (s spool) Fetch(spans []feed.Span, b *feed.Block) (err error) {
	b.Reset()
	end := int32(0)
	for _, span := range spans {
		end += int32(span.End - span.Start)
		b.Offsets = append(b.Offsets, end)
	}
	b.Data, err = feed.ReadSpans(b.Data, s, spans)
	return err
}

// eachKey passes visit the key of each row of an indexed dump, for as long as it returns
// true. It starts with the last piece.
func (d *Dump) eachKey(ctx context.Context, visit func(e *shard.Entry, key row.Row) bool) error {
	hasher := d.Binding.Hasher()
	var buf []byte
	var spans []feed.Span
	var fetched feed.Block
	// Within a piece the blocks go in order, since an origin may have to decode it so.
	starts := d.pieceStarts()
	for piece := len(starts) - 2; piece >= 0; piece-- {
		for _, b := range d.blocks[starts[piece]:starts[piece+1]] {
			prefixes, marks, err := b.read(&buf)
			spans = spans[:0]
			for i := range prefixes {
				spans = append(spans, b.span(marks, i))
			}
			if err := cmp.Or(err, context.Cause(ctx)); err != nil {
				return err
			}
			if err := b.origin.Fetch(spans, &fetched); err != nil {
				return err
			}
			entries, err := hasher.Hash(&fetched)
			if err != nil {
				return d.changed()
			}
			for i := range entries {
				if entries[i] != (shard.Entry{}) && !visit(&entries[i], hasher.Key(i)) {
					return nil
				}
			}
		}
	}
	return nil
}
