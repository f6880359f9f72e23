package engine

import (
	"context"

	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/store"
)

// Status checks every checksum of the list, and describes it.
func (l *List) Status(ctx context.Context) (Status, error) {
	list, err := l.existing()
	if err != nil {
		return Status{}, err
	}
	defer list.close()
	r, err := newRun(l.options)
	if err != nil {
		return Status{}, err
	}
	defer r.close()

	s, n := list.settings, list.PartitionBits().Shards()
	status := Status{FormatVersion: store.Version, Key: s.Key, Columns: s.Names(), Ignore: append([]string{}, s.Ignore...),
		Types: s.rules(anyColumn).Types, Rules: s.rules(declared), Target: s.Target, Rename: s.Rename, Where: s.Where, DeletedWhen: s.DeletedWhen,
		Scope: s.Scope, Collapse: s.Collapse, Lists: s.Lists, Cutoffs: s.Cutoffs.status(), Bytes: list.Bytes(), Runs: append([]Run{}, s.Runs...)}
	counts := make([]tally, n)
	err = r.eachShard(ctx, &meter{}, n, []side{list}, func(w *shardWorker) func(int) error {
		return func(i int) (err error) {
			if err = list.Load(i, &w.partition, &w.buf); err == nil {
				counts[i], err = countKeys(&w.partition, len(s.Key))
			}
			return err
		}
	})
	for _, t := range counts {
		status.Keys, status.Rows, status.InDoubt = status.Keys+t.oldKeys, status.Rows+t.oldRows, status.InDoubt+t.oldKeys-t.settled
	}
	return status, l.fault(err)
}

func countKeys(p *shard.Partition, keyWidth int) (t tally, err error) {
	for i := range p.Entries {
		e := &p.Entries[i]
		if e.Count == 0 {
			continue
		}
		if _, err := spellingsAt(p, i, keyWidth); err != nil {
			return t, err
		}
		if t.oldKeys, t.oldRows = t.oldKeys+1, t.oldRows+e.Rows(); !e.InDoubt() {
			t.settled++
		}
	}
	return t, nil
}
