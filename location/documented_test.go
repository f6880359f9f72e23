package location_test

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/ingest/domino"
	"github.com/keydiff/keydiff/ingest/mysql"
	"github.com/keydiff/keydiff/report"
	"github.com/keydiff/keydiff/target/exec"
	"github.com/keydiff/keydiff/target/file"
	"github.com/keydiff/keydiff/target/postgres"
)

// Programs were written against these names and types, which the docs have shown.
// This file compiles only while they all work.
var (
	_ = engine.Options{
		Key: []string{}, Columns: []string{}, Ignore: []string{},
		Rules:   engine.Rules{Null: []string{}, EmptyIsNull: true, Trim: true, IgnoreCase: true, Types: map[string]string{}},
		Partial: true, Where: "", DeletedWhen: "", Scope: map[string]string{}, FullEvery: time.Hour, Collapse: true, Lists: []string{},
		HashColumn: "", MaxDeletes: "5%", ExpectRows: new(int64), AcceptSchema: true, Overwrite: true, Retarget: true, Init: true,
		Rebuild: true, DryRun: true, BatchSize: 1, MaxBatches: 1, FromKey: []string{}, OldRows: true,
		Workers: 1, Shards: 1, Memory: int64(1), TempDir: "", Progress: func(engine.Progress) {},
		Inspect: func(context.Context, *engine.Changes) error { return nil },
	}
	_ = []error{
		&engine.GuardError{Reason: "", Remedy: ""}, &engine.InputError{Place: "", Err: nil}, &engine.RejectedError{},
		&engine.LockedError{Dir: ""}, &engine.DamagedError{Dir: ""}, engine.ErrStopped, engine.ErrSourceChanged, engine.ErrTransient,
	}
	_ = engine.TargetInfo{ID: "", Contents: max(engine.Empty, engine.Occupied)}
	_ = engine.Change{Op: max(engine.Added, engine.Changed, engine.Deleted), Key: engine.Row{}, Rows: []engine.Row{}}
	_ = []any{ingest.Options{Key: []string{}, Stdin: nil}, file.Options{Format: ""}, domino.Options{Client: &http.Client{}}, report.Options{}, report.Sample}
	_ = []any{report.Write, cells.Keys, (*file.Target).Path, (*engine.Changes).Batches, engine.Row.Cells, engine.Row.String}

	_ engine.Target                                                                                = &domino.HashList{}
	_ func(string, engine.Options) (*engine.List, error)                                           = engine.Open
	_ func(*engine.List, context.Context, engine.Source, engine.Target) (engine.Summary, error)    = (*engine.List).Sync
	_ func(*engine.List, context.Context, engine.Source) (*engine.Changes, error)                  = (*engine.List).Compare
	_ func(*engine.List, context.Context, engine.Source) (engine.Summary, error)                   = (*engine.List).Snapshot
	_ func(*engine.List) engine.Source                                                             = (*engine.List).Source
	_ func(*engine.Changes, context.Context) error                                                 = (*engine.Changes).Commit
	_ func(*engine.Batch) (arrow.RecordBatch, error)                                               = (*engine.Batch).Record
	_ func(*arrow.Schema, ...arrow.RecordBatch) engine.Source                                      = engine.FromBatches
	_ func(context.Context, engine.Source, engine.Source, engine.Options) (*engine.Changes, error) = engine.Diff
	_ func(context.Context, string, ingest.Options) (engine.Source, error)                         = ingest.Open
	_ func(context.Context, string, domino.Options) (engine.Source, error)                         = domino.Open
	_ func(context.Context, string, mysql.Options) (engine.Source, error)                          = mysql.Open
	_ func(string, postgres.Options) (*postgres.Target, error)                                     = postgres.New
	_ func(string, file.Options) (*file.Target, error)                                             = file.New
	_ func(io.Writer, file.Options) (*file.Target, error)                                          = file.NewWriter
	_ func(string, exec.Options) (*exec.Target, error)                                             = exec.New
	_ func(context.Context, cells.Changes, cells.Options) (*cells.Result, error)                   = cells.Explain
)
