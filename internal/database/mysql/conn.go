// Package mysql connects to MySQL and MariaDB.
package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/sqldriver"
)

// settings make values and row counts the same on any server, and make it wait
// for a busy reader. They leave sql_mode, on which a user's query may depend.
const settings = `SET NAMES utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615, autocommit = 1, net_write_timeout = 3600`

// writeSettings make the server refuse what it would otherwise cut, keep a 0 in
// an AUTO_INCREMENT column, and read backslashes as appendLiteral writes them.
const writeSettings = `SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', sql_safe_updates = 0`

// Server reads a URL. Its parameters are the driver's, and "socket".
func Server(spec string) (database.Server[database.Session], error) {
	var server database.Server[database.Session]
	address, err := database.ParseAddress(spec, "mysql", "mariadb")
	if err != nil {
		return server, err
	}
	config, err := configure(address)
	if err != nil {
		return server, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return server, err
	}
	// Only with this option does the driver tell a BOOLEAN from a TINYINT, but it
	// then reads 2 as true. So it serves only to describe.
	config = config.Clone()
	if err := config.Apply(mysql.TinyInt1IsBool(true)); err != nil {
		return server, err
	}
	describer, err := mysql.NewConnector(config)
	if err != nil {
		return server, err
	}
	server.Name, server.Table = "mysql://"+config.Addr+"/"+config.DBName, address.Table
	server.Connect = func(ctx context.Context) (database.Session, error) {
		c, err := connect(ctx, connector)
		if err != nil {
			return nil, err
		}
		c.describer, c.database = describer, config.DBName
		return c, nil
	}
	return server, nil
}

func connect(ctx context.Context, connector driver.Connector) (*conn, error) {
	base, err := sqldriver.Connect(ctx, connector, readingOf)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: base}
	if err := c.Exec(ctx, settings); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	id, err := database.One(ctx, c, "SELECT connection_id()")
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.thread.Store(&id)
	return c, nil
}

func configure(address database.Address) (*mysql.Config, error) {
	u, query := address.URL, address.URL.Query()
	user, socket := cmp.Or(u.User.Username(), query.Get("user")), query.Get("socket")
	password, _ := u.User.Password()
	password = cmp.Or(password, query.Get("password"), os.Getenv("MYSQL_PWD"))
	for _, own := range []string{"user", "password", "socket", "parseTime", "charset", "collation", "multiStatements", "allowAllFiles"} {
		query.Del(own)
	}
	query.Set("tinyInt1IsBool", "false")
	if !query.Has("tls") && socket == "" {
		query.Set("tls", "preferred")
	}
	network := "tcp(" + address.HostPort("3306") + ")"
	config, err := mysql.ParseDSN(network + "/?" + query.Encode())
	if err != nil {
		return nil, fmt.Errorf("the MySQL URL has a bad parameter: %w", err)
	}
	if socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	config.User, config.Passwd, config.DBName = user, password, strings.TrimPrefix(u.Path, "/")
	config.Timeout = cmp.Or(config.Timeout, database.ConnectTimeout)
	config.MaxAllowedPacket = 0 // the server's
	config.Logger = &mysql.NopLogger{}
	return config, nil
}

type conn struct {
	*sqldriver.Conn
	describer driver.Connector
	database  string

	// waitLimit is in seconds. thread is the server's number for the connection
	// that is at work, and lockName the named lock that it last asked for.
	waitLimit        int64
	thread, lockName atomic.Pointer[string]
	locked           bool

	plan      *database.Plan
	stages    map[string]*stage // nil before the first transaction
	statement []byte
}

func (*conn) Quote(name string) string { return database.Enclose("`", name) }

// literal spells text so that any sql_mode reads it alike.
func literal(text string) string { return fmt.Sprintf("_utf8mb4 x'%x'", text) }

// appendLiteral is shorter, and needs writeSettings.
func appendLiteral(dst, text []byte) []byte {
	dst = append(dst, '\'')
	for _, b := range text {
		if b == '\'' || b == '\\' {
			dst = append(dst, b)
		}
		dst = append(dst, b)
	}
	return append(dst, '\'')
}

func (*conn) TimeLiteral(_ database.Column, t time.Time) string { return "'" + database.Stamp(t) + "'" }

func (*conn) Now() string { return "now(6)" }

func (c *conn) Resolve(_ context.Context, table string) (string, error) { return c.Quote(table), nil }

func (c *conn) Exec(ctx context.Context, statement string) error {
	_, err := c.Driver().(driver.ExecerContext).ExecContext(ctx, statement, nil)
	return err
}

func (c *conn) Snapshot(ctx context.Context) error {
	if err := c.Exec(ctx, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"); err != nil {
		return err
	}
	return c.Exec(ctx, "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT")
}

func (c *conn) Describe(ctx context.Context, query string) ([]database.Column, error) {
	other, err := connect(ctx, c.describer)
	if err != nil {
		return nil, err
	}
	defer other.Close()
	defer c.thread.Store(c.thread.Swap(other.thread.Load()))
	if err := other.LimitWaits(ctx, time.Duration(c.waitLimit)*time.Second); err != nil {
		return nil, err
	}
	if err := other.Snapshot(ctx); err != nil {
		return nil, err
	}
	return other.Columns(ctx, "SELECT * FROM "+database.Subquery(query)+" q LIMIT 0")
}

func (c *conn) Identify(ctx context.Context) (database.Identity, error) {
	instance, err := database.One(ctx, c, "SELECT concat(@@hostname, ':', @@port, '/', coalesce(database(), ''), ' server ', @@server_id)")
	return database.Identity{Instance: instance}, err
}
