package sparkstep

import (
	"cmp"
	"context"
	"fmt"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/state"
	"github.com/keydiff/keydiff/internal/store"
)

// fold takes the pieces of a list and reports on each shard. If the job has an
// origin, it also writes them as one layer.
func (s *step) fold(ctx context.Context) error {
	var p shard.Partition
	return s.eachPieces(ctx, func(pieces shardPieces) error {
		if err := s.load(pieces, &p); err != nil {
			return err
		}
		return s.writeShard(pieces.shard, &p)
	})
}

func (s *step) writeShard(i int, p *shard.Partition) error {
	t, err := compare.CountKeys(p, s.width())
	if err != nil {
		return s.damage("%v", err)
	}
	if s.Origin != "" {
		if err := s.out.piece(i, s.Origin, appendPartition(nil, p, false)); err != nil {
			return err
		}
	}
	return s.out.report(i, shardReport{Shard: i, Tally: t})
}

// importList reports the settings of a one-machine list, and then writes it as
// "fold" would.
func (s *step) importList(ctx context.Context) error {
	folder, err := state.At(s.Folder)
	if err != nil {
		return err
	}
	list, err := folder.Existing()
	if err != nil {
		return err
	}
	defer list.Close()
	if err := list.CheckKeys(); err != nil {
		return err
	}
	s.Settings, s.Dir = list.Settings, s.Folder
	n := list.PartitionBits().Shards()
	err = s.out.report(0, map[string]any{"settings": s.Settings, "shards": n})
	var p shard.Partition
	var buf []byte
	for i := 0; i < n && err == nil; i++ {
		err = cmp.Or(ctx.Err(), list.Load(i, &p, &buf))
		if err == nil {
			err = s.writeShard(i, &p)
		}
	}
	return err
}

// exportList takes all the pieces of a list, and writes a one-machine list.
func (s *step) exportList(ctx context.Context) error {
	folder, err := state.At(s.Folder)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Lock(); err != nil {
		return err
	}
	list, err := folder.Replaceable(s.Options.Overwrite)
	if err != nil {
		return err
	}
	defer list.Close()
	return list.Replace(s.run.Bits, s.width(), func(draft *store.Draft) (any, error) {
		var p, sorted shard.Partition
		seen := 0
		err := s.eachPieces(ctx, func(pieces shardPieces) error {
			if err := s.load(pieces, &p); err != nil {
				return err
			}
			seen++
			p.SortInto(&sorted)
			return draft.Put(pieces.shard, &sorted)
		})
		if err == nil && seen != s.run.Bits.Shards() {
			err = fmt.Errorf("only %d of the list's %d shards arrived", seen, s.run.Bits.Shards())
		}
		return s.Settings, err
	})
}
