package sparkstep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/cutoff"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/settings"
)

// These steps run on the driver, before and after the tasks.

// describe emits no rows of the first part of a dump, with all the parts' names
// as the schema's metadata.
func (s *step) describe(ctx context.Context) error {
	files, err := ingest.Files(s.File)
	if err == nil {
		err = s.Options.limits().CheckFinished(ingest.Unfinished(s.File))
	}
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fmt.Errorf("%s names no file", s.File)
	}
	first, err := s.open(ctx, files[0])
	if err != nil {
		return err
	}
	defer first.Release()
	list, err := json.Marshal(files)
	if err != nil {
		return err
	}
	metadata := arrow.NewMetadata([]string{"files"}, []string{string(list)})
	return s.out.emit(array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(first.Schema().Fields(), &metadata)).NewRecordBatch())
}

// makePlan fits the list and the options to the columns of an input without rows.
// It reports the fields of the job that the other steps need.
func (s *step) makePlan(context.Context) error {
	src, err := s.next()
	if err != nil {
		return err
	}
	if err := names.Reserve(src.Schema(), engine.OpColumn); err != nil && s.Kind != "snapshot" {
		return err
	}
	p, err := settings.NewPlan(s.Settings, s.Options.given(), names.Of(src.Schema()))
	if err != nil {
		return err
	}
	if s.Kind == "snapshot" {
		p.Restart()
	}
	redo, err := p.Check(settings.Terms{AcceptSchema: s.Options.AcceptSchema, Partial: s.Options.Partial})
	if err != nil {
		return err
	}
	if redo || p.Stored == nil {
		p.InferTypes(src.Schema(), nil, digest.FromSource)
	}
	if redo && settings.Fingerprint(p.KeyOnly()) != settings.Fingerprint(p.Stored.KeyOnly()) {
		return &fault.GuardError{
			Reason: p.Mismatch(settings.Digests) + ", which changes the shard of each key",
			Remedy: "export the list and accept that on one machine, or reload the target and take a new snapshot",
		}
	}
	b, err := p.Bind(src.Schema())
	if err != nil {
		return err
	}
	// These tell of the dumps of one machine's runs, and this is another.
	p.Cutoffs, p.History, p.ExactKeys = cutoff.State{}, settings.History{}, false
	return s.out.report(0, map[string]any{
		"settings": p.Settings, "redo": redo, "shards": s.run.Bits.Shards(), "key": b.Keys,
		"columns_added": p.Added, "columns_removed": p.Removed,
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
	compare.Tally
}

var errUnevenSource = errors.New("the shards did not all get the same rows: a task's output was lost, or the source gave other rows when a task ran again; nothing was changed")

// addReports adds up the reports, of which every shard must have one.
func (s *step) addReports() (t compare.Tally, source sourceTotals, err error) {
	byShard := map[int]shardReport{}
	for _, r := range s.Reports {
		if seen, ok := byShard[r.Shard]; ok && seen != r || r.Source != s.Reports[0].Source {
			return t, source, errUnevenSource
		}
		byShard[r.Shard], source = r, r.Source
	}
	for i := range s.run.Bits.Shards() {
		r, ok := byShard[i]
		if !ok {
			return t, source, fmt.Errorf("the result for shard %d of %d is missing; nothing was changed", i, s.run.Bits.Shards())
		}
		t.Add(r.Tally)
	}
	return t, source, nil
}

// total applies the guards to the reports of "compare", or counts those of "fold".
// It reports the summary, and the settings to store once the changes are delivered.
func (s *step) total(context.Context) error {
	t, source, err := s.addReports()
	if err != nil {
		return err
	}
	if s.Kind == "fold" {
		return s.out.report(0, map[string]int64{"keys": t.OldKeys, "rows": t.OldRows, "in_doubt": t.OldKeys - t.Confirmed})
	}
	if s.Parts > 0 && source.Tasks != s.Parts {
		return errUnevenSource
	}
	partial := s.Options.Partial
	if err := s.Options.limits().Guard(compare.Findings{Tally: t, Read: source.Rows, Partial: partial, Chosen: partial}); err != nil {
		return err
	}
	summary := engine.Summary{Rows: source.Rows, Skipped: source.Skipped, Filtered: source.Filtered, Partial: partial,
		Added: t.Added, Changed: t.Changed, Deleted: t.Deleted, Unchanged: t.Unchanged, ColumnsAdded: []string{}, ColumnsRemoved: []string{}}
	if s.Kind == "sync" {
		summary.Delivered = summary.Differing()
	}
	return s.out.report(0, map[string]any{"summary": summary, "settings": s.Settings.WithRun(s.Kind, s.Started, summary)})
}
