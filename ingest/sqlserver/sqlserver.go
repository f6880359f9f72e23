// Package sqlserver reads a table or query from SQL Server. It shares its code
// with the other database sources, but has never run against a real server.
package sqlserver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/table"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/sqldriver"
	"github.com/keydiff/keydiff/internal/tablescan"
	"github.com/keydiff/keydiff/internal/value"
)

// Options is that of every database source. The zero value reads a whole table.
type Options = table.Options

// Open starts a snapshot of a URL such as "sqlserver://user@host?database=db#dbo.people".
// The source can be read once, and releasing it closes the connection.
func Open(ctx context.Context, text string, o Options) (engine.Source, error) {
	address, err := database.ParseAddress(text, "sqlserver")
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkURL(address.URL), checkQuery(o)); err != nil {
		return nil, err
	}
	connector, err := mssql.NewConnector(address.URL.String())
	if err != nil { // its own text may quote the URL
		return nil, errors.New("the SQL Server URL has a bad parameter")
	}
	name := "sqlserver://" + address.URL.Host + address.URL.Path + "?database=" + address.URL.Query().Get("database")
	return tablescan.Open(ctx, database.Server[conn]{Name: name, Table: address.Table, Connect: func(ctx context.Context) (conn, error) {
		base, err := sqldriver.Connect(ctx, connector, readingOf)
		return conn{base}, err
	}}, o)
}

func checkURL(u *url.URL) error {
	given := map[string]bool{}
	for name := range u.Query() {
		given[strings.ToLower(name)] = true
	}
	for _, name := range []string{msdsn.GuidConversion, msdsn.Timezone} {
		if given[name] {
			return fmt.Errorf("the SQL Server parameter %q would change values that keydiff converts itself; leave it out", name)
		}
	}
	if instance := strings.Trim(u.Path, "/"); instance != "" && !given[msdsn.Database] {
		return errors.New("the path of a SQL Server URL names an instance, not a database; name the database with ?database=")
	}
	return nil
}

var (
	withClause = regexp.MustCompile(`(?is)^(\s|;|--[^\n]*\n|/\*.*?\*/)*WITH\b`)
	finalOrder = regexp.MustCompile(`(?is)\bORDER\s+BY\b([^()]|\([^()]*\))*$`)
	rowLimit   = regexp.MustCompile(`(?i)\b(TOP|OFFSET)\b`)
)

// checkQuery refuses what T-SQL forbids in the subquery that an incremental run makes of it.
func checkQuery(o Options) error {
	if o.SinceColumn != "" && (withClause.MatchString(o.Query) || finalOrder.MatchString(o.Query) && !rowLimit.MatchString(o.Query)) {
		return errors.New("with --since-column, SQL Server allows no WITH and no bare ORDER BY in --query; leave it out, or make the query a view")
	}
	return nil
}

type conn struct{ *sqldriver.Conn }

func (conn) Quote(name string) string { return "[" + strings.ReplaceAll(name, "]", "]]") + "]" }

func (conn) TimeLiteral(_ database.Column, t time.Time) string {
	return "CAST('" + database.Stamp(t) + "' AS datetime2)"
}

func (conn) Now() string { return "SYSUTCDATETIME()" }

// Version implements tablescan.Versioned, for rowversion.
func (conn) Version(column string) (number, settled string) {
	return "CAST(" + column + " AS bigint)", column + " < MIN_ACTIVE_ROWVERSION()"
}

func (conn) VersionLiteral(number string) string {
	return "CAST(CAST(" + number + " AS bigint) AS binary(8))"
}

func (c conn) Resolve(_ context.Context, table string) (string, error) {
	return database.QuoteTable(c, table)
}

// Snapshot holds off writers where the database does not allow snapshots: under
// READ COMMITTED a scan can miss a row that moves, which would be a delete.
func (c conn) Snapshot(ctx context.Context) error {
	allowed, err := database.One(ctx, c, "SELECT snapshot_isolation_state FROM sys.databases WHERE database_id = DB_ID()")
	if err != nil {
		return err
	}
	level := sql.LevelSerializable
	if allowed == "1" {
		level = sql.LevelSnapshot
	}
	return c.Begin(ctx, driver.TxOptions{Isolation: driver.IsolationLevel(level)})
}

// Describe does not wrap the query, as a subquery may have no WITH or ORDER BY.
func (c conn) Describe(ctx context.Context, query string) ([]database.Column, error) {
	return c.Columns(ctx, "SET FMTONLY ON;\n"+query+"\n; SET FMTONLY OFF")
}

func (c conn) Identify(ctx context.Context) (database.Identity, error) {
	instance, err := database.One(ctx, c, "SELECT CONCAT(@@SERVERNAME, '/', DB_NAME())")
	return database.Identity{Instance: instance}, err
}

func readingOf(name string, t sqldriver.Type) sqldriver.Reading {
	r := sqldriver.Reading{Column: database.Text(name)}
	switch t.Name {
	case "TINYINT", "SMALLINT", "INT":
		r.Type = arrow.PrimitiveTypes.Int32
	case "BIGINT":
		r.Type = arrow.PrimitiveTypes.Int64
	case "BIT":
		r.Type = arrow.FixedWidthTypes.Boolean
	case "REAL":
		r.Type = arrow.PrimitiveTypes.Float32
	case "FLOAT":
		r.Type = arrow.PrimitiveTypes.Float64
	case "DECIMAL":
		r.Column = database.Decimal(name, t.Precision, t.Scale)
	case "MONEY", "SMALLMONEY":
		r.Column = database.Decimal(name, 19, 4)
	case "DATE":
		r.Type = arrow.FixedWidthTypes.Date32
	case "TIME":
		r.Type = arrow.FixedWidthTypes.Time64ns
	case "SMALLDATETIME", "DATETIME", "DATETIME2", "DATETIMEOFFSET":
		r.Column = database.Timestamp(name, t.Scale, t.Name == "DATETIMEOFFSET")
	case "BINARY", "VARBINARY", "IMAGE", "GEOGRAPHY", "GEOMETRY", "HIERARCHYID":
		r.Type = arrow.BinaryTypes.Binary
	case "UNIQUEIDENTIFIER":
		r.Column, r.Bytes = database.Marked(name, value.UUID), appendGUID
	case "SQL_VARIANT":
		r.Refusal = errors.New("is a sql_variant, whose values the driver gives without their types or offsets; cast it in a --query")
	case "CHAR", "NCHAR":
		r.Padded = true
	}
	return r
}

// appendGUID undoes the server's order, in which the first three groups are
// little-endian.
func appendGUID(dst, raw []byte) []byte {
	var id [16]byte
	copy(id[:], raw)
	slices.Reverse(id[:4])
	slices.Reverse(id[4:6])
	slices.Reverse(id[6:8])
	return value.AppendUUID(dst, id[:])
}
