package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/store"
)

// These two steps run on the driver, before and after the tasks.

// makePlan fits the list and the options to the columns of an input without rows.
// It reports the fields of the job that the other steps need.
func (s *step) makePlan(ctx context.Context) error {
	src, err := s.next()
	if err != nil {
		return err
	}
	if err := names.Reserve(src.Schema(), OpColumn); err != nil && s.Kind != "snapshot" {
		return err
	}
	stored := s.Settings
	p, err := newPlan(stored, s.Options, names.Of(src.Schema()))
	if err != nil {
		return err
	}
	one := &syncing{Changes: Changes{run: s.run, list: &openList{Store: &store.Store{}}}, src: src, plan: p}
	one.list.Bits = s.bits
	if s.Kind == "snapshot" {
		p.stored, p.Target, p.Runs = nil, "", nil
	}
	if err := one.settlePlan(); err != nil {
		return err
	}
	if one.redo && p.KeyOnly().Fingerprint() != stored.KeyOnly().Fingerprint() {
		return &GuardError{
			Reason: p.mismatch() + ", which changes the shard of each key",
			Remedy: "export the list and accept that on one machine, or reload the target and take a new snapshot",
		}
	}
	b, err := p.bind(src, s.Options)
	if err != nil {
		return err
	}
	if _, err := one.chooseKeys(ctx, b, &comparison{}); err != nil {
		return err
	}
	p.Cutoffs = cutoffs{} // they say how far a source was read, and this is another
	return s.out.report(0, map[string]any{
		"settings": p.settings, "redo": one.redo, "shards": s.bits.Shards(), "key": b.Keys,
		"columns_added": p.added, "columns_removed": p.removed,
	})
}

// sourceTotals describes all that one or more tasks hashed. Each task puts its
// own in the piece for every shard, so shards whose totals are equal have seen
// the same attempts of the same tasks.
type sourceTotals struct {
	Tasks, Rows, Skipped, Filtered int64
	Sum                            uint64
}

func (t sourceTotals) plus(u sourceTotals) sourceTotals {
	return sourceTotals{t.Tasks + u.Tasks, t.Rows + u.Rows, t.Skipped + u.Skipped, t.Filtered + u.Filtered, t.Sum + u.Sum}
}

// shardReport is what a task found in one shard.
type shardReport struct {
	Shard  int
	Source sourceTotals

	Added, Changed, Deleted, Unchanged      int64
	OldKeys, Settled                        int64
	OldRows, HeldRows, DeletedRows, NewRows int64
}

func newShardReport(shard int, source sourceTotals, t tally) shardReport {
	return shardReport{shard, source, t.added, t.changed, t.deleted, t.unchanged,
		t.oldKeys, t.settled, t.oldRows, t.heldRows, t.deletedRows, t.newRows}
}

func (r shardReport) tally() tally {
	return tally{added: r.Added, changed: r.Changed, deleted: r.Deleted, unchanged: r.Unchanged, oldKeys: r.OldKeys, settled: r.Settled,
		oldRows: r.OldRows, heldRows: r.HeldRows, deletedRows: r.DeletedRows, newRows: r.NewRows}
}

var errUnevenSource = errors.New("the shards did not all get the same rows: a task's output was lost, or the source gave other rows when a task ran again; nothing was changed")

// total adds up the reports, of which every shard must have one.
func (s *step) total() (t tally, source sourceTotals, err error) {
	byShard := map[int]shardReport{}
	for _, r := range s.Reports {
		if seen, ok := byShard[r.Shard]; ok && seen != r || r.Source != s.Reports[0].Source {
			return t, source, errUnevenSource
		}
		byShard[r.Shard], source = r, r.Source
	}
	for i := range s.bits.Shards() {
		r, ok := byShard[i]
		if !ok {
			return t, source, fmt.Errorf("the result for shard %d of %d is missing; nothing was changed", i, s.bits.Shards())
		}
		t.add(r.tally())
	}
	return t, source, nil
}

// judge applies the guards to the reports of "compare", or counts those of "fold".
// It reports the summary, and the settings to store once the changes are delivered.
func (s *step) judge(context.Context) error {
	t, source, err := s.total()
	if err != nil {
		return err
	}
	if s.Kind == "fold" {
		return s.out.report(0, map[string]int64{"keys": t.oldKeys, "rows": t.oldRows, "in_doubt": t.oldKeys - t.settled})
	}
	if s.Parts > 0 && source.Tasks != s.Parts {
		return errUnevenSource
	}
	partial := s.Options.Partial
	if err := (guards{tally: t, read: source.Rows, partial: partial, chosen: partial}).check(s.Options); err != nil {
		return err
	}
	summary := Summary{Rows: source.Rows, Skipped: source.Skipped, Filtered: source.Filtered, Partial: partial,
		Added: t.added, Changed: t.changed, Deleted: t.deleted, Unchanged: t.unchanged, ColumnsAdded: []string{}, ColumnsRemoved: []string{}}
	if s.Kind == "sync" {
		summary.Delivered = summary.Differing()
	}
	s.Settings.addRun(s.Kind, s.Started, summary)
	return s.out.report(0, map[string]any{"summary": summary, "settings": s.Settings})
}
