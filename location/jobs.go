package location

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/target/file"
)

// Result is what Sync did. Its JSON is the command's.
type Result struct {
	engine.Summary
	DryRun bool `json:"dry_run"`
	// File is the changes file that the run wrote, if any.
	File string `json:"file,omitempty"`
}

// Sync delivers the keys on which a source differs from a hash list, as
// engine.List.Sync does. state may be empty if the target keeps the digests, and to
// in a dry run. The result counts what was done before any error.
func (k Kinds) Sync(ctx context.Context, source, state, to string, o Options) (result Result, err error) {
	defer redact(&err, source, state, to)
	if state == "" && o.Engine.HashColumn == "" {
		return result, errors.New("--state must name the folder of the hash list")
	}
	if to == "" && !o.Engine.DryRun {
		return result, errors.New("--to must name a target")
	}
	if err := k.check(o, []string{source}, state, to); err != nil {
		return result, err
	}
	if o.Rejects != "" {
		rejects, err := file.New(o.Rejects, file.Options{Overwrite: !file.IsFolder(o.Rejects)})
		if err != nil {
			return result, fmt.Errorf("--rejects: %w", err)
		}
		defer rejects.Close()
		o.Engine.Rejects = rejects
	}
	var list *List
	if state == "" {
		list, err = openFolder(Address{}, o)
	} else {
		list, err = k.OpenList(state, o)
	}
	if err != nil {
		return result, err
	}
	defer list.Close()
	if list.Through != nil {
		o.Engine.HashColumn = "" // it is the list's, and not the target's
	}
	var target engine.Target
	if to != "" {
		opened, err := k.OpenTarget(to, o)
		if err != nil {
			return result, err
		}
		defer opened.Close()
		target = opened
	}
	src, err := k.openRows(ctx, source, o.knowing(list.List))
	if err != nil {
		return result, err
	}
	defer src.Release()

	result.DryRun = o.Engine.DryRun
	result.Summary, err = list.Sync(ctx, src, target)
	if changes, isFile := target.(*file.Target); isFile && !result.DryRun {
		result.File = changes.Path()
	}
	return result, withLikelyKeys(ctx, err, src)
}

// Snapshot records the hash list of a source, as engine.List.Snapshot does.
func (k Kinds) Snapshot(ctx context.Context, source, state string, o Options) (_ engine.Summary, err error) {
	defer redact(&err, source, state)
	if err := k.check(o, []string{source}, state, ""); err != nil {
		return engine.Summary{}, err
	}
	list, err := k.OpenList(state, o)
	if err != nil {
		return engine.Summary{}, err
	}
	defer list.Close()
	src, err := k.openRows(ctx, source, o.knowing(list.List))
	if err != nil {
		return engine.Summary{}, err
	}
	defer src.Release()
	summary, err := list.Snapshot(ctx, src)
	return summary, withLikelyKeys(ctx, err, src)
}

// Status verifies a hash list, and describes it.
func (k Kinds) Status(ctx context.Context, state string) (engine.Status, error) {
	list, err := k.OpenList(state, Options{Engine: engine.Options{DryRun: true}})
	if err != nil {
		return engine.Status{}, err
	}
	defer list.Close()
	return list.Status(ctx)
}

// Diff compares two sources or hash lists, as engine.Diff does, drift included.
// Engine.Rename gives the names that each side that is a database has for columns.
func (k Kinds) Diff(ctx context.Context, before, after string, o Options) (_ *engine.Changes, err error) {
	defer redact(&err, before, after)
	if before == Stream && after == Stream {
		return nil, errors.New("only one side can be standard input")
	}
	if o.SinceColumn != "" {
		return nil, errors.New("--since-column has no effect on a diff, which keeps no cutoff")
	}
	if len(o.Engine.Rename) > 0 {
		o.sourceRename, o.Engine.Rename = o.Engine.Rename, nil
		o.Engine.Forget = append(slices.Clip(o.Engine.Forget), "rename")
	}
	opening := o
	opening.Files.Shared = true
	opening.Engine.HashColumn = "" // any old side can have one
	if err := k.check(opening, []string{before, after}, "", ""); err != nil {
		return nil, err
	}
	for _, address := range []string{after, before} {
		if a, _ := Parse(address); a.IsHashList() {
			list, err := engine.Open(a.Path, engine.Options{DryRun: true, Key: o.Engine.Key})
			if err != nil {
				return nil, err
			}
			defer list.Close()
			opening = opening.knowing(list)
		}
	}
	var sides []engine.Source
	for _, address := range []string{before, after} {
		src, err := k.OpenSource(ctx, address, opening)
		if err != nil {
			return nil, err
		}
		defer src.Release() // the changes have their own copy of the rows
		sides = append(sides, src)
	}
	if err := o.Files.CheckUsed(sides...); err != nil {
		return nil, err
	}
	changes, err := engine.Diff(ctx, sides[0], sides[1], o.Engine)
	return changes, withLikelyKeys(ctx, err, sides[1])
}

// check refuses a job before anything is opened. state and to may be empty.
func (k Kinds) check(o Options, sources []string, state, to string) error {
	var places []place
	addresses := map[role][]string{asSource: sources, asList: {state}, asTarget: {to}}
	for _, r := range []role{asSource, asList, asTarget} {
		for _, address := range addresses[r] {
			if address == "" && r != asSource {
				continue
			}
			p, err := k.find(r, address, o)
			if err != nil {
				return err
			}
			places = append(places, p)
		}
	}
	return cmp.Or(k.checkUsed(o, places), checkOverlap(places, o))
}

// knowing tells sources what a list knows of them: the key, by which they find a
// header, and the columns, of which a view may leave out the empty ones.
func (o Options) knowing(list *engine.List) Options {
	o.Engine.Key = list.Key()
	if e := o.Engine; len(o.View.Columns) == 0 && !e.AcceptSchema && !e.Overwrite && !e.Rebuild {
		o.View.Columns = list.Columns()
	}
	return o
}

func (k Kinds) openRows(ctx context.Context, address string, o Options) (engine.Source, error) {
	if a, _ := Parse(address); a.IsHashList() {
		return nil, errors.New(address + " is a hash list, which has no rows; only diff can read it")
	}
	return k.OpenSource(ctx, address, o)
}
