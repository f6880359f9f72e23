package digest

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/internal/spill"
	"github.com/keydiff/keydiff/row"
)

// RowError is a fault in row Row of a block.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }

func (e *RowError) Unwrap() error { return e.Err }

// Hasher hashes blocks of one source, for one goroutine.
type Hasher struct {
	// Blank counts the rows of nothing but NULLs, and Dropped those that failed
	// the binding's test.
	Blank, Dropped int64

	*rules
	width int
	// rows is nil if whole rows are compared as they are, and keys if the key is
	// one span that is.
	rows, keys *projection
	keySpans   []span
	keep       Test
	needsEnds  bool

	block   *feed.Block
	ends    []int32
	entries []shard.Entry
	dropped []int
	scratch feed.Block
}

// Hasher returns a new hasher.
func (b *Binding) Hasher() *Hasher {
	h := &Hasher{rules: newRules(b), width: b.Schema.NumFields(), keySpans: spansOf(b.Keys)}
	late := len(b.Columns) - len(b.Early().Columns)
	if late > 0 || b.Rewrites(b.Compared) || !slices.Equal(spansOf(b.Compared), []span{{to: h.width}}) {
		h.rows = newProjection(h.rules, b.Compared)
		h.rows.late = late
	}
	if b.Rewrites(b.Keys) || len(h.keySpans) > 1 {
		h.keys = newProjection(h.rules, b.Keys)
	}
	if b.Keep != nil {
		h.keep = b.Keep()
	}
	h.needsEnds = h.rows != nil || h.keys != nil || h.keep != nil || h.keySpans[0] != span{to: 1}
	return h
}

// Hash returns an entry for each row, valid until the next call. A dropped row's
// entry has its key and no rows, and a blank row's is zero. An error is a
// *RowError.
func (h *Hasher) Hash(b *feed.Block) ([]shard.Entry, error) {
	h.block, h.entries, h.dropped = b, spill.Resize(h.entries, b.Len()), h.dropped[:0]
	if b.Len() == 0 {
		return nil, nil
	}
	compared := b
	if h.needsEnds {
		if err := h.project(); err != nil {
			return nil, err
		}
		if h.rows != nil {
			compared = &h.rows.out
		}
	}
	for first := 0; first < len(h.entries); first += 64 {
		h.hashRows(compared, first, min(64, len(h.entries)-first))
	}
	for _, i := range h.dropped {
		h.entries[i].Count, h.entries[i].Sum = 0, shard.Sum{}
	}
	h.Dropped += int64(len(h.dropped))
	return h.entries, nil
}

// hashRows fills up to 64 entries.
func (h *Hasher) hashRows(compared *feed.Block, first, n int) {
	var sizes bySize
	entries, data := h.entries[first:][:n], h.block.Data
	offsets, sized := h.block.Offsets[first:][:n+1], compared.Offsets[first:][:n+1]
	for i := range entries {
		e, key := &entries[i], data[offsets[i]:offsets[i+1]]
		switch {
		case len(key) == h.width && !h.bare:
			*e = shard.Entry{}
			h.Blank++
			continue
		case h.needsEnds:
			key = h.Key(first + i)
		case len(key) >= 8 && simd.Matches(binary.LittleEndian.Uint64(key), row.End) != 0:
			key = key[:bits.TrailingZeros64(simd.Matches(binary.LittleEndian.Uint64(key), row.End))/8+1]
		default:
			key = firstCell(key)
		}
		sum := xxh3.Hash128(key)
		e.Hi, e.Lo, e.Count = sum.Hi, uint32(sum.Lo), 1
		sizes.add(i, sized[i+1]-sized[i])
	}
	sizes.hash(entries, compared.Data, sized)
}

func firstCell(r row.Row) row.Row { return r[:bytes.IndexByte(r, row.End)+1] }

func (h *Hasher) endsOf(i int) []int32 { return h.ends[i*h.width : (i+1)*h.width+1] }

func (h *Hasher) project() (err error) {
	data := h.block.Data[:h.block.Offsets[h.block.Len()]]
	h.ends = simd.Ends(append(h.ends[:0], 0), data)
	for _, p := range [...]*projection{h.rows, h.keys} {
		if p != nil {
			p.out.Reset()
		}
	}
	for i := range h.entries {
		ends, kept := h.endsOf(i), true
		if r := h.block.Row(i); h.keep != nil && len(r) > h.width {
			kept, err = h.test(r, ends)
			if !kept {
				h.dropped = append(h.dropped, i)
			}
		}
		switch {
		case h.rows == nil || err != nil:
		case kept:
			err = h.rows.add(data, ends)
		default:
			h.rows.out.EndRow()
		}
		if h.keys != nil && err == nil {
			err = h.keys.add(data, ends)
			if err != nil && !kept {
				err = nil // such a key is in no list
			}
		}
		if err != nil {
			return &RowError{i, err}
		}
	}
	return nil
}

// test shows the binding's test a row whose cells are trimmed or NULL as the
// rules say.
func (h *Hasher) test(r row.Row, ends []int32) (bool, error) {
	if !h.editsCells() {
		return h.keep(r, ends)
	}
	cells := &h.scratch
	for cells.Reset(); len(r) > 0; cells.EndRow() {
		var cell []byte
		cell, r = r.Cut()
		cells.Data = row.AppendCell(cells.Data, h.text(cell))
	}
	return h.keep(cells.Data, cells.Offsets)
}

// Key returns the key of row i of the last block, as it is compared.
func (h *Hasher) Key(i int) row.Row {
	switch {
	case !h.needsEnds:
		return firstCell(h.block.Row(i))
	case h.keys != nil:
		return h.keys.out.Row(i)
	}
	ends := h.endsOf(i)
	return h.block.Data[ends[h.keySpans[0].from]:ends[h.keySpans[0].to]]
}

// Spelling returns the key of row i of the last block as the source has it,
// valid until the next call.
func (h *Hasher) Spelling(i int) shard.Spellings {
	if h.keys == nil {
		return shard.Spellings(h.Key(i))
	}
	ends := h.endsOf(i)
	h.scratch.Data = h.scratch.Data[:0]
	for _, s := range h.keySpans {
		h.scratch.Data = append(h.scratch.Data, h.block.Data[ends[s.from]:ends[s.to]]...)
	}
	return shard.Spellings(h.scratch.Data)
}

// Keyer hashes one key at a time, for one goroutine.
type Keyer struct {
	hasher *Hasher
	block  feed.Block
}

// Keyer returns a keyer for a binding from BindKeys.
func (b *Binding) Keyer() *Keyer { return &Keyer{hasher: b.Hasher()} }

// Key returns an entry of one row for a key of the right width, and the key as it
// is compared, which is valid until the next call.
func (k *Keyer) Key(spelling row.Row) (shard.Entry, row.Row) {
	k.block.Data, k.block.Offsets = spelling, append(k.block.Offsets[:0], 0, int32(len(spelling)))
	entries, _ := k.hasher.Hash(&k.block) // nothing is strict or tested
	return entries[0], k.hasher.Key(0)
}
