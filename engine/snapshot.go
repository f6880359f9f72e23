package engine

import (
	"context"
	"errors"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/store"
)

// Snapshot makes the list describe a source, and delivers nothing. The summary
// counts every key as added. Replacing a list takes Options.Overwrite, and keeps
// its key, columns and rules only if the options name no key.
func (l *List) Snapshot(ctx context.Context, src Source) (Summary, error) {
	o := l.options
	if o.Partial {
		return Summary{}, errors.New("a snapshot needs the whole source, so it cannot be partial")
	}
	list, err := l.open(o.Overwrite)
	if err != nil {
		return Summary{}, err
	}
	defer list.close()
	if list.settings != nil && !o.Overwrite {
		return Summary{}, &GuardError{Reason: l.dir + " already holds a hash list", Remedy: "pass --overwrite to replace it, and lose any changes that it has yet to deliver"}
	}
	var memo string
	if list.settings != nil {
		memo = list.settings.Memo
	}
	if len(o.Key) > 0 {
		list.settings = nil
	}
	p, err := newPlan(list.settings, o, names.Of(src.Schema()))
	if err != nil {
		return Summary{}, inSource(src, err)
	}
	p.inferTypes(src.Schema(), nil, digest.FromSource)
	p.Target, p.Runs, p.Memo = "", nil, memo
	b, err := p.bind(src, o)
	if err != nil {
		return Summary{}, err
	}

	r, err := newRun(o)
	if err != nil {
		return Summary{}, err
	}
	defer r.close()
	if _, p.Cutoffs, err = (cutoffs{}).plan(ctx, src, nil, o.FullEvery, true, r.started); err != nil {
		return Summary{}, err
	}
	d, err := r.read(ctx, reading{src: src, binding: b.Binding, phase: PhaseRead})
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{Rows: d.rows, Skipped: d.skipped, Filtered: d.filtered, ColumnsAdded: []string{}, ColumnsRemoved: []string{}}
	if err := checkRows(o, d.rows); err != nil {
		return summary, err
	}
	to := list.Store
	if o.DryRun {
		if to, err = store.Open(&disk.Memory{}); err != nil {
			return summary, err
		}
	} else {
		l.writes++
	}
	err = r.write(ctx, to, d, len(p.Key), func(keys int64) settings {
		summary.Added = keys
		p.addRun("snapshot", r.started, summary)
		return p.settings
	})
	if err == nil && !o.DryRun {
		l.key = p.Key
	}
	return summary, err
}
