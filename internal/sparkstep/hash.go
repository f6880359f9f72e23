package sparkstep

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/shard"
)

// taskPrefix starts the origin of each piece that "hash" writes.
const taskPrefix = "task-"

// hash takes the source's columns and one part of it. It writes a piece for every
// shard: the part's totals, then a record of each key's partial digest.
func (s *step) hash(ctx context.Context) error {
	p, columns, err := s.bindColumns()
	if err != nil {
		return err
	}
	src, _, err := s.nextPart(columns.Schema)
	if err != nil {
		return err
	}
	b, err := p.Bind(src.Schema())
	if err != nil {
		return err
	}
	d, err := s.run.Read(ctx, compare.Reading{Source: src, Binding: b, Touched: s.Options.Partial, Partial: s.Options.Partial})
	if err != nil {
		return err
	}
	var partition shard.Partition
	var buf []byte
	totals := sourceTotals{Tasks: 1, Rows: d.Rows, Skipped: d.Skipped, Filtered: d.Filtered}
	for i := range s.run.Bits.Shards() {
		err := d.Entries(i, &buf, func(entries []shard.Entry) {
			for i := range entries {
				totals.Sum += entries[i].Sum.Lo
			}
		})
		if err != nil {
			return err
		}
	}
	header, err := binary.Append(nil, binary.LittleEndian, totals)
	if err != nil {
		return err
	}
	piece := header
	for i := range s.run.Bits.Shards() {
		if err := d.Load(i, &partition, &buf); err != nil {
			return err
		}
		piece = appendPartition(piece[:len(header)], &partition, true)
		if err := s.out.piece(i, fmt.Sprintf("%s%09d", taskPrefix, s.Part), piece); err != nil {
			return err
		}
	}
	return nil
}

// addUp makes p the sum of the pieces that tasks hashed for one shard.
func (s *step) addUp(pieces shardPieces, p *shard.Partition) (all sourceTotals, err error) {
	p.Reset(s.run.Bits, len(p.Entries))
	for _, piece := range pieces.from(taskPrefix) {
		var totals sourceTotals
		header, err := binary.Decode(piece, binary.LittleEndian, &totals)
		if err != nil {
			return all, errBadPiece
		}
		all = all.plus(totals)
		err = eachRecord(piece[header:], func(r *keyRecord) error {
			p.Fold([]shard.Entry{r.entry})
			p.AddSpellings(p.Find(&r.entry), r.now, s.width())
			return nil
		})
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

// compare takes the pieces of the tasks and of the list. For each shard it writes
// a piece of a new layer, with the keys that differ, and a report.
func (s *step) compare(ctx context.Context) error {
	var old, now shard.Partition
	var piece []byte
	differs := func(op compare.Op, at int, e *shard.Entry) error {
		r := keyRecord{op: op}
		if at >= 0 {
			r.entry, r.was = shard.Entry{Hi: old.Entries[at].Hi, Lo: old.Entries[at].Lo}, old.Spellings(at)
		}
		if op != compare.Deleted {
			r.entry, r.now = *e, now.Spellings(now.Find(e))
		}
		piece = r.append(piece)
		return nil
	}
	return s.eachPieces(ctx, func(pieces shardPieces) error {
		if err := s.load(pieces, &old); err != nil {
			return err
		}
		source, err := s.addUp(pieces, &now)
		if err != nil {
			return err
		}
		piece = piece[:0]
		counts, err := compare.Shards(&old, &now, s.Options.Partial, differs)
		if err != nil {
			return err
		}
		if err := s.out.piece(pieces.shard, s.Origin, piece); err != nil {
			return err
		}
		return s.out.report(pieces.shard, shardReport{pieces.shard, source, counts})
	})
}
