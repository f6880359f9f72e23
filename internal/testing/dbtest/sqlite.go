package dbtest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// SQLite makes a folder for database files.
func SQLite(o Options) (*Server, error) {
	dir, err := os.MkdirTemp(o.Dir, "keydiff-sqlite-")
	return &Server{Scheme: "sqlite", Product: ProductSQLite, dir: dir}, err
}

type sqliteDriver struct{ *sqlite3.Conn }

func connectSQLite(ctx context.Context, d Database) (driver, error) {
	const memoryLimit = 1 << 30 // room for a few copies of the longest row
	conn, err := sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, memoryLimit), filepath.Join(d.dir, d.Name))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(conn.BusyTimeout(10*time.Second), fts5.Register(conn), rtree.Register(conn)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return sqliteDriver{conn}, nil
}

func (s sqliteDriver) exec(ctx context.Context, statement string) error {
	defer s.SetInterrupt(s.SetInterrupt(ctx))
	return s.Exec(statement)
}

func (s sqliteDriver) query(ctx context.Context, query string) ([]row.Row, error) {
	defer s.SetInterrupt(s.SetInterrupt(ctx))
	statement, _, err := s.Prepare(query)
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	var rows []row.Row
	for statement.Step() {
		var r row.Row
		for i := range statement.ColumnCount() {
			switch class := statement.ColumnType(i); {
			case class == sqlite3.NULL:
				r = row.AppendNull(r)
			case class == sqlite3.BLOB, strings.EqualFold(statement.ColumnDeclType(i), "BLOB"):
				r = appendBytes(r, statement.ColumnRawBlob(i))
			case class == sqlite3.FLOAT:
				r = row.Append(r, value.AppendFloat(nil, statement.ColumnFloat(i), 64))
			default:
				r = row.Append(r, statement.ColumnRawText(i))
			}
		}
		rows = append(rows, r)
	}
	return rows, statement.Err()
}
