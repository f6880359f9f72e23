package engine

import (
	"context"
	"encoding/binary"
	"fmt"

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
	b, err := p.bind(src, s.Options)
	if err != nil {
		return err
	}
	d, err := s.read(ctx, reading{src: src, binding: b.Binding, phase: PhaseRead, touched: s.Options.Partial})
	if err != nil {
		return err
	}
	var w shardWorker
	totals := sourceTotals{Tasks: 1, Rows: d.rows, Skipped: d.skipped, Filtered: d.filtered}
	for i := range s.bits.Shards() {
		err := d.Entries(i, &w.buf, func(entries []shard.Entry) {
			for i := range entries {
				totals.Sum += entries[i].Sum.Lo
			}
		})
		if err != nil {
			return err
		}
	}
	piece, err := binary.Append(nil, binary.LittleEndian, totals)
	for i, header := 0, len(piece); i < s.bits.Shards() && err == nil; i++ {
		if err = d.Load(i, &w.partition, &w.buf); err == nil {
			piece = appendPartition(piece[:header], &w.partition, true)
			err = s.out.piece(i, fmt.Sprintf("%s%09d", taskPrefix, s.Part), piece)
		}
	}
	return err
}

// addUp makes p the sum of the pieces that tasks hashed for one shard.
func (s *step) addUp(pieces shardPieces, p *shard.Partition) (all sourceTotals, err error) {
	p.Reset(s.bits, len(p.Entries))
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
	w := &comparer{comparison: &comparison{partial: s.Options.Partial, same: sameDigest, countOnly: true}, shardWorker: &shardWorker{}}
	old, now := &w.partition, &w.newList
	var piece []byte
	differing := func() int64 { return w.counts.added + w.counts.changed + w.counts.deleted }
	judge := func(at int, e *shard.Entry) error {
		before := differing()
		if err := w.judge(at, e); err != nil || differing() == before {
			return err
		}
		r := keyRecord{op: Added}
		if at >= 0 {
			r = keyRecord{op: Changed, entry: shard.Entry{Hi: old.Entries[at].Hi, Lo: old.Entries[at].Lo}, was: old.Spellings(at)}
		}
		if e == nil || e.Count == 0 {
			r.op = Deleted
		} else {
			r.entry, r.now = *e, now.Spellings(now.Find(e))
		}
		piece = r.append(piece)
		return nil
	}
	return s.eachPieces(ctx, func(pieces shardPieces) error {
		if err := s.load(pieces, old); err != nil {
			return err
		}
		source, err := s.addUp(pieces, now)
		if err != nil {
			return err
		}
		piece, w.counts = piece[:0], tally{}
		w.matcher.Start(&old.Table)
		w.matcher.Add(now.Entries)
		if err := w.finishShard(judge); err != nil {
			return err
		}
		if err := s.out.piece(pieces.shard, s.Origin, piece); err != nil {
			return err
		}
		return s.out.report(pieces.shard, newShardReport(pieces.shard, source, w.counts))
	})
}
