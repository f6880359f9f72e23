package engine

import (
	"context"
	"fmt"

	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/store"
)

// fold takes the pieces of a list and reports on each shard. If the job has an
// origin, it also writes them as one layer.
func (s *step) fold(ctx context.Context) error {
	var w shardWorker
	return s.eachPieces(ctx, func(pieces shardPieces) error {
		if err := s.load(pieces, &w.partition); err != nil {
			return err
		}
		return s.writeShard(pieces.shard, &w)
	})
}

func (s *step) writeShard(i int, w *shardWorker) error {
	t, err := countKeys(&w.partition, s.width())
	if err != nil {
		return s.damage("%v", err)
	}
	if s.Origin != "" {
		w.buf = appendPartition(w.buf[:0], &w.partition, false)
		if err := s.out.piece(i, s.Origin, w.buf); err != nil {
			return err
		}
	}
	return s.out.report(i, newShardReport(i, sourceTotals{}, t))
}

// importList reports the settings of a one-machine list, and then writes it as
// "fold" would.
func (s *step) importList(ctx context.Context) error {
	l, err := Open(s.Folder, Options{DryRun: true})
	if err != nil {
		return err
	}
	defer l.Close()
	list, err := l.existing()
	if err != nil {
		return err
	}
	defer list.close()
	s.Settings, s.Dir = list.settings, s.Folder
	n := list.PartitionBits().Shards()
	err = s.out.report(0, map[string]any{"settings": s.Settings, "shards": n})
	var w shardWorker
	for i := 0; i < n && err == nil; i++ {
		if err = ctx.Err(); err == nil {
			err = list.Load(i, &w.partition, &w.buf)
		}
		if err == nil {
			err = s.writeShard(i, &w)
		}
	}
	return err
}

// exportList takes all the pieces of a list, and writes a one-machine list.
func (s *step) exportList(ctx context.Context) error {
	l, err := Open(s.Folder, s.Options)
	if err != nil {
		return err
	}
	defer l.Close()
	list, err := l.open(s.Options.Overwrite)
	if err != nil {
		return err
	}
	defer list.close()
	if list.settings != nil && !s.Options.Overwrite {
		return &GuardError{Reason: s.Folder + " already holds a hash list", Remedy: "pass --overwrite to replace it"}
	}
	return list.Replace(s.bits, s.width(), func(draft *store.Draft) (any, error) {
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
		if err == nil && seen != s.bits.Shards() {
			err = fmt.Errorf("only %d of the list's %d shards arrived", seen, s.bits.Shards())
		}
		return s.Settings, err
	})
}
