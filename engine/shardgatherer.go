package engine

import (
	"bytes"
	"context"
	"errors"
	"strconv"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/row"
)

// shardGatherer fills the change log of one task.
type shardGatherer struct {
	*step
	log     *changeWriter
	keyer   *digest.Keyer
	hasher  *digest.Hasher
	respelt bool

	// ops has the keys whose rows are wanted. want is the sum of their digests, and
	// got that of the rows so far, of which there have been position.
	ops       map[shard.Member]Op
	want, got shard.Sum
	position  uint64

	rows   feed.Block
	shards []int
}

func (g *shardGatherer) addPieces(pieces shardPieces) error {
	if g.Picked {
		clear(g.ops)
	}
	if err := g.records(pieces, g.Origin, g.addKey); err != nil {
		return err
	}
	for _, piece := range pieces.from(rowsPrefix) {
		for r, rest, ok := shard.CutSized(piece); ok; r, rest, ok = shard.CutSized(rest) {
			g.hold(r, pieces.shard)
		}
		if err := g.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (g *shardGatherer) addKey(r *keyRecord) error {
	add := func(spellings shard.Spellings, old bool) error {
		if !spellings.Valid(g.width()) {
			return errBadPiece
		}
		first, _ := spellings.Cut(g.width())
		_, key := g.keyer.Key(first)
		return g.log.add(key, 0, &record{op: r.op, old: old, entry: r.entry, spellings: spellings})
	}
	if r.op == Deleted {
		return add(r.was, true)
	}
	if r.op == Changed && !bytes.Equal(r.was, r.now) && mayRespell(g.Settings.Spec) {
		g.respelt = true
		if err := add(r.was, true); err != nil {
			return err
		}
	}
	if g.KeysOnly {
		return add(r.now, false)
	}
	g.ops[r.entry.Key()], g.want = r.op, g.want.Plus(r.entry.Sum)
	return nil
}

func (g *shardGatherer) addRows(ctx context.Context) error {
	in, err := g.next()
	if err != nil {
		return err
	}
	src, err := columnar.Feed(in)
	if err != nil {
		return err
	}
	return feed.Walk(ctx, src, g.addBlock)
}

func (g *shardGatherer) addBlock(b *feed.Block) error {
	for i := range b.Len() {
		r := b.Row(i)
		last := bytes.LastIndexByte(r[:len(r)-1], row.End) + 1
		n, err := strconv.Atoi(string(r[last : len(r)-1]))
		if err != nil {
			return errors.New("each row must end with the number of a shard")
		}
		g.hold(r[:last], n)
	}
	return g.flush()
}

func (g *shardGatherer) hold(r Row, shard int) {
	if len(g.shards) == 0 {
		g.rows.Reset()
	}
	g.rows.Data, g.shards = append(g.rows.Data, r...), append(g.shards, shard)
	g.rows.EndRow()
}

// flush logs those of the held rows that are wanted.
func (g *shardGatherer) flush() error {
	if len(g.shards) == 0 {
		return nil
	}
	entries, err := g.hasher.Hash(&g.rows)
	for i := 0; i < len(entries) && err == nil; i++ {
		e := &entries[i]
		// A row may come once more for each other shard that mistook it for its own.
		if op := g.ops[e.Key()]; op != 0 && e.Count != 0 && g.bits.Of(e.Hi) == g.shards[i] {
			g.got, g.position = g.got.Plus(e.Sum), g.position+1
			err = g.log.add(g.hasher.Key(i), g.position, &record{op: op, entry: *e, spellings: g.hasher.Spelling(i), row: g.rows.Row(i)})
		}
	}
	g.shards = g.shards[:0]
	return err
}
