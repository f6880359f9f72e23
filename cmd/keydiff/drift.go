package main

import (
	"slices"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
)

// openSide opens a side of a diff. If it is the table that the other side, list,
// delivers to, then its further columns are its own and are no drift.
func (j *diffJob) openSide(spec string, list *engine.List, key []string) (engine.Source, error) {
	if list == nil || !isDatabase(spec) {
		return j.openSource(spec, list, key)
	}
	status, err := list.Status(j.cmd.Context())
	if err != nil {
		return nil, err
	}
	table, err := j.openSource(spec, list, key)
	if err != nil || !deliversTo(status, table) || len(j.options.Columns) > 0 {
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

// deliversTo reports whether a table is a list's target, whose name ends with
// any scope.
func deliversTo(list engine.Status, table engine.Source) bool {
	named, ok := table.(feed.Namer)
	return ok && (list.Target == named.Name() || len(list.Scope) > 0 && strings.HasPrefix(list.Target, named.Name()+" "))
}
