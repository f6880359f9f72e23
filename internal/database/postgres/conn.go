// Package postgres connects to PostgreSQL.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/keydiff/keydiff/internal/database"
)

// settings fix the spelling of values for one transaction, which a pooler such
// as PgBouncer respects.
const settings = `SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = iso_8601; SET LOCAL TimeZone = 'UTC';
	SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL jit = off; SET LOCAL standard_conforming_strings = on`

// Server reads a URL, filling its gaps as libpq does from PG* variables and the
// password file.
func Server(spec string) (database.Server[database.Session], error) {
	var server database.Server[database.Session]
	address, err := database.ParseAddress(spec, "postgres", "postgresql")
	if err != nil {
		return server, err
	}
	base, _, _ := strings.Cut(spec, "#")
	config, err := pgconn.ParseConfig(base)
	if err != nil { // its own text quotes the URL
		return server, fmt.Errorf("the PostgreSQL URL has a bad parameter: %w", cmp.Or(errors.Unwrap(err), errors.New("check its host, port and options")))
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, database.ConnectTimeout)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "keydiff")

	server.Name = "postgres://" + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))) + "/" + cmp.Or(config.Database, config.User)
	if path := config.RuntimeParams["search_path"]; path != "" {
		server.Name += "?search_path=" + path
	}
	server.Table = address.Table
	server.Connect = func(ctx context.Context) (database.Session, error) {
		pg, err := pgconn.ConnectConfig(ctx, config)
		if err != nil {
			return nil, connectError{err}
		}
		return &conn{pg: pg, name: server.Name}, nil
	}
	return server, nil
}

type conn struct {
	pg   *pgconn.PgConn
	name string
	plan *database.Plan
	// waitLimit is the lock_timeout of every transaction, and backend the server
	// process of the current one, which a pooler may change.
	waitLimit time.Duration
	backend   atomic.Int64
	locked    bool
	// table is what Inspect last found.
	table inspected
	// arrays are reused from one statement to the next.
	arrays [][]byte
}

func (*conn) Quote(name string) string { return database.Enclose(`"`, name) }

func literal(text string) string {
	return "E" + database.Enclose("'", strings.ReplaceAll(text, `\`, `\\`))
}

func (*conn) TimeLiteral(_ database.Column, t time.Time) string { return literal(database.Stamp(t)) }

// Now is not now(), which is from just before the snapshot.
func (*conn) Now() string { return "statement_timestamp()" }

// AtMost implements tablescan.Hinter. The fence keeps the limit from changing the
// query's own plan.
func (*conn) AtMost(query, rows string) string {
	return "WITH fence AS MATERIALIZED (" + query + ") SELECT * FROM fence LIMIT " + rows
}

func (c *conn) Exec(ctx context.Context, statement string) error {
	return c.pg.Exec(ctx, statement).Close()
}

// Resolve takes the name as it is spelt, or in lower case if only that exists.
func (c *conn) Resolve(ctx context.Context, table string) (string, error) {
	exact, err := database.QuoteTable(c, table)
	if lower := strings.ToLower(exact); err == nil && lower != exact {
		return database.One(ctx, c, fmt.Sprintf("SELECT CASE WHEN to_regclass(%s) IS NULL AND to_regclass(%s) IS NOT NULL THEN %[2]s ELSE %[1]s END",
			literal(exact), literal(lower)))
	}
	return exact, err
}

// begin starts a transaction with the settings, and runs more statements in it.
func (c *conn) begin(ctx context.Context, mode, more string) error {
	limit := min(c.waitLimit+time.Millisecond-1, math.MaxInt32*time.Millisecond).Milliseconds()
	// The last setting lets the server notice a client that was killed as it waited.
	results, err := c.pg.Exec(ctx, fmt.Sprintf(`BEGIN ISOLATION LEVEL %s; %s; SET LOCAL lock_timeout = %d; %s;
		SELECT pg_backend_pid(), CASE WHEN current_setting('client_connection_check_interval', true) = '0' AND version() ~ 'linux|darwin'
			THEN set_config('client_connection_check_interval', '1s', true) END`, mode, settings, limit, more)).ReadAll()
	if err != nil {
		return err
	}
	pid, err := strconv.ParseInt(string(results[len(results)-1].Rows[0][0]), 10, 64)
	c.backend.Store(pid)
	return err
}

func (c *conn) Identify(ctx context.Context) (database.Identity, error) {
	id := database.Identity{Instance: c.name}
	all, err := database.All(ctx, c, `SELECT concat(host(inet_server_addr()), ':', current_setting('port'), '/', current_database()),
		has_function_privilege('pg_control_system()', 'execute')`)
	if err != nil {
		return id, err
	}
	// Behind one URL there may be several servers, and behind several one address.
	if id.Instance += " at " + all[0][0]; all[0][1] != "t" {
		return id, nil
	}
	// An idle primary's insert position may be past all that it will send, so
	// this takes what is flushed.
	all, err = database.All(ctx, c, `SELECT concat(system_identifier, '/', current_database()),
		CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END - '0/0' FROM pg_control_system()`)
	if err != nil {
		return id, err
	}
	id.Log = all[0][0]
	id.Offset, err = strconv.ParseUint(all[0][1], 10, 64)
	return id, err
}

func (c *conn) Query(ctx context.Context, query string) (database.Rows, error) {
	return c.query(ctx, query, nil), nil
}

// query takes its arguments in binary form.
func (c *conn) query(ctx context.Context, query string, arguments [][]byte) *rows {
	ctx, cancel := context.WithCancel(ctx)
	return &rows{result: c.pg.ExecParams(ctx, query, arguments, nil, []int16{1}, nil), cancel: cancel}
}

type rows struct {
	result *pgconn.ResultReader
	cancel context.CancelFunc
}

func (r *rows) Next() ([][]byte, error) {
	if r.result.NextRow() {
		return r.result.Values(), nil
	}
	_, err := r.result.Close()
	return nil, cmp.Or(err, io.EOF)
}

func (r *rows) Close() error {
	r.cancel() // or closing would read all the rest
	_, err := r.result.Close()
	return err
}

func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if c.pg.TxStatus() != 'I' && !c.pg.IsBusy() {
		_ = c.Exec(ctx, "ROLLBACK") // so that its locks are gone by now, and a pooler keeps the connection
	}
	err := c.pg.Close(ctx)
	// After a cancellation the driver is asking the server to stop. Leaving before
	// that is through would let the server wait on, and can crash PgBouncer 1.18.
	select {
	case <-c.pg.CleanupDone():
	case <-ctx.Done():
	}
	return err
}
