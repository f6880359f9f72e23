package main

import (
	"cmp"
	"slices"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/names"
)

// openSide opens a side of a diff. list, if not nil, is the other side.
func (j *diffJob) openSide(spec string, list *engine.List, key []string) (engine.Source, error) {
	if list != nil && isDatabase(spec) && j.database.query.Query == "" {
		status, err := list.Status(j.cmd.Context())
		if err != nil {
			return nil, err
		}
		// Making a target does not connect, and what cannot be one is not the list's.
		if target, err := j.database.openTarget(spec); err == nil && target.Is(status.Target, status.Scope) {
			return j.openOwnTable(spec, status)
		}
	}
	return j.openSource(spec, list, key)
}

// openOwnTable opens the table that a list delivers to, so that all differences
// are drift: under the source's names, without the columns that only the table
// has, and with the rows that the list's filter would not have let in.
func (j *diffJob) openOwnTable(spec string, list engine.Status) (engine.Source, error) {
	if list.Collapse {
		return nil, &engine.GuardError{
			Reason: "the table holds collapsed records, and the list's digests cover the rows that they were made from",
			Remedy: "sync --rebuild repairs any drift, by delivering every key again",
		}
	}
	if len(j.database.query.Rename) == 0 {
		j.database.query.Rename = list.Rename
	}
	o := &j.options
	o.Where, o.DeletedWhen = cmp.Or(o.Where, "true"), cmp.Or(o.DeletedWhen, "false")
	table, err := j.database.openSource(j.cmd.Context(), spec)
	if err != nil || len(o.Columns) > 0 {
		return table, err
	}
	have := names.Of(table.Schema())
	for i, at := range names.Match(have, slices.Concat(list.Columns, o.Ignore)) {
		if at < 0 {
			o.Ignore = append(o.Ignore, have[i])
		}
	}
	return table, nil
}
