package sparkstep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/row"
)

// gather takes the source's columns, the pieces of a new layer and, unless the
// job says otherwise, source rows with the shard that wanted them last. These
// may include rows of other keys. It emits those shards' changes, once it has
// checked that the rows are the ones that were hashed.
func (s *step) gather(ctx context.Context) error {
	p, b, err := s.bindColumns()
	if err != nil {
		return err
	}
	keys, err := p.BindKeys()
	if err != nil {
		return err
	}
	log := s.run.NewLog(s.width(), false)
	g := &shardGatherer{step: s, log: log.Writer(0), keyer: keys.Keyer(), hasher: b.Hasher(), ops: map[shard.Member]compare.Op{}}
	err = s.eachPieces(ctx, g.addPieces)
	if err == nil && !s.KeysOnly && !s.Picked {
		err = g.addRows(ctx)
	}
	if _, bad := errors.AsType[*digest.RowError](err); bad || err == nil && g.got != g.want {
		return &fault.InputError{Place: "the source", Err: fault.ErrSourceChanged}
	}
	if err == nil {
		err = log.Seal(ctx)
	}
	if err == nil && g.respelt {
		err = log.DropStaleSpellings(ctx, p.Spec)
	}
	if err != nil {
		return err
	}
	layout := engine.Layout{Schema: b.Schema, Key: b.Keys, Scope: p.Scope}
	gone, kept := log.Read()
	if err := s.emitChanges(ctx, layout, gone); err != nil {
		return err
	}
	return s.emitChanges(ctx, layout, kept)
}

// emitChanges emits one part of a log, as a changes file holds it.
func (s *step) emitChanges(ctx context.Context, layout engine.Layout, keys *compare.KeyReader) error {
	const batchBytes = 512 << 10
	var arena compare.Arena
	for keys.More && ctx.Err() == nil {
		arena.Reset()
		batch := engine.Batch{Layout: layout}
		for keys.More && arena.Size < batchBytes {
			k, err := keys.Next(&arena)
			if err != nil {
				return err
			}
			if !keys.Gone {
				key, _ := k.Now.Cut(s.width())
				batch.Changes = append(batch.Changes, engine.Change{Op: engine.Op(k.Op), Key: key, Rows: keys.Rows})
				continue
			}
			for _, key := range compare.SortedSpellings(k.Was, s.width()) {
				batch.Changes = append(batch.Changes, engine.Change{Op: engine.Deleted, Key: key})
			}
		}
		record, err := batch.Record()
		if err == nil {
			err = s.out.emit(record)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(ctx.Err(), keys.Err())
}

// shardGatherer fills the change log of one task.
type shardGatherer struct {
	*step
	log     *compare.LogWriter
	keyer   *digest.Keyer
	hasher  *digest.Hasher
	respelt bool

	// ops has the keys whose rows are wanted. want is the sum of their digests, and
	// got that of the rows so far, of which there have been position.
	ops       map[shard.Member]compare.Op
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
		return g.log.Add(key, 0, &compare.Record{Op: r.op, Old: old, Entry: r.entry, Spellings: spellings})
	}
	if r.op == compare.Deleted {
		return add(r.was, true)
	}
	if r.op == compare.Changed && !bytes.Equal(r.was, r.now) && compare.MayRespell(g.Settings.Spec) {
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

func (g *shardGatherer) hold(r row.Row, shard int) {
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
		if op := g.ops[e.Key()]; op != 0 && e.Count != 0 && g.run.Bits.Of(e.Hi) == g.shards[i] {
			g.got, g.position = g.got.Plus(e.Sum), g.position+1
			err = g.log.Add(g.hasher.Key(i), g.position, &compare.Record{Op: op, Entry: *e, Spellings: g.hasher.Spelling(i), Row: g.rows.Row(i)})
		}
	}
	g.shards = g.shards[:0]
	return err
}

// wanted takes the source's columns and then the pieces of a new layer. It emits
// each spelling of each key whose rows are needed, in the source's types, with
// its shard last, under the one name that no source column has.
func (s *step) wanted(ctx context.Context) error {
	_, b, err := s.bindColumns()
	if err != nil {
		return err
	}
	var fields []arrow.Field
	for _, at := range b.Keys {
		fields = append(fields, b.Schema.Field(at))
	}
	schema := arrow.NewSchema(append(fields, arrow.Field{Name: engine.OpColumn, Type: arrow.PrimitiveTypes.Int32}), nil)
	return s.eachPieces(ctx, func(pieces shardPieces) error {
		var keys []row.Row
		number := row.Of(strconv.Itoa(pieces.shard))
		err := s.records(pieces, s.Origin, func(r *keyRecord) error {
			for key := range r.now.All(s.width()) {
				keys = append(keys, slices.Concat(key, number))
			}
			return nil
		})
		if err != nil || len(keys) == 0 {
			return err
		}
		batch, err := columnar.Decode(schema, slices.Values(keys))
		if err != nil {
			return err
		}
		return s.out.emit(batch)
	})
}
