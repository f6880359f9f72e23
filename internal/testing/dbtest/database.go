package dbtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/keydiff/keydiff/row"
)

// Database is one database of a Server.
type Database struct {
	*Server
	Name string
	// URL has the password, and no table. It leads through the pooler, if any.
	URL string
}

// Database returns the database of a name.
func (s *Server) Database(name string) Database {
	if s.Product == ProductSQLite {
		return Database{s, name, "sqlite:" + filepath.Join(s.dir, name)}
	}
	return Database{s, name, fmt.Sprintf("%s://%s:%s@127.0.0.1:%d/%s", s.Scheme, User, Password, s.Port, name)}
}

// NewDatabase creates an empty database.
func (s *Server) NewDatabase(ctx context.Context) (Database, error) {
	d := s.Database(fmt.Sprint("db", s.databases.Add(1)))
	if s.Product == ProductSQLite {
		return d, os.WriteFile(filepath.Join(s.dir, d.Name), nil, 0o600)
	}
	return d, s.Database(s.Scheme).Exec(ctx, "CREATE DATABASE "+d.Name)
}

// driver is a connection of a plain driver. None of keydiff's database code takes
// part, so that a fault there cannot hide from a test.
type driver interface {
	exec(ctx context.Context, statement string) error
	query(ctx context.Context, query string) ([]row.Row, error)
	Close() error
}

// Conn is one session of a database. It is not safe for concurrent use.
type Conn struct{ driver }

// Connect opens a session, which the caller closes. It bypasses any pooler, so it
// keeps its settings and locks.
func (d Database) Connect(ctx context.Context) (*Conn, error) {
	return d.Direct().dial(ctx)
}

// Direct returns the database without any pooler in front of it.
func (d Database) Direct() Database {
	if d.Pooled() {
		return d.backend.Database(d.Name)
	}
	return d
}

func (d Database) dial(ctx context.Context) (*Conn, error) {
	connect := map[string]func(context.Context, Database) (driver, error){
		"postgres": connectPostgres, "mysql": connectMySQL, "sqlite": connectSQLite,
	}[d.Scheme]
	conn, err := connect(ctx, d)
	if err != nil {
		return nil, err
	}
	return &Conn{conn}, nil
}

// Exec runs statements in order, up to the first that fails.
func (c *Conn) Exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := c.exec(ctx, statement); err != nil {
			return fmt.Errorf("%.200s: %w", statement, err)
		}
	}
	return nil
}

// Query returns the rows of a query. Times are in UTC, bytes are in hexadecimal
// after \x, and floats have their shortest digits.
func (c *Conn) Query(ctx context.Context, query string) ([]row.Row, error) {
	rows, err := c.query(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", query, err)
	}
	return rows, nil
}

// Exec runs statements in a session of their own.
func (d Database) Exec(ctx context.Context, statements ...string) error {
	conn, err := d.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Exec(ctx, statements...)
}

// Rows runs a query in a session of its own, and returns each row as row.Row's
// String spells it.
func (d Database) Rows(ctx context.Context, query string) ([]string, error) {
	conn, err := d.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	rows, err := conn.Query(ctx, query)
	var all []string
	for _, r := range rows {
		all = append(all, r.String())
	}
	return all, err
}

func appendBytes(r row.Row, raw []byte) row.Row { return row.Append(r, fmt.Sprintf(`\x%x`, raw)) }
