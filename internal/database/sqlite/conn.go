// Package sqlite opens SQLite files, with a build of SQLite in pure Go.
package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/writing"
	"github.com/keydiff/keydiff/internal/value"
)

const (
	// memoryLimit is address space, of which only what is used counts. It leaves
	// room for a few copies of the longest row.
	memoryLimit = 1 << 30
	// lockTimeout is how long to wait for another process's transaction.
	lockTimeout = 10 * time.Second
)

// Server reads "sqlite:PATH#table". The file is created only with a table.
func Server(spec string) (database.Server[writing.Session], error) {
	var server database.Server[writing.Session]
	rest, ok := strings.CutPrefix(spec, "sqlite:")
	path, table, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "#")
	if !ok || path == "" || path == ":memory:" {
		return server, errors.New("the SQLite URL names no file; write it as sqlite:people.db#people")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return server, err
	}
	server.Name, server.Table = "sqlite:"+path, database.Unescape(table)
	server.Connect = func(context.Context) (writing.Session, error) {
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
	plan *writing.Plan
	// prepared holds the statements that change rows.
	prepared map[string]*sqlite3.Stmt
	kinds    []value.Kind // of plan.Columns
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
		if err := db.BusyTimeout(lockTimeout); err != nil {
			return err
		}
	}
	c.db.SetInterrupt(ctx)
	return nil
}

func (*conn) Quote(name string) string { return database.Enclose(`"`, name) }

func literal(text string) string { return database.Enclose("'", text) }

func (*conn) TimeLiteral(_ database.Column, t time.Time) string {
	return "julianday(" + literal(database.Stamp(t)) + ")"
}

func (*conn) Now() string { return "julianday('now')" }

// Ordered implements reading.Untyped.
func (*conn) Ordered(column string, isTime bool) string {
	if isTime {
		return "julianday(" + column + ")"
	}
	return fmt.Sprintf("CASE WHEN %s = CAST(%[1]s AS NUMERIC) THEN CAST(%[1]s AS NUMERIC) END", column)
}

// TimeText implements reading.Untyped.
func (*conn) TimeText(ordered string) string { return "strftime('%Y-%m-%d %H:%M:%f', " + ordered + ")" }

func (c *conn) Resolve(_ context.Context, table string) (string, error) { return c.Quote(table), nil }

func (c *conn) Exec(ctx context.Context, statement string) error {
	if err := c.use(ctx, false); err != nil {
		return err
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

func (c *conn) Query(ctx context.Context, query string) (database.Rows, error) {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	width := statement.ColumnCount()
	r := &rows{Stmt: statement, cells: make([][]byte, width), binary: make([]bool, width), text: []byte{}}
	for i := range width {
		r.binary[i] = columnOf("", statement.ColumnDeclType(i)).Kind() == value.Binary
	}
	return r, nil
}

type rows struct {
	*sqlite3.Stmt
	binary []bool
	cells  [][]byte
	text   []byte
}

func (r *rows) Next() ([][]byte, error) {
	if !r.Step() {
		return nil, cmp.Or(r.Err(), io.EOF)
	}
	r.text = r.text[:0]
	for i := range r.cells {
		start := len(r.text)
		switch class := r.ColumnType(i); {
		case class == sqlite3.NULL:
			r.cells[i] = nil
			continue
		case class == sqlite3.BLOB || r.binary[i]:
			r.text = value.AppendBinary(r.text, r.ColumnRawBlob(i))
		case class == sqlite3.INTEGER:
			r.text = strconv.AppendInt(r.text, r.ColumnInt64(i), 10)
		case class == sqlite3.FLOAT:
			r.text = value.AppendFloat(r.text, r.ColumnFloat(i), 64)
		default:
			r.text = append(r.text, r.ColumnRawText(i)...)
		}
		r.cells[i] = r.text[start:]
	}
	return r.cells, nil
}

func (c *conn) Close() error {
	if c.db == nil {
		return nil
	}
	c.db.SetInterrupt(context.Background())
	for _, statement := range c.prepared {
		_ = statement.Close() // it repeats the statement's last error
	}
	return c.db.Close()
}

func (*conn) Classify(err error) writing.Fault {
	switch {
	case errors.Is(err, sqlite3.CONSTRAINT), errors.Is(err, sqlite3.MISMATCH), errors.Is(err, sqlite3.TOOBIG):
		return writing.Rejected
	case errors.Is(err, sqlite3.BUSY), errors.Is(err, sqlite3.LOCKED):
		return writing.Transient
	}
	return writing.Fatal
}
