package main

import (
	"context"
	"errors"
	"os"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/domino"
)

func (j *job) viewOptions(spec string) domino.Options {
	o := domino.Options{Partial: j.options.Partial, TempDir: j.options.TempDir}
	if domino.IsURL(spec) {
		o.User, o.Password = os.Getenv("KEYDIFF_DOMINO_USER"), os.Getenv("KEYDIFF_DOMINO_PASSWORD")
	}
	return o
}

// openView opens a Domino view, with the columns of the list that it will be
// compared with, if any.
func (j *job) openView(spec string, list *engine.List, key []string) (engine.Source, error) {
	o := j.viewOptions(spec)
	o.Key = key
	if list != nil && list.Exists() && !j.options.AcceptSchema && !j.options.Overwrite && !j.options.Rebuild {
		status, err := list.Status(j.cmd.Context())
		if err != nil {
			return nil, err
		}
		o.Columns = status.Columns
	}
	return domino.Open(j.cmd.Context(), spec, o)
}

// takeView moves a --state that is a view, with its --hash-column, out of the
// way of the folder and the table that those flags usually mean.
func (j *syncJob) takeView() error {
	if !domino.IsView(j.state) || isStateFolder(j.state) {
		return nil
	}
	if j.database.table.HashColumn == "" {
		return errors.New("--state is a Domino view, so --hash-column must name its column of digests")
	}
	j.view = &domino.HashList{View: j.state, Options: j.viewOptions(j.state), Column: j.database.table.HashColumn, Init: j.options.Init}
	j.state, j.database.table.HashColumn = "", ""
	return nil
}

// throughView returns the target, behind the view that is its hash list if it
// has one.
func (j *syncJob) throughView(target engine.Target) engine.Target {
	if j.view == nil {
		return target
	}
	if j.view.Next = target; target == nil {
		j.view.Next = nowhere{}
	}
	return j.view
}

// nowhere stands in for the target of a dry run, which is only ever opened.
type nowhere struct{ engine.Target }

func (nowhere) Open(context.Context, engine.Layout) (engine.TargetInfo, error) {
	return engine.TargetInfo{}, nil
}
