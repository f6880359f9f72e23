package sparkstep

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

const (
	// rowsPrefix starts the origin of each piece that "pick" writes: encoded rows,
	// each sized.
	rowsPrefix = "rows-"
	// pickedBytes is how much of them a task holds.
	pickedBytes = 64 << 20
)

// nextPart reads an input that is one part of a source with these columns. It
// returns the position in it of each of them.
func (s *step) nextPart(columns *arrow.Schema) (engine.Source, []int, error) {
	src, err := s.next()
	if err != nil {
		return nil, nil, err
	}
	own := src.Schema()
	order := names.Match(names.Of(columns), names.Of(own))
	if own.NumFields() != len(order) || slices.Contains(order, -1) {
		return nil, nil, &fault.InputError{Place: feed.NameOf(src), Err: fmt.Errorf("its columns are %s, but the first part's are %s",
			names.List(names.Of(own)), names.List(names.Of(columns)))}
	}
	for i, at := range order {
		if kind, first := value.KindOf(own.Field(at)), value.KindOf(columns.Field(i)); kind != first {
			return nil, nil, &fault.InputError{Place: feed.NameOf(src), Err: fmt.Errorf("its column %q is %s, but the first part's is %s", own.Field(at).Name, kind, first)}
		}
	}
	return src, order, nil
}

// pick takes the source's columns, the pieces of a new layer and one part of the
// source. It writes the part's rows whose keys were added or changed, by shard.
// If it is given no pieces, it writes every row.
func (s *step) pick(ctx context.Context) error {
	p, columns, err := s.bindColumns()
	if err != nil {
		return err
	}
	k := &picker{step: s, pieces: make([][]byte, s.run.Bits.Shards())}
	err = s.eachPieces(ctx, func(pieces shardPieces) error {
		if k.wanted == nil {
			k.wanted = map[uint64]struct{}{}
		}
		return s.records(pieces, s.Origin, func(r *keyRecord) error {
			if r.op != compare.Deleted {
				k.wanted[r.entry.Hi] = struct{}{}
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	src, order, err := s.nextPart(columns.Schema)
	if err != nil {
		return err
	}
	if !slices.IsSorted(order) {
		k.order = order
	}
	b, err := p.Bind(src.Schema())
	if err != nil {
		return err
	}
	rows, err := columnar.Feed(src)
	if err != nil {
		return err
	}
	hasher := b.Hasher()
	err = feed.Walk(ctx, rows, func(block *feed.Block) error {
		entries, err := hasher.Hash(block)
		if err != nil { // it had none when it was hashed
			return &fault.InputError{Place: feed.NameOf(src), Err: fault.ErrSourceChanged}
		}
		return k.add(block, entries)
	})
	if err != nil {
		return err
	}
	return k.flush()
}

type picker struct {
	*step
	// wanted is nil if every key is, and order if the part's columns are in order.
	wanted map[uint64]struct{}
	order  []int

	pieces        [][]byte
	size, flushes int
	cells         [][]byte
	ordered       row.Row
}

func (k *picker) add(b *feed.Block, entries []shard.Entry) error {
	for i := range entries {
		if _, ok := k.wanted[entries[i].Hi]; entries[i].Count == 0 || !ok && k.wanted != nil {
			continue
		}
		r := b.Row(i)
		if k.order != nil {
			k.cells, k.ordered = r.Cells(k.cells[:0]), k.ordered[:0]
			for _, at := range k.order {
				k.ordered = row.AppendCell(k.ordered, k.cells[at])
			}
			r = k.ordered
		}
		piece := &k.pieces[k.run.Bits.Of(entries[i].Hi)]
		*piece, k.size = shard.AppendSized(*piece, r), k.size+len(r)
	}
	if k.size < pickedBytes {
		return nil
	}
	return k.flush()
}

// flush numbers its pieces so that their origins sort in the source's order.
func (k *picker) flush() error {
	origin := fmt.Sprintf("%s%09d-%09d", rowsPrefix, k.Part, k.flushes)
	for i, piece := range k.pieces {
		if len(piece) > 0 {
			if err := k.out.piece(i, origin, piece); err != nil {
				return err
			}
		}
	}
	clear(k.pieces)
	k.size, k.flushes = 0, k.flushes+1
	return nil
}
