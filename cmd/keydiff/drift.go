package main

import (
	"slices"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/names"
)

// openSide opens a side of a diff. If it is the table that the other side, list,
// delivers to, then it is read under the source's names, and its further columns
// are its own and are no drift.
func (j *diffJob) openSide(spec string, list *engine.List, key []string) (engine.Source, error) {
	if list == nil || !isDatabase(spec) || j.database.query.Query != "" {
		return j.openSource(spec, list, key)
	}
	status, err := list.Status(j.cmd.Context())
	if err != nil {
		return nil, err
	}
	// Making a target does not connect, and what cannot be one is not the list's.
	if target, err := j.database.openTarget(j.cmd.Context(), spec); err != nil || !target.Is(status.Target, status.Scope) {
		return j.openSource(spec, list, key)
	}
	if len(j.database.query.Rename) == 0 {
		j.database.query.Rename = status.Rename
	}
	table, err := j.openSource(spec, list, key)
	if err != nil || len(j.options.Columns) > 0 {
		return table, err
	}
	have := names.Of(table.Schema())
	for i, at := range names.Match(have, slices.Concat(status.Columns, j.options.Ignore)) {
		if at < 0 {
			j.options.Ignore = append(j.options.Ignore, have[i])
		}
	}
	return table, nil
}
