package engine

import (
	"context"
	"errors"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/shard"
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
	c := &Changes{run: s.run, log: s.newChangeLog(s.width())}
	sides, err := c.prepare(p, b.Binding)
	if err != nil {
		return err
	}
	g := &shardGatherer{step: s, log: c.log.writer(0), keyer: sides.keys.Keyer(), hasher: b.Hasher(), ops: map[shard.Member]Op{}}
	err = s.eachPieces(ctx, g.addPieces)
	if err == nil && !s.KeysOnly && !s.Picked {
		err = g.addRows(ctx)
	}
	if _, bad := errors.AsType[*digest.RowError](err); bad || err == nil && g.got != g.want {
		return &InputError{Place: "the source", Err: ErrSourceChanged}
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
