// Package writing keeps a table in step with batches of changes. It decides
// what to write, and a Session for each database knows how.
package writing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/database"
)

// Options configures a database target.
type Options struct {
	// Rename maps a source's column to the table's name for it.
	Rename map[string]string
	// HashColumn names a text column in which each row keeps its key's digest,
	// so that the table is its own hash list.
	HashColumn string
	// LockTimeout is how long to wait for a lock. The default is 10 minutes.
	LockTimeout time.Duration
	// OnWait, if set, is told now and then what a long wait is for. It is called
	// from another goroutine.
	OnWait func(string)
}

// Target is a table as an engine.ReadableTarget.
type Target struct {
	server  database.Server[Session]
	options Options

	session  Session // nil until needed, and after a failure
	classify func(error) Fault
	writing  bool // a transaction is open
	saved    bool // it has a savepoint, and nothing was written since

	id     string
	name   string // the table's, as SQL
	table  *Table // nil while it is missing
	layout engine.Layout
	// fresh is set if every row in scope was written by this run.
	fresh   bool
	binding *binding
	staged  staging
}

// New returns a target that connects when it is opened.
func New(server database.Server[Session], o Options) (*Target, error) {
	if server.Table == "" {
		return nil, fmt.Errorf("%s: no table; name one after a # in the URL", server.Name)
	}
	return &Target{server: server, options: o, id: server.Name + "#" + server.Table}, nil
}

// Is reports whether id, as a list remembers it, names this table in that scope.
func (t *Target) Is(id string, scope map[string]string) bool { return id == t.idIn(scope) }

func (t *Target) idIn(scope map[string]string) string {
	id := t.server.Name + "#" + t.server.Table
	for _, name := range slices.Sorted(maps.Keys(scope)) {
		id += " " + url.Values{name: {scope[name]}}.Encode()
	}
	return id
}

// Open implements engine.Target.
func (t *Target) Open(ctx context.Context, layout engine.Layout) (engine.TargetInfo, error) {
	_ = t.Close()
	t.layout, t.binding, t.id = layout, nil, t.idIn(layout.Scope)
	info, err := t.inspect(ctx)
	t.fresh = info.Contents == engine.Empty
	return info, t.failed(ctx, err)
}

func (t *Target) inspect(ctx context.Context) (info engine.TargetInfo, err error) {
	info = engine.TargetInfo{ID: t.id, Contents: engine.Empty, Rename: t.options.Rename, Digests: t.options.HashColumn != ""}
	if err := t.connect(ctx); err != nil {
		return info, err
	}
	if t.name, err = t.session.Resolve(ctx, t.server.Table); err != nil {
		return info, err
	}
	if t.table, err = t.session.Inspect(ctx, t.name); err != nil {
		return info, err
	}
	b, err := t.bind(t.layout)
	if err != nil || t.table == nil {
		return info, err
	}
	info.Types = database.Schema(b.sourceColumns())
	found, err := database.One(ctx, t.session, "SELECT 1 FROM "+t.name+" t"+b.where(t.session)+" LIMIT 1")
	if found != "" {
		info.Contents = engine.Occupied
	}
	return info, err
}

// Write implements engine.Target.
func (t *Target) Write(ctx context.Context, batch *engine.Batch) ([]engine.Rejection, error) {
	if err := t.begin(ctx, batch.Layout); err != nil {
		return nil, t.failed(ctx, err)
	}
	var rejected []engine.Rejection
	for next := 0; next < len(batch.Changes); {
		next = t.staged.fill(t.binding, batch.Changes, next)
		if err := t.deliver(ctx, t.staged.items); err != nil {
			return nil, t.failed(ctx, err)
		}
		rejected = append(rejected, t.staged.rejected...)
	}
	slices.SortFunc(rejected, func(a, b engine.Rejection) int { return a.Index - b.Index })
	return rejected, nil
}

// begin starts a transaction if there is none, creating the table first.
func (t *Target) begin(ctx context.Context, layout engine.Layout) (err error) {
	if t.writing {
		return nil
	}
	if t.name == "" {
		return errors.New("the target is not open")
	}
	if err := t.connect(ctx); err != nil {
		return err
	}
	if t.table == nil {
		if err := t.create(ctx, layout); err != nil {
			return err
		}
	}
	if t.binding == nil {
		if t.binding, err = t.bind(layout); err != nil {
			return err
		}
	}
	t.writing, t.saved = true, false
	return t.session.Begin(ctx, &t.binding.Plan)
}

func (t *Target) create(ctx context.Context, layout engine.Layout) error {
	b, err := t.bind(layout)
	if err != nil {
		return err
	}
	// An earlier try, or another feed, may have made it since Open.
	if t.table, err = t.session.Inspect(ctx, t.name); err != nil || t.table != nil {
		return err
	}
	created := t.session.Create(ctx, t.name, b.Columns, b.Key)
	if t.table, err = t.session.Inspect(ctx, t.name); t.table != nil {
		return nil
	}
	return fmt.Errorf("creating the table: %w", cmp.Or(created, err, errors.New("it is missing afterwards")))
}

// Commit implements engine.Target.
func (t *Target) Commit(ctx context.Context) error {
	if !t.writing {
		return nil
	}
	t.writing = false
	return t.failed(ctx, t.session.Commit(ctx))
}

// Close disconnects, and discards whatever is not committed.
func (t *Target) Close() error {
	if t.session == nil {
		return nil
	}
	session := t.session
	t.session, t.writing = nil, false
	return session.Close()
}

func (t *Target) connect(ctx context.Context) error {
	if t.session != nil {
		return nil
	}
	session, err := t.server.Connect(ctx)
	if err == nil {
		t.session, t.classify = session, session.Classify
	}
	return err
}

// failed drops the connection after an error, and says whether to try again.
func (t *Target) failed(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	_ = t.Close()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case t.classify != nil && t.classify(err) == Transient:
		return fmt.Errorf("%s: %w: %w", t.id, engine.ErrTransient, err)
	}
	return fmt.Errorf("%s: %w", t.id, err)
}
