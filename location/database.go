package location

import (
	"context"

	"github.com/keydiff/keydiff/engine"
	sourcetable "github.com/keydiff/keydiff/ingest/table"
	targettable "github.com/keydiff/keydiff/target/table"
)

// Database returns the kind of a database, from the Open of its package under
// ingest and the New of its package under target, which is nil if it has none.
func Database(
	open func(context.Context, string, sourcetable.Options) (engine.Source, error),
	create func(string, targettable.Options) (*targettable.Target, error),
	schemes ...string,
) Kind {
	rowSecurity, cascade := "allow "+string(engine.GuardRowSecurity), "allow "+string(engine.GuardCascade)
	kind := Kind{
		Name: "a database", Schemes: schemes,
		SourceFlags: []string{"query", "since-column", "rename", "lock-timeout", rowSecurity},
		TargetFlags: []string{"rename", "unverified", "rejects", "rebuild", "hash-column", "lock-timeout", rowSecurity, cascade},
	}
	kind.OpenSource = func(ctx context.Context, a Address, o Options) (engine.Source, error) {
		reading := sourcetable.Options{SinceColumn: o.SinceColumn, Overlap: o.Overlap, Rename: o.sourceRename,
			Allow: o.Engine.Allow, LockTimeout: o.LockTimeout, OnWait: o.OnWait}
		if a.Table == "" {
			reading.Query = o.Query
		}
		return open(ctx, a.Text, reading)
	}
	if create != nil {
		kind.OpenTarget = func(a Address, o Options) (Target, error) {
			writing := targettable.Options{HashColumn: o.Engine.HashColumn, LockTimeout: o.LockTimeout, OnWait: o.OnWait}
			if len(o.Engine.Rename) > 0 {
				writing.Rename = o.Engine.Rename
			}
			return asOpened(create(a.Text, writing))
		}
	}
	return kind
}
