package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/settings"
)

// Target is a table as an engine.ReadableTarget and an engine.CheckingTarget. It
// commits each batch in a transaction.
type Target struct {
	server   database.Server[database.Session]
	options  Options
	patience database.Patience[database.Session]

	// Each is nil until it is needed, and after a failure. The session writes, and
	// the holder only holds the lock, so that it outlasts every transaction.
	session, holder database.Session
	classify        func(error) database.Fault

	id     string
	name   string          // the table's, as SQL
	table  *database.Table // nil while it is missing
	layout engine.Layout
	// fresh is set if every row in scope was written by this run.
	fresh   bool
	binding *binding
	writer  *writer // nil outside a transaction
	memory  memory
	// assistants are made with the binding.
	assistants []*writer
}

// New returns a target that connects when it is opened. Programs call the New of
// their database's package.
func New(server database.Server[database.Session], o Options) (*Target, error) {
	if server.Table == "" {
		return nil, fmt.Errorf("%s: no table; name one after a # in the URL", server.Name)
	}
	patience := database.Patience[database.Session]{Server: server, Limit: o.LockTimeout, Report: o.OnWait}
	return &Target{server: server, options: o, patience: patience, id: server.Name + "#" + server.Table}, nil
}

// KeepsClasses reports whether each value in the table has a storage class of its
// own, as in SQLite. A source that knows them then passes them on.
func (t *Target) KeepsClasses() bool { return t.server.Classed }

// Open implements engine.Target. Except in a dry run, it waits to become the one
// writer of the table and scope, and stays that until Close.
func (t *Target) Open(ctx context.Context, layout engine.Layout) (engine.TargetInfo, error) {
	_ = t.Close() // it has nothing to lose
	t.layout, t.binding, t.name = layout, nil, ""
	t.id = t.server.Name + "#" + t.server.Table + settings.ScopeID(layout.Scope)
	info := engine.TargetInfo{ID: t.id, InPlace: true, Contents: engine.Empty, Rename: t.rename(), Digests: t.hashColumn() != ""}
	err := t.use(ctx, func() error { return t.inspect(ctx, &info) })
	t.fresh = info.Contents == engine.Empty
	return info, err
}

func (t *Target) rename() map[string]string {
	if t.options.Rename != nil {
		return t.options.Rename
	}
	return t.layout.Rename
}

func (t *Target) hashColumn() string { return cmp.Or(t.options.HashColumn, t.layout.HashColumn) }

func (t *Target) inspect(ctx context.Context, info *engine.TargetInfo) (err error) {
	if t.name, err = t.session.Resolve(ctx, t.server.Table); err != nil {
		return err
	}
	if err := t.lock(ctx); err != nil {
		return err
	}
	if t.table, err = t.session.Inspect(ctx, t.name); err != nil {
		return err
	}
	b, err := t.bind(t.layout)
	if err != nil {
		return err
	}
	if t.table == nil {
		future, err := t.session.Foresee(ctx, b.sourceColumns())
		info.Types = database.Schema(future)
		return err
	}
	info.Types = database.Schema(b.inOrderOf(t.table))
	// This also waits for the last batch of a run that was killed.
	b.ReadOnly = true
	if err := t.session.Begin(ctx, &b.Plan); err != nil {
		return err
	}
	found, err := database.One(ctx, t.session, "SELECT 1 FROM "+t.name+" t"+b.where(t.session)+" LIMIT 1")
	if err != nil {
		return err
	}
	// Rows that a policy hides would be doubled, unless a unique key refused that.
	if found != "" || t.table.Hidden && t.table.Used && !b.single {
		info.Contents = engine.Occupied
	}
	return t.session.Exec(ctx, "ROLLBACK")
}

// lock makes sure that the run is still the one writer.
func (t *Target) lock(ctx context.Context) (err error) {
	if t.layout.DryRun {
		return nil
	}
	scope := map[string]string{}
	for column, text := range t.layout.Scope {
		scope[names.Fold(column)] = text
	}
	take := func() error { return t.holder.Lock(ctx, t.name, settings.ScopeID(scope)) }
	if t.holder != nil {
		if take() == nil {
			return nil
		}
		_ = t.holder.Close() // it is broken
	}
	t.holder, t.fresh = nil, false
	holder, err := t.patience.Connect(ctx)
	if err != nil {
		return err
	}
	t.holder = holder
	if err = t.patience.Watch(ctx, holder, take); err != nil {
		t.holder = nil
		_ = holder.Close() // it holds nothing
	}
	return err
}

// Write implements engine.Target.
func (t *Target) Write(ctx context.Context, batch *engine.Batch) (rejected []engine.Rejection, err error) {
	if t.layout.DryRun {
		return nil, errors.New("the target was opened for a dry run")
	}
	err = t.use(ctx, func() (err error) {
		if err = t.begin(ctx, batch.Layout); err == nil {
			rejected, err = t.writer.write(ctx, batch.Changes)
		}
		return err
	})
	return rejected, err
}

// Check implements engine.CheckingTarget. It knows the table's types, and not its
// constraints or triggers.
func (t *Target) Check(ctx context.Context, batch *engine.Batch) (rejected []engine.Rejection, err error) {
	if t.table == nil {
		return nil, nil
	}
	err = t.use(ctx, func() (err error) {
		if err = t.begin(ctx, batch.Layout); err == nil {
			rejected, err = t.writer.check(ctx, batch.Changes)
		}
		if err != nil || !t.layout.DryRun {
			return err
		}
		t.writer = nil
		return t.session.Exec(ctx, "ROLLBACK")
	})
	return rejected, err
}

// begin starts a transaction if there is none, creating the table first.
func (t *Target) begin(ctx context.Context, layout engine.Layout) (err error) {
	if t.writer != nil {
		return nil
	}
	if t.name == "" {
		return errors.New("the target is not open")
	}
	if err := t.lock(ctx); err != nil {
		return err
	}
	if t.binding == nil { // a session learns of its table by inspecting it
		if t.table, err = t.session.Inspect(ctx, t.name); err == nil && t.table == nil {
			err = t.create(ctx, layout)
		}
		if err != nil {
			return err
		}
		if err := t.bindWriters(layout); err != nil {
			return err
		}
	}
	t.writer = &writer{binding: t.binding, memory: &t.memory, session: t.session, assistants: t.assistants, fresh: t.fresh}
	return t.writer.begin(ctx)
}

func (t *Target) bindWriters(layout engine.Layout) (err error) {
	const mostAssistants = 7 // by then the rest of a batch takes far longer than staging
	t.assistants = nil
	for range min(layout.Workers-1, mostAssistants) {
		b, err := t.bind(layout)
		if err != nil {
			return err
		}
		t.assistants = append(t.assistants, &writer{binding: b, memory: &memory{}})
	}
	t.binding, err = t.bind(layout)
	return err
}

func (t *Target) create(ctx context.Context, layout engine.Layout) error {
	b, err := t.bind(layout)
	if err != nil {
		return err
	}
	// Another feed may make it at the same time.
	created := t.session.Create(ctx, t.name, b.Columns, b.Key)
	if t.table, err = t.session.Inspect(ctx, t.name); t.table != nil {
		return nil
	}
	return fmt.Errorf("creating the table: %w", cmp.Or(created, err, errors.New("it is missing afterwards")))
}

// Commit implements engine.Target.
func (t *Target) Commit(ctx context.Context) error {
	if t.writer == nil {
		return nil
	}
	t.writer = nil
	return t.use(ctx, func() error { return t.session.Commit(ctx) })
}

// Close disconnects, discards whatever is not committed, and lets the next writer in.
func (t *Target) Close() error {
	err := t.disconnect()
	if t.holder != nil {
		err = errors.Join(err, t.holder.Close())
		t.holder = nil
	}
	return err
}

func (t *Target) disconnect() error {
	session := t.session
	t.session, t.writer, t.binding = nil, nil, nil
	if session == nil {
		return nil
	}
	return session.Close()
}

// use runs work with a session. After an error it drops the session, and says
// whether to try again.
func (t *Target) use(ctx context.Context, work func() error) (err error) {
	if t.session == nil {
		var session database.Session
		if session, err = t.patience.Connect(ctx); err == nil {
			t.session, t.classify = session, session.Classify
		}
	}
	if err == nil {
		err = t.patience.Watch(ctx, t.session, work)
	}
	if err == nil {
		return nil
	}
	_ = t.disconnect() // the first error says more
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case t.classify != nil && t.classify(err) == database.Transient:
		return fmt.Errorf("%s: %w: %w", t.id, engine.ErrTransient, err)
	}
	return fmt.Errorf("%s: %w", t.id, err)
}
