// Package oracle reads a table or query from Oracle. It shares its code with the
// other database sources, but has never run against a real server.
package oracle

import (
	"context"
	"database/sql/driver"
	"regexp"
	"strings"
	"time"

	ora "github.com/sijms/go-ora/v2"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/table"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/sqldriver"
	"github.com/keydiff/keydiff/internal/tablescan"
	"github.com/keydiff/keydiff/internal/value"
)

// Options is that of every database source. The zero value reads a whole table.
type Options = table.Options

// Open starts a snapshot of a URL such as "oracle://user@host/service#people".
// The source can be read once, and releasing it closes the connection.
func Open(ctx context.Context, url string, o Options) (engine.Source, error) {
	address, err := database.ParseAddress(url, "oracle")
	if err != nil {
		return nil, err
	}
	u, query := address.URL, address.URL.Query()
	if !query.Has("PREFETCH_ROWS") { // the driver's own can fall to two rows a round trip
		query.Set("PREFETCH_ROWS", "1000")
	}
	u.Host, u.RawQuery = address.HostPort("1521"), query.Encode()
	name := "oracle://" + u.Host + u.Path
	return tablescan.Open(ctx, database.Server[conn]{Name: name, Table: address.Table, Connect: func(ctx context.Context) (c conn, err error) {
		c.Conn, err = sqldriver.Connect(ctx, ora.NewConnector(u.String()), func(name string, t sqldriver.Type) sqldriver.Reading { return c.readingOf(name, t) })
		return c, err
	}}, o)
}

type conn struct{ *sqldriver.Conn }

func (conn) Quote(name string) string { return database.Enclose(`"`, name) }

func (conn) TimeLiteral(c database.Column, t time.Time) string {
	if c.Kind() == value.TimestampTZ {
		return "TIMESTAMP '" + database.Stamp(t) + " +00:00'"
	}
	return "TIMESTAMP '" + database.Stamp(t) + "'"
}

func (conn) Now() string { return "CURRENT_TIMESTAMP" }

var nameParts = regexp.MustCompile(`"(?:[^"]|"")*"|[^".]+`)

// Resolve reads each plain part of a name as SQL does, in upper case.
func (c conn) Resolve(_ context.Context, table string) (string, error) {
	plain := regexp.MustCompile(`^[\w$#]+$`)
	return database.QuoteTable(c, nameParts.ReplaceAllStringFunc(table, func(part string) string {
		if plain.MatchString(part) {
			return strings.ToUpper(part)
		}
		return part
	}))
}

func (c conn) Snapshot(ctx context.Context) error {
	if err := c.exec(ctx, "ALTER SESSION SET TIME_ZONE = '+00:00'"); err != nil {
		return err
	}
	// The driver commits after each statement until it is told to begin.
	if err := c.Begin(ctx, driver.TxOptions{}); err != nil {
		return err
	}
	return c.exec(ctx, "SET TRANSACTION READ ONLY")
}

func (c conn) exec(ctx context.Context, statement string) error {
	_, err := c.Driver().(*ora.Connection).ExecContext(ctx, statement, nil)
	return err
}

func (c conn) Describe(ctx context.Context, query string) ([]database.Column, error) {
	return c.Columns(ctx, "SELECT * FROM "+database.Subquery(query)+" WHERE 1 = 0")
}

func (c conn) Identify(ctx context.Context) (database.Identity, error) {
	instance, err := database.One(ctx, c, "SELECT SYS_CONTEXT('USERENV', 'DB_UNIQUE_NAME') || '/' || SYS_CONTEXT('USERENV', 'CON_NAME') FROM dual")
	return database.Identity{Instance: instance}, err
}
