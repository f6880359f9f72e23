package engine

import (
	"context"
	"time"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/store"
)

// Snapshot makes the list describe a source, and delivers nothing. The summary
// counts every key as added. Replacing a list takes Options.Overwrite, and keeps
// what it remembers only if the options name no key.
func (l *List) Snapshot(ctx context.Context, src Source) (Summary, error) {
	o := l.options
	if err := o.check("Snapshot"); err != nil {
		return Summary{}, err
	}
	list, err := l.folder.Replaceable(o.Overwrite)
	if err != nil {
		return Summary{}, err
	}
	defer list.Close()
	run := o.newRun(nil)
	defer run.Close()
	p, err := planSnapshot(ctx, list.Settings, src, o, run.Started)
	if err != nil {
		return Summary{}, err
	}
	rows, err := p.Bind(src.Schema())
	if err != nil {
		return Summary{}, err
	}
	read, err := o.read(ctx, run, compare.Reading{Source: src, Binding: rows, Counted: true})
	if err != nil {
		return Summary{}, err
	}
	summary := summarize(p, compare.Tally{}, read, false)
	if err := o.limits().CheckRows(read.Rows); err != nil {
		return summary, err
	}
	p.History, p.ExactKeys = compare.Remember(p.History, read, true), true
	to := list.Store
	if o.DryRun {
		to, err = store.Open(&disk.Memory{})
	} else {
		err = list.BeginWrite()
	}
	if err != nil {
		return summary, err
	}
	err = run.Write(ctx, to, read, len(p.Key), func(keys int64) any {
		summary.Added = keys
		return p.WithRun("snapshot", run.Started, summary)
	})
	return summary, err
}

func planSnapshot(ctx context.Context, stored *settings.Settings, src Source, o Options, now time.Time) (*settings.Plan, error) {
	if stored != nil && len(o.Key) > 0 {
		stored = &settings.Settings{Memo: stored.Memo}
	}
	p, err := settings.NewPlan(stored, o.given(), names.Of(src.Schema()))
	if err != nil {
		return nil, settings.InSource(feed.NameOf(src), err)
	}
	p.Restart()
	p.InferTypes(src.Schema(), nil, digest.FromSource)
	at, err := cutoffOf(ctx, src)
	if err != nil || at == nil {
		return p, err
	}
	reach, err := p.Cutoffs.Plan(*at, 0, true, now)
	p.Cutoffs = reach.After
	return p, err
}
