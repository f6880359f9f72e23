package dbtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/mysql"
	"github.com/keydiff/keydiff/internal/database/postgres"
	"github.com/keydiff/keydiff/internal/database/sqlite"
	"github.com/keydiff/keydiff/internal/database/writing"
	"github.com/keydiff/keydiff/row"
)

// Database is one database of a Server.
type Database struct {
	*Server
	Name string
	// URL has the password, and no table.
	URL string
}

// Database returns the database of a name.
func (s *Server) Database(name string) Database {
	if s.Scheme == "sqlite" {
		return Database{s, name, "sqlite:" + filepath.Join(s.dir, name)}
	}
	return Database{s, name, fmt.Sprintf("%s://keydiff:%s@127.0.0.1:%d/%s", s.Scheme, Password, s.Port, name)}
}

// NewDatabase creates an empty database.
func (s *Server) NewDatabase(ctx context.Context) (Database, error) {
	d := s.Database(fmt.Sprint("db", s.databases.Add(1)))
	if s.Scheme == "sqlite" {
		return d, os.WriteFile(filepath.Join(s.dir, d.Name), nil, 0o600)
	}
	return d, s.Database(s.Scheme).Exec(ctx, "CREATE DATABASE "+d.Name)
}

// Connect opens a connection, which the caller closes.
func (d Database) Connect(ctx context.Context) (writing.Session, error) {
	server, err := map[string]func(string) (database.Server[writing.Session], error){
		"postgres": postgres.Server, "mysql": mysql.Server, "sqlite": sqlite.Server,
	}[d.Scheme](d.URL)
	if err != nil {
		return nil, err
	}
	return server.Connect(ctx)
}

// Exec runs statements on a connection of their own.
func (d Database) Exec(ctx context.Context, statements ...string) error {
	conn, err := d.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, statement := range statements {
		if err := conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%.200s: %w", statement, err)
		}
	}
	return nil
}

// Rows runs a query, and returns each row as row.Row's String spells it.
func (d Database) Rows(ctx context.Context, query string) (all []string, err error) {
	conn, err := d.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := conn.Snapshot(ctx); err != nil {
		return nil, err
	}
	rows, err := conn.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		cells, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		var r row.Row
		for _, cell := range cells {
			r = row.AppendCell(r, cell)
		}
		all = append(all, r.String())
	}
}
