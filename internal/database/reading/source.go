// Package reading streams a table or a query from one snapshot of a database.
package reading

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
)

// Options configures a database source. The zero value reads a whole table.
type Options struct {
	// Query is read instead of a table.
	Query string
	// SinceColumn is a number, date or time column that grows whenever a row is
	// written. With it, a list reads only the keys touched since its last run.
	SinceColumn string
	// Overlap is how far before the last cutoff such a run starts, so that it
	// sees late commits: a duration for a time column, by default "5m", or a
	// count for a number column, by default "1000".
	Overlap string
	// Rename undoes a target's option of that name: it maps the name under which
	// to read a column to the table's name for it. A column that would then have
	// the same name gets the prefix "table.". It cannot go with SinceColumn.
	Rename map[string]string
	// Allow may hold engine.GuardRowSecurity, to read just the rows that policies show.
	Allow []engine.Guard
	// LockTimeout is how long to wait for a lock. The default is 10 minutes.
	LockTimeout time.Duration
	// OnWait, if set, is told now and then what a long wait is for. It is called
	// from another goroutine.
	OnWait func(string)
}

// Open connects, starts the snapshot and describes the rows. Releasing the
// source closes the connection.
func Open[C database.Conn](ctx context.Context, server database.Server[C], o Options) (engine.Source, error) {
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
	conn, err := server.Connect(ctx)
	if err != nil {
		return nil, r.fault(err)
	}
	r.conn = conn
	var since *since
	if err = r.describe(ctx, server.Table, query); err == nil {
		since, err = newSince(ctx, r, o)
	}
	if err == nil {
		err = r.rename(o.Rename)
	}
	if err != nil {
		r.close()
		return nil, r.fault(err)
	}
	return &source{Reader: columnar.NewReader(r, r.close), since: since}, nil
}

// Select returns the rows of a query whose columns are known, and takes over the
// connection. With a nil connection there are no rows.
func Select(conn database.Conn, name, query string, columns []database.Column) engine.Source {
	r := &relation{conn: conn, name: name, query: query, columns: columns, schema: database.Schema(columns), absent: conn == nil}
	return columnar.NewReader(r, r.close)
}

type source struct {
	*columnar.Reader
	since *since // nil without a since column
}

// relation is a table or query as a feed.Source.
type relation struct {
	conn    database.Conn // nil once closed
	absent  bool
	name    string
	subject string // the same on every replica
	from    string // SQL that can follow FROM
	query   string // SQL for the rows to read
	columns []database.Column
	schema  *arrow.Schema
	scan    *scan
}

func (r *relation) describe(ctx context.Context, table, query string) (err error) {
	if err := r.conn.Snapshot(ctx); err != nil {
		return err
	}
	if query != "" {
		r.from, r.query, r.subject = database.Subquery(query), query, querySubject(query)
	} else {
		if r.from, err = r.conn.Resolve(ctx, table); err != nil {
			return err
		}
		r.query = "SELECT * FROM " + r.from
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

func (r *relation) rename(stored map[string]string) error {
	have := names.Of(r.schema)
	var shown, wanted []string
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		shown, wanted = append(shown, name), append(wanted, stored[name])
	}
	found, err := names.Find(wanted, have)
	if err != nil {
		return fmt.Errorf("--rename: %w", err)
	}
	for _, at := range names.Match(shown, have) {
		if at >= 0 {
			r.columns[at].Name = "table." + have[at]
		}
	}
	for i, at := range found {
		r.columns[at].Name = shown[i]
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
		rows, err := r.conn.Query(ctx, r.query)
		if err != nil {
			return nil, r.fault(err)
		}
		r.scan.rows = rows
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

func (r *relation) fault(err error) error { return &feed.InputError{Place: r.name, Err: err} }
