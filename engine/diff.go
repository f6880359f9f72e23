package engine

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/state"
)

// Diff compares two sources, either of which may be a List's, and changes
// nothing. Two dumps are compared on the columns that both have. A list brings
// its own key, columns and rules, which the other side must suit. Of the guards
// only ExpectRows, Unique and the one on a job that is still writing apply.
//
// If the other side is the table that the list delivers to, every difference is
// drift: the table is read under the source's names, without the columns that only
// it has, and with the rows that the list's filter would not have let in.
func Diff(ctx context.Context, before, after Source, o Options) (*Changes, error) {
	if err := o.check("Diff"); err != nil {
		return nil, err
	}
	if _, again := before.(feed.Source); !again && reflect.TypeOf(before).Kind() == reflect.Pointer && before == after {
		return nil, errors.New("one reader cannot be both sides, since it can be read only once")
	}
	var sides [2]settings.Side
	var lists [2]*state.List
	for i, src := range []Source{before, after} {
		sides[i] = settings.Side{Name: feed.NameOf(src), Schema: src.Schema()}
		if s, isList := src.(listSource); isList {
			list, err := s.folder.Existing()
			if err != nil {
				return nil, err
			}
			defer list.Close()
			if err := list.CheckKeys(); err != nil {
				return nil, err
			}
			lists[i], sides[i].List, sides[i].Shards = list, list.Settings, list.PartitionBits().Shards()
		}
	}
	// Each side's objects lack, as NULL, what only the other side has.
	if key := o.Key; o.HashColumn == "" {
		if list := cmp.Or(lists[0], lists[1]); list != nil {
			key = list.Settings.Key
		}
		before, after = withMembers(before, names.Of(sides[1].Schema), key), withMembers(after, names.Of(sides[0].Schema), key)
	}
	for i, src := range []Source{before, after} {
		_, sides[i].Members = src.(feed.Objects)
		sides[i].Schema = src.Schema()
	}
	p, schemas, err := settings.PlanDiff(sides[0], sides[1], o.given(), o.HashColumn != "")
	if err != nil {
		return nil, err
	}
	if sides[1].Members {
		after = withKinds(after, p)
		schemas[1] = after.Schema()
	}
	run := o.newRun(cmp.Or(lists[0], lists[1]))
	f, err := diff(ctx, run, p, diffSide{before, schemas[0], lists[0]}, diffSide{after, schemas[1], lists[1]}, o)
	if err != nil {
		run.Close()
		return nil, err
	}
	return &Changes{found: f, options: o, run: run, course: course{plan: p}, release: run.Close}, nil
}

// diffSide is a list, or else a source with the schema under which it is read.
type diffSide struct {
	src    Source
	schema *arrow.Schema
	list   *state.List
}

// bind returns nil for a list.
func (s diffSide) bind(p *settings.Plan) (*digest.Binding, error) {
	if s.list != nil {
		return nil, nil
	}
	rows, err := p.Bind(s.schema)
	return rows, settings.InSource(feed.NameOf(s.src), err)
}

func diff(ctx context.Context, run *compare.Run, p *settings.Plan, before, after diffSide, o Options) (f found, err error) {
	sides := compare.Sides{Old: before.list, New: after.list, Partial: o.Partial, Collapsed: p.Collapse}
	var oldRows *digest.Binding
	if o.HashColumn != "" {
		sides.Old, sides.Same, err = readOldDigests(ctx, run, p, before, after, o.HashColumn)
	} else {
		oldRows, err = before.bind(p)
	}
	if err == nil {
		f.newRows, err = after.bind(p)
	}
	if err == nil {
		f.output, err = newOutput(p, f.newRows, o, run.Budget.Workers)
	}
	paired := before.list == nil && after.list == nil
	if err == nil && oldRows != nil {
		sides.Old, err = o.read(ctx, run, compare.Reading{Source: before.src, Binding: oldRows, Old: true, Indexed: true, Paired: paired})
	}
	var read *compare.Dump
	if err == nil && f.newRows != nil {
		read, err = o.read(ctx, run, compare.Reading{Source: after.src, Binding: f.newRows, Indexed: true, Touched: o.Partial, Partial: o.Partial, Paired: paired})
		sides.New = read
	}
	if err != nil {
		return f, err
	}

	// Only an InPlace target hears of old spellings, as Change.Was.
	respells := func(b *digest.Binding) bool { return b != nil && b.Rewrites(b.Keys) }
	sides.Keys = f.keys
	sides.OldSpellings = read != nil && (respells(oldRows) || respells(f.newRows) || oldRows == nil && compare.MayRespell(p.Spec))
	compared, err := run.Compare(ctx, sides)
	if err != nil {
		return f, err
	}
	compare.Free(sides.Old)
	f.summary = summarize(p, compared.Tally, read, o.Partial)
	f.summary.Remaining = 0 // no later run is owed anything
	if before.list != nil && read != nil {
		f.summary.ComparedAsText = f.summary.comparedAsText(f.newRows)
	}
	if oldRows != nil && o.OldRows {
		f.oldRows, f.layout.OldSchema = oldRows, before.schema
	}
	if err := o.limits().CheckRows(f.summary.Rows); err != nil {
		return f, err
	}
	f.log, err = compared.Gather(ctx)
	return f, err
}

func readOldDigests(ctx context.Context, run *compare.Run, p *settings.Plan, before, after diffSide, column string) (compare.Side, func(was, now *shard.Entry) bool, error) {
	at, err := names.Find([]string{column}, names.Of(before.schema))
	if err != nil {
		return nil, nil, settings.InSource(feed.NameOf(before.src), err)
	}
	digests, err := run.ReadDigests(ctx, before.src, before.schema, p, at[0])
	if err != nil {
		return nil, nil, err
	}
	source, table := after.schema, before.schema
	if after.list != nil {
		source, table = nil, nil // its digests are made already
	}
	if !p.Recognize(digests.Fingerprints, source, table) {
		return nil, nil, &GuardError{Reason: otherDigests(feed.NameOf(before.src)), Remedy: "give the columns and rules of the run that delivered them"}
	}
	return digests.Side, digests.Same(p.Fingerprint(), true), nil
}
