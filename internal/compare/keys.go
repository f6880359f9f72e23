package compare

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/slab"
	"github.com/keydiff/keydiff/internal/sorter"
	"github.com/keydiff/keydiff/row"
)

// Key is a differing key.
type Key struct {
	Op Op
	// Entry is the new side's, and has no rows for a deleted key.
	Entry shard.Entry
	// Was and Now are its spellings in the target before and after.
	Was, Now shard.Spellings
}

// Arena is the memory of the keys that a KeyReader has read.
type Arena struct {
	// Size is about the bytes that it holds.
	Size int64

	rows, oldRows []row.Row
	bytes         slab.Arena
}

// Reset gives up the keys, and keeps the memory.
func (a *Arena) Reset() {
	a.Size, a.rows, a.oldRows = 0, a.rows[:0], a.oldRows[:0]
	a.bytes.Reset()
}

// Rows counts the rows of the new side that it holds.
func (a *Arena) Rows() int { return len(a.rows) }

// hold returns a copy of b that lasts until Reset.
func (a *Arena) hold(b []byte) []byte {
	const sliceSize = 24
	a.Size += int64(len(b)) + sliceSize
	return a.bytes.Hold(b)
}

// KeyReader reads one part of a log, a key at a time and in order.
type KeyReader struct {
	// Gone is set if the target must delete the spellings in each key's Was. Those
	// of a key that is not Deleted are stale, and its rows are in the other part.
	Gone bool
	// More is set while there is a key to read.
	More bool
	// Rows and OldRows are those of the key last read.
	Rows, OldRows []row.Row

	records  *sorter.Reader
	log      *Log
	skipRows bool
	// order is that of the key last read.
	order []byte
}

// Read returns a reader of what the target must delete, and one of the rest.
func (l *Log) Read() (gone, kept *KeyReader) { return l.read(l.gone), l.read(l.kept) }

func (l *Log) read(part *sorter.Sorter) *KeyReader {
	r := &KeyReader{Gone: part == l.gone, records: part.Read(), log: l}
	r.More = r.records.Next()
	return r
}

// SkipBefore moves past the keys whose order is less than from.
func (r *KeyReader) SkipBefore(from []byte) error {
	for ; r.More; r.More = r.records.Next() {
		if order, _ := r.records.Record(); bytes.Compare(order, from) >= 0 {
			break
		}
	}
	return r.records.Err()
}

// SkipUntil moves to the next key that is wanted.
func (r *KeyReader) SkipUntil(wanted func(Op, shard.Member) bool) error {
	for ; r.More; r.More = r.records.Next() {
		var rec Record
		_, value := r.records.Record()
		rec.decode(value)
		if wanted(rec.Op, rec.Entry.Key()) {
			break
		}
	}
	return r.records.Err()
}

// Err returns what ended the keys early, if anything.
func (r *KeyReader) Err() error { return r.records.Err() }

// Next reads a key into an arena.
func (r *KeyReader) Next(a *Arena) (k Key, err error) {
	order, value := r.records.Record()
	r.order = append(r.order[:0], order[:len(order)-orderSuffix]...)
	firstRow, firstOld, start := len(a.rows), len(a.oldRows), a.Size
	var rec Record
	rec.decode(value)
	k.Op, k.Entry = rec.Op, shard.Entry{Hi: rec.Entry.Hi, Lo: rec.Entry.Lo}
	for rec.Entry.SameKey(&k.Entry) {
		spellings, rows := &k.Now, &a.rows
		if rec.Old {
			spellings, rows = &k.Was, &a.oldRows
		} else {
			rec.Entry.Count &= shard.MaxRows
			k.Entry.Add(&rec.Entry)
		}
		if len(*spellings) == 0 {
			*spellings = a.hold(rec.Spellings)
		} else if rec.Old || !r.log.collapsed {
			*spellings = spellings.With(rec.Spellings, r.log.KeyWidth)
		}
		if len(rec.Row) > 0 && !r.skipRows {
			*rows = append(*rows, a.hold(rec.Row))
		}
		if a.Size-start > r.log.keyBytes {
			key, _ := spellings.Cut(r.log.KeyWidth)
			return k, fmt.Errorf("the rows of key %v take over %s, and %w", key, formatSize(r.log.keyBytes), fault.ErrKeyTooLarge)
		}
		r.More = r.records.Next()
		if !r.More {
			break
		}
		_, value = r.records.Record()
		rec.decode(value)
	}
	r.Rows, r.OldRows = tail(a.rows, firstRow), tail(a.oldRows, firstOld)
	return k, r.Err()
}

func tail(rows []row.Row, from int) []row.Row {
	if from == len(rows) {
		return nil
	}
	return slices.Clip(rows[from:])
}

// SortedSpellings returns each of some spellings, in the order of their bytes.
func SortedSpellings(s shard.Spellings, width int) []row.Row {
	return slices.SortedFunc(s.All(width), func(a, b row.Row) int { return bytes.Compare(a, b) })
}
