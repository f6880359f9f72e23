// Package tablescan streams a table or a query from one snapshot of a database.
package tablescan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/ingest/table"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
)

// Open connects, starts the snapshot and describes the rows. Releasing the
// source closes the connection.
func Open[C database.Conn](ctx context.Context, server database.Server[C], o table.Options) (engine.Source, error) {
	r := &relation{name: server.Name + "#" + server.Table, subject: server.Table}
	query := strings.TrimRight(o.Query, "; \t\r\n")
	if query != "" {
		r.name = "the query on " + server.Name
	} else if server.Table == "" {
		return nil, fmt.Errorf("%s: no table; name one after a # in the URL, or pass --query", server.Name)
	}
	if len(o.Rename) > 0 && o.SinceColumn != "" {
		return nil, errors.New("a source with a since column cannot be renamed")
	}
	var since *since
	err := connect(ctx, r, database.Patience[C]{Server: server, Limit: o.LockTimeout, Report: o.OnWait}, func() (err error) {
		if err = r.describe(ctx, server.Table, query, o.Allow); err == nil {
			since, err = newSince(ctx, r, o)
		}
		return err
	})
	if err == nil {
		err = r.rename(o.Rename)
	}
	if err != nil {
		r.close()
		return nil, r.fault(err)
	}
	return &source{Reader: columnar.NewReader(r, r.close), relation: r, classed: server.Classed, since: since}, nil
}

// connect gives a relation its connection, and runs start in a snapshot.
func connect[C database.Conn](ctx context.Context, r *relation, patience database.Patience[C], start func() error) error {
	conn, err := patience.Connect(ctx)
	if err != nil {
		return err
	}
	r.conn = conn
	r.watch = func(ctx context.Context, work func() error) error { return patience.Watch(ctx, conn, work) }
	return r.watch(ctx, func() error {
		if err := conn.Snapshot(ctx); err != nil {
			return err
		}
		return start()
	})
}

// Select returns the rows of a query whose columns are known, from a connection of
// its own.
func Select[C database.Conn](ctx context.Context, patience database.Patience[C], allow []engine.Guard, name, query string, columns []database.Column) (engine.Source, error) {
	r := &relation{name: name, query: query, columns: columns, schema: database.Schema(columns)}
	if err := connect(ctx, r, patience, func() error { return r.pin(ctx, allow) }); err != nil {
		r.close()
		return nil, err
	}
	return columnar.NewReader(r, r.close), nil
}

// Empty returns a source of these columns that has no rows.
func Empty(name string, columns []database.Column) engine.Source {
	return columnar.NewReader(&relation{name: name, columns: columns, schema: database.Schema(columns), absent: true}, nil)
}

type source struct {
	*columnar.Reader
	relation *relation
	classed  bool
	since    *since // nil without a since column
}

// AddClasses implements feed.Classed, for a database that has them.
func (s *source) AddClasses() {
	if r := s.relation; s.classed && !r.classes {
		field := value.Mark(value.Field("keydiff storage classes", value.Text), feed.ClassesKey, "")
		r.schema, r.classes = arrow.NewSchema(append(r.schema.Fields(), field), nil), true
	}
}

// relation is a table or query as a feed.Source.
type relation struct {
	conn    database.Conn // nil once closed
	watch   func(ctx context.Context, work func() error) error
	absent  bool
	classes bool // the schema has a last column for them
	name    string
	subject string // the same on every replica
	from    string // SQL that can follow FROM
	query   string // SQL for the rows to read
	columns []database.Column
	schema  *arrow.Schema
	scan    *scan
}

func (r *relation) describe(ctx context.Context, table, query string, allow []engine.Guard) (err error) {
	if query != "" {
		r.from, r.query, r.subject = database.Subquery(query), query, querySubject(query)
	} else {
		if r.from, err = r.conn.Resolve(ctx, table); err != nil {
			return err
		}
		list := "*"
		if lister, ok := r.conn.(database.Lister); ok {
			if list, err = lister.AllColumns(ctx, r.from); err != nil {
				return err
			}
		}
		r.query = "SELECT " + list + " FROM " + r.from
	}
	if err := r.pin(ctx, allow); err != nil {
		return err
	}
	if r.columns, err = r.conn.Describe(ctx, r.query); err != nil {
		return err
	}
	if len(r.columns) == 0 {
		return errors.New("it has no columns")
	}
	r.schema = database.Schema(r.columns)
	return names.Distinct(names.Of(r.schema))
}

// pin makes sure that the snapshot shows all the rows of the query.
func (r *relation) pin(ctx context.Context, allow []engine.Guard) error {
	pinner, ok := r.conn.(database.Pinner)
	if !ok {
		return nil
	}
	hidden, err := pinner.Pin(ctx, r.query)
	if err != nil || !hidden || slices.Contains(allow, engine.GuardRowSecurity) {
		return err
	}
	return &engine.GuardError{
		Reason: "refusing to read it, since row security may hide some of its rows from this role",
		Remedy: fmt.Sprintf("use a role that sees every row, or pass --allow %s if the visible ones are all that count", engine.GuardRowSecurity),
	}
}

func (r *relation) rename(stored map[string]string) error {
	have := names.Of(r.schema)
	_, wanted := names.Pairs(stored)
	if _, err := names.Find(wanted, have); err != nil {
		return fmt.Errorf("--rename: %w", err)
	}
	for i, name := range names.Unrename(have, stored) {
		r.columns[i].Name = name
	}
	r.schema = database.Schema(r.columns)
	return nil
}

func (r *relation) Name() string { return r.name }

func (r *relation) Schema() *arrow.Schema { return r.schema }

func (r *relation) Scan(ctx context.Context, _ bool) (feed.Scan, error) {
	if r.scan != nil || r.conn == nil && !r.absent {
		return nil, r.fault(errors.New("it has been read already, and can be read only once"))
	}
	r.scan = &scan{relation: r}
	if !r.absent {
		err := r.watch(ctx, func() (err error) {
			r.scan.rows, err = r.conn.Query(ctx, r.query)
			return err
		})
		if err != nil {
			r.scan.rows = nil
			return nil, r.fault(err)
		}
	}
	return r.scan, nil
}

// close ends the snapshot. It has nothing to lose, so errors do not matter.
func (r *relation) close() {
	if r.scan != nil && r.scan.rows != nil {
		_ = r.scan.rows.Close()
		r.scan.rows = nil
	}
	if r.conn != nil {
		_ = r.conn.Close()
		r.conn = nil
	}
}

func (r *relation) fault(err error) error { return &fault.InputError{Place: r.name, Err: err} }
