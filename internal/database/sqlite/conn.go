// Package sqlite opens SQLite files, with a build of SQLite in pure Go.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
)

// memoryLimit is address space, of which only what is used counts. It leaves room
// for a few copies of the longest row.
const memoryLimit = 1 << 30

// Server reads "sqlite:PATH#table". The file is created only with a table.
func Server(spec string) (database.Server[database.Session], error) {
	var server database.Server[database.Session]
	rest, ok := strings.CutPrefix(spec, "sqlite:")
	path, table, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "#")
	if !ok || path == "" || path == ":memory:" {
		return server, errors.New("the SQLite URL names no file; write it as sqlite:people.db#people")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return server, err
	}
	server.Name, server.Table, server.Classed = "sqlite:"+path, database.Unescape(table), true
	server.Connect = func(context.Context) (database.Session, error) {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return nil, err
		}
		return &conn{path: path}, nil
	}
	return server, nil
}

type conn struct {
	path string
	db   *sqlite3.Conn // nil until the first statement

	waitLimit time.Duration
	// waited is when the connection last found a lock taken, in Unix nanoseconds.
	waited atomic.Int64
	lock   *flock.Flock // nil unless Lock has taken it

	table inspected
	plan  *database.Plan
	// writing is set from Begin until the transaction is ended on purpose.
	writing  bool
	kinds    []value.Kind // of plan.Columns
	prepared map[string]*sqlite3.Stmt
	raw      []byte
}

// use opens the file if need be, and lets ctx interrupt what follows.
func (c *conn) use(ctx context.Context, create bool) error {
	if c.db == nil {
		// Reading takes the right to write too, to roll back after a crash.
		mode := "rwc"
		if !create {
			if _, err := os.Stat(c.path); err != nil {
				return err
			}
			mode = "rw"
		}
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(c.path), "/"), RawQuery: "mode=" + mode}
		db, err := sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, memoryLimit), uri.String())
		if err != nil {
			return err
		}
		c.db = db
		db.SetInterrupt(ctx)
		if err := db.BusyHandler(c.waiter()); err != nil {
			return err
		}
		return c.loadModules(ctx)
	}
	c.db.SetInterrupt(ctx)
	return nil
}

// loadModules lets statements and triggers use the file's virtual tables.
func (c *conn) loadModules(ctx context.Context) error {
	found, err := database.One(ctx, c, "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND rootpage = 0")
	if found == "" {
		return err
	}
	return errors.Join(fts5.Register(c.db), rtree.Register(c.db))
}

func (*conn) Quote(name string) string { return database.Enclose(`"`, name) }

func literal(text string) string { return database.Enclose("'", text) }

func (*conn) TimeLiteral(_ database.Column, t time.Time) string {
	return "julianday(" + literal(database.Stamp(t)) + ")"
}

func (*conn) Now() string { return "julianday('now')" }

// Ordered implements tablescan.Untyped.
func (*conn) Ordered(column string, isTime bool) string {
	if isTime {
		return "julianday(" + column + ")"
	}
	return fmt.Sprintf("CASE WHEN %s = CAST(%[1]s AS NUMERIC) THEN CAST(%[1]s AS NUMERIC) END", column)
}

// TimeText implements tablescan.Untyped.
func (*conn) TimeText(ordered string) string { return "strftime('%Y-%m-%d %H:%M:%f', " + ordered + ")" }

func (c *conn) Resolve(_ context.Context, table string) (string, error) { return c.Quote(table), nil }

func (c *conn) Exec(ctx context.Context, statement string) error {
	if err := c.use(ctx, false); err != nil {
		return err
	}
	if c.writing && c.db.GetAutocommit() { // by a trigger or a conflict clause
		c.writing = false
		return database.ErrRolledBack
	}
	return c.db.Exec(statement)
}

func (c *conn) Snapshot(ctx context.Context) error {
	return c.Exec(ctx, "PRAGMA query_only = on; BEGIN")
}

func (c *conn) Identify(context.Context) (database.Identity, error) {
	return database.Identity{Instance: "sqlite:" + c.path}, nil
}

func (c *conn) prepare(ctx context.Context, query string) (*sqlite3.Stmt, error) {
	if err := c.use(ctx, false); err != nil {
		return nil, err
	}
	statement, tail, err := c.db.Prepare(query)
	if err != nil {
		return nil, err
	}
	next, _, err := c.db.Prepare(tail)
	if statement == nil || next != nil || err != nil {
		return nil, errors.Join(errors.New("the query must be one statement"), statement.Close(), next.Close())
	}
	return statement, nil
}

func (c *conn) Close() error {
	defer c.unlock()
	if c.db == nil {
		return nil
	}
	c.db.SetInterrupt(context.Background())
	for _, statement := range c.prepared {
		_ = statement.Close() // it repeats the statement's last error
	}
	return c.db.Close()
}

func (*conn) Classify(err error) database.Fault {
	switch {
	case errors.Is(err, sqlite3.CONSTRAINT_CHECK), errors.Is(err, sqlite3.CONSTRAINT_NOTNULL), errors.Is(err, sqlite3.CONSTRAINT_DATATYPE),
		errors.Is(err, sqlite3.MISMATCH), errors.Is(err, sqlite3.TOOBIG):
		return database.Rejected
	case errors.Is(err, sqlite3.CONSTRAINT):
		return database.Conflict
	case errors.Is(err, sqlite3.BUSY):
		return database.Locked
	}
	return database.Fatal
}
