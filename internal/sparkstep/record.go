package sparkstep

import (
	"errors"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/shard"
)

// keyRecord is one key in a piece. Layers are stored, so its bytes never change:
// the op, the entry, and the sized spellings now and was.
type keyRecord struct {
	// op is 0 outside the layer of a comparison.
	op compare.Op
	// entry has no rows for a deleted key.
	entry shard.Entry
	// now and was are the key's spellings in the source and in the target.
	now, was shard.Spellings
}

const leastRecord = 1 + shard.EntrySize + 2

var errBadPiece = errors.New("a piece of a shard holds bytes that its format does not allow")

func (r *keyRecord) append(dst []byte) []byte {
	return shard.AppendSized(shard.AppendSized(r.entry.Append(append(dst, byte(r.op))), r.now), r.was)
}

// appendPartition appends a record for each key of p. Keys without rows are left
// out unless absent is set.
func appendPartition(dst []byte, p *shard.Partition, absent bool) []byte {
	for i, e := range p.Entries {
		if e.Count != 0 || absent {
			dst = (&keyRecord{entry: e, now: p.Spellings(i)}).append(dst)
		}
	}
	return dst
}

// eachRecord passes visit one record, which it may change, over and over.
func eachRecord(piece []byte, visit func(*keyRecord) error) error {
	var r keyRecord
	for len(piece) > 0 {
		if len(piece) < leastRecord || compare.Op(piece[0]) > compare.Deleted {
			return errBadPiece
		}
		var ok bool
		r.op = compare.Op(piece[0])
		r.entry.Read(piece[1:])
		r.now, piece, _ = shard.CutSized(piece[1+shard.EntrySize:])
		r.was, piece, ok = shard.CutSized(piece)
		if !ok {
			return errBadPiece
		}
		if err := visit(&r); err != nil {
			return err
		}
	}
	return nil
}
