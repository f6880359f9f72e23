package engine

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/sorter"
)

// parcel is a batch, the memory of its rows, and what the list must record of it.
type parcel struct {
	changes []Change
	keys    []parcelKey
	// whole counts the keys that are not respellings, and size their memory.
	whole int
	size  int64
	// last is set if no key follows.
	last bool

	rows, oldRows []Row
	slabs         [][]byte
	used          int // of slabs
	free          []byte
}

// parcelKey is a differing key.
type parcelKey struct {
	op Op
	// entry is the new side's, and has no rows for a deleted key.
	entry shard.Entry
	// was and now are its spellings in the target before and after.
	was, now shard.Spellings
	// respelling is set if it stands only for the deletes of the spellings in was.
	respelling bool
	// end is the position in changes just past its own.
	end int
}

func (p *parcel) reset() {
	*p = parcel{changes: p.changes[:0], keys: p.keys[:0], rows: p.rows[:0], oldRows: p.oldRows[:0], slabs: p.slabs}
}

// hold returns a copy of b that lasts until reset.
func (p *parcel) hold(b []byte) []byte {
	const slabSize, sliceSize = 128 << 10, 24
	p.size += int64(len(b)) + sliceSize
	if len(b) > slabSize/4 {
		return bytes.Clone(b)
	}
	if len(b) > len(p.free) {
		if p.used == len(p.slabs) {
			p.slabs = append(p.slabs, make([]byte, slabSize))
		}
		p.free, p.used = p.slabs[p.used], p.used+1
	}
	n := copy(p.free, b)
	b, p.free = p.free[:n:n], p.free[n:]
	return b
}

// keyReader reads one part of a change log a key at a time.
type keyReader struct {
	*sorter.Reader
	log *changeLog
	// more is set if the reader is at the first record of a key.
	more     bool
	skipRows bool
	// order is that of the key last read, whose rows these are.
	order         []byte
	rows, oldRows []Row
}

func (l *changeLog) read(part *sorter.Sorter) *keyReader {
	r := &keyReader{Reader: part.Read(), log: l}
	r.more = r.Next()
	return r
}

// next reads a key into p's memory.
func (r *keyReader) next(p *parcel) (k parcelKey, err error) {
	order, value := r.Record()
	r.order = append(r.order[:0], order[:len(order)-orderSuffix]...)
	firstRow, firstOld, start := len(p.rows), len(p.oldRows), p.size
	var rec record
	rec.decode(value)
	k.op, k.entry = rec.op, shard.Entry{Hi: rec.entry.Hi, Lo: rec.entry.Lo}
	for rec.entry.SameKey(&k.entry) {
		spellings, rows := &k.now, &p.rows
		if rec.old {
			spellings, rows = &k.was, &p.oldRows
		} else {
			rec.entry.Count &= shard.MaxRows
			k.entry.Add(&rec.entry)
		}
		if len(*spellings) == 0 {
			*spellings = p.hold(rec.spellings)
		} else if rec.old || !r.log.collapsed {
			*spellings = spellings.With(rec.spellings, r.log.keyWidth)
		}
		if len(rec.row) > 0 && !r.skipRows {
			*rows = append(*rows, p.hold(rec.row))
		}
		if most := r.log.run.budget.key; p.size-start > most {
			key, _ := spellings.Cut(r.log.keyWidth)
			return k, fmt.Errorf("the rows of key %v take over %s, and %w", key, size(most), ErrKeyTooLarge)
		}
		if r.more = r.Next(); !r.more {
			break
		}
		_, value = r.Record()
		rec.decode(value)
	}
	r.rows, r.oldRows = tail(p.rows, firstRow), tail(p.oldRows, firstOld)
	return k, r.Err()
}

func tail(rows []Row, from int) []Row {
	if from == len(rows) {
		return nil
	}
	return slices.Clip(rows[from:])
}

// add appends the changes of the key that r has just read. Those from the gone
// part of the log delete each old spelling.
func (p *parcel) add(k parcelKey, r *keyReader, gone bool, how *packer) {
	const keyBytes = 256 // a Change, a parcelKey and the list's record
	width := r.log.keyWidth
	k.respelling = gone && k.op != Deleted
	switch first, others := k.was.Cut(width); {
	case !gone:
		key, _ := k.now.Cut(width)
		c := Change{Op: k.op, Key: key, Rows: r.rows, Old: r.oldRows, Digest: Digest{how.fingerprint, k.entry.Sum}}
		if how.inPlace && len(k.was) > 0 && !bytes.Equal(k.was, key) {
			c.Was = slices.Collect(k.was.All(width))
		}
		p.changes = append(p.changes, c)
	case len(others) == 0:
		p.changes = append(p.changes, Change{Op: Deleted, Key: first, Respelled: k.respelling, Old: r.oldRows})
	case how.inPlace:
		p.changes = append(p.changes, Change{Op: Deleted, Key: first, Was: slices.Collect(others.All(width)), Old: r.oldRows})
	default:
		old := r.oldRows
		for i, key := range slices.SortedFunc(k.was.All(width), func(a, b Row) int { return bytes.Compare(a, b) }) {
			p.changes, old = append(p.changes, Change{Op: Deleted, Key: key, Respelled: k.respelling || i > 0, Old: old}), nil
		}
	}
	if !k.respelling {
		p.whole++
	}
	k.end = len(p.changes)
	p.keys, p.size = append(p.keys, k), p.size+keyBytes
}

// drop removes some keys, none of them a respelling.
func (p *parcel) drop(unwanted map[shard.Member]bool) {
	keys, changes, start := p.keys[:0], p.changes[:0], 0
	for _, k := range p.keys {
		own := p.changes[start:k.end]
		if start = k.end; unwanted[k.entry.Key()] {
			p.whole--
			continue
		}
		changes = append(changes, own...)
		k.end = len(changes)
		keys = append(keys, k)
	}
	p.keys, p.changes = keys, changes
}
