package location

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/ingest/domino"
	"github.com/keydiff/keydiff/target/exec"
	"github.com/keydiff/keydiff/target/file"
)

// Builtin returns the kinds that need no database driver: hash lists, Domino views,
// files, changes files and exec: commands.
func Builtin() Kinds {
	paths := []string{""}
	return Kinds{
		{
			Name: "a hash list", Schemes: paths, Claims: func(a Address, _ Options) bool { return a.IsHashList() },
			OpenSource: openListAsSource, OpenList: openFolder,
		},
		{
			Name: "a Domino view", Schemes: []string{"", "http", "https"}, Claims: isView,
			OpenSource: openView, OpenList: openViewAsList, ListFlags: []string{"hash-column"},
		},
		{
			Name: "a file", Schemes: paths,
			OpenSource: openFiles, OpenList: openFolder, SourceFlags: []string{"format", "delimiter", "no-header", "encoding", "sheet", "quote", "escape", "skip", "skip-footer"},
		},
		{
			Name: "a folder", Schemes: paths, Claims: func(a Address, _ Options) bool { return file.IsFolder(a.Path) },
			OpenTarget: openChanges, TargetFlags: []string{"keys-only", "out-format"},
		},
		{Name: "a changes file", Schemes: paths, OpenTarget: openChanges, TargetFlags: []string{"keys-only", "out-format", "overwrite"}},
		{Name: "an exec: command", Schemes: []string{execScheme}, OpenTarget: openCommand, TargetFlags: []string{"exec-timeout"}},
	}
}

// asOpened keeps a nil pointer out of the interface.
func asOpened[T Target](target T, err error) (Target, error) {
	if err != nil {
		return nil, err
	}
	return target, nil
}

func openFolder(a Address, o Options) (*List, error) {
	list, err := engine.Open(a.Path, o.Engine)
	if err != nil {
		return nil, err
	}
	return &List{List: list}, nil
}

// A list that is open for a dry run holds nothing, and need not be closed.
func openListAsSource(_ context.Context, a Address, _ Options) (engine.Source, error) {
	list, err := engine.Open(a.Path, engine.Options{DryRun: true})
	if err != nil {
		return nil, err
	}
	return list.Source(), nil
}

// key returns the key by which a source finds its header.
func (o Options) key(own []string) []string {
	if len(own) > 0 {
		return own
	}
	return o.Engine.Key
}

func openFiles(ctx context.Context, a Address, o Options) (engine.Source, error) {
	f := o.Files
	f.Key, f.TempDir, f.Workers = o.key(f.Key), cmp.Or(f.TempDir, o.Engine.TempDir), cmp.Or(f.Workers, o.Engine.Workers)
	return ingest.Open(ctx, a.Text, f)
}

func openChanges(a Address, o Options) (Target, error) { return asOpened(file.New(a.Path, o.Changes)) }

func openCommand(a Address, o Options) (Target, error) {
	o.Command.TempDir = cmp.Or(o.Command.TempDir, o.Engine.TempDir)
	return asOpened(exec.New(strings.TrimPrefix(a.Text, execScheme+":"), o.Command))
}

func isView(a Address, o Options) bool {
	return a.Scheme != "" || domino.IsView(a.Path) && o.Files.Format == ""
}

func (o Options) view(a Address) domino.Options {
	v := o.View
	v.Key, v.Partial, v.TempDir = o.key(v.Key), v.Partial || o.Engine.Partial, cmp.Or(v.TempDir, o.Engine.TempDir)
	if a.Scheme == "" {
		v.User, v.Password = "", "" // those are for the views on a server
	}
	return v
}

func openView(ctx context.Context, a Address, o Options) (engine.Source, error) {
	return domino.Open(ctx, a.Text, o.view(a))
}

func openViewAsList(a Address, o Options) (*List, error) {
	if o.Engine.HashColumn == "" {
		return nil, errors.New("--state is a Domino view, which can be a hash list only for sync, and if --hash-column names its column of digests")
	}
	list, err := openFolder(Address{}, o)
	if err != nil {
		return nil, err
	}
	list.Through = func(next engine.Target) engine.Target {
		return &domino.HashList{View: a.Text, Options: o.view(a), Column: o.Engine.HashColumn, Init: o.Engine.Init, Next: next}
	}
	return list, nil
}
