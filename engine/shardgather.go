package engine

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine/internal/digest"
	"github.com/keydiff/keydiff/engine/internal/shard"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/row"
)

// bindColumns reads an input that has the source's columns and no rows.
func (s *step) bindColumns() (*plan, binding, error) {
	src, err := s.next()
	if err != nil {
		return nil, binding{}, err
	}
	p := &plan{settings: *s.Settings}
	p.Collapse = false // the scheduler can group rows itself
	b, err := p.bind(src, s.Options)
	return p, b, err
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
	schema := arrow.NewSchema(append(fields, arrow.Field{Name: OpColumn, Type: arrow.PrimitiveTypes.Int32}), nil)
	return s.eachPieces(ctx, func(pieces shardPieces) error {
		var keys []Row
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

// gather takes the source's columns, the pieces of a new layer and, unless the
// job is for keys only, source rows with the shard that wanted them last. These
// may include rows of other keys. It emits those shards' changes, once it has
// checked that the rows are the ones that were hashed.
func (s *step) gather(ctx context.Context) error {
	p, b, err := s.bindColumns()
	if err != nil {
		return err
	}
	c := &Changes{run: s.run, log: s.newChangeLog(s.width())}
	sides, err := c.prepare(p, b.Binding)
	if err != nil {
		return err
	}
	g := &shardGatherer{step: s, log: c.log.writer(0), keyer: sides.keys.Keyer(), hasher: b.Hasher(), ops: map[shard.Member]Op{}}
	err = s.eachPieces(ctx, func(pieces shardPieces) error { return s.records(pieces, s.Origin, g.addKey) })
	if err == nil && !s.KeysOnly {
		err = g.addRows(ctx)
	}
	if err == nil {
		err = c.log.settle(ctx)
	}
	if err == nil && g.respelt {
		err = c.log.dropStaleSpellings(ctx, p.Spec)
	}
	if err != nil {
		return err
	}
	for batch, err := range c.Batches(ctx) {
		if err != nil {
			return err
		}
		record, err := batch.Record()
		if err == nil {
			err = s.out.emit(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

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
	g.ops[shard.Member{Hi: r.entry.Hi, Lo: r.entry.Lo}], g.want = r.op, g.want.Plus(r.entry.Sum)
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
	err = columnar.Walk(ctx, src, g.addBlock)
	if _, bad := errors.AsType[*digest.RowError](err); bad || err == nil && g.got != g.want {
		return &InputError{Place: nameOf(in), Err: ErrSourceChanged}
	}
	return err
}

func (g *shardGatherer) addBlock(b *feed.Block) error {
	g.rows.Reset()
	g.shards = g.shards[:0]
	for i := range b.Len() {
		r := b.Row(i)
		last := bytes.LastIndexByte(r[:len(r)-1], row.End) + 1
		n, err := strconv.Atoi(string(r[last : len(r)-1]))
		if err != nil {
			return errors.New("each row must end with the number of a shard")
		}
		g.rows.Data, g.shards = append(g.rows.Data, r[:last]...), append(g.shards, n)
		g.rows.EndRow()
	}
	entries, err := g.hasher.Hash(&g.rows)
	for i := 0; i < len(entries) && err == nil; i++ {
		e := &entries[i]
		// A row may come once more for each other shard that mistook it for its own.
		if op := g.ops[shard.Member{Hi: e.Hi, Lo: e.Lo}]; op != 0 && e.Count != 0 && g.bits.Of(e.Hi) == g.shards[i] {
			g.got, g.position = g.got.Plus(e.Sum), g.position+1
			err = g.log.add(g.hasher.Key(i), g.position, &record{op: op, entry: *e, spellings: g.hasher.Spelling(i), row: g.rows.Row(i)})
		}
	}
	return err
}
