// Package oracle reads a table or query from Oracle. It shares its code with the
// other database sources, but has never run against a real server.
package oracle

import (
	"context"
	"database/sql/driver"
	"regexp"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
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
	return tablescan.Open(ctx, database.Server[conn]{Name: name, Table: address.Table, Connect: func(ctx context.Context) (conn, error) {
		base, err := sqldriver.Connect(ctx, ora.NewConnector(u.String()), readingOf)
		return conn{base}, err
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

// Resolve reads a plain name as SQL does, in upper case.
func (c conn) Resolve(_ context.Context, table string) (string, error) {
	if regexp.MustCompile(`^[\w$#.]+$`).MatchString(table) {
		table = strings.ToUpper(table)
	}
	return database.QuoteTable(c, table)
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

// readingOf knows types by the names of the driver's constants.
func readingOf(name string, t sqldriver.Type) sqldriver.Reading {
	r := sqldriver.Reading{Column: database.Text(name)}
	switch t.Name {
	case ora.NUMBER.String(): // it comes as text, without the zeros of its scale
		if r.Column = database.Marked(name, value.Decimal); t.Scale == 0 && 0 < t.Precision && t.Precision <= 18 {
			r.Column = database.Of(name, arrow.PrimitiveTypes.Int64)
		}
	case ora.BFloat.String(), ora.IBFloat.String():
		r.Type = arrow.PrimitiveTypes.Float32
	case ora.BDouble.String(), ora.IBDouble.String():
		r.Type = arrow.PrimitiveTypes.Float64
	case ora.DATE.String(): // which has a time of day
		r.Column = database.Timestamp(name, 0, false)
	case ora.TIMESTAMP.String(), ora.TimeStampDTY.String():
		r.Column = database.Timestamp(name, 9, false)
	case ora.TIMESTAMPTZ.String(), ora.TimeStampTZ_DTY.String(), ora.TimeStampLTZ_DTY.String(), ora.TimeStampeLTZ.String():
		r.Column = database.Timestamp(name, 9, true)
	case ora.RAW.String(), ora.VarRaw.String(), ora.LongRaw.String(), ora.LongVarRaw.String(), ora.OCIBlobLocator.String():
		r.Type = arrow.BinaryTypes.Binary
	case ora.CHAR.String():
		r.Padded = true
	}
	return r
}
