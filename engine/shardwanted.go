package engine

import (
	"context"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/row"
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
