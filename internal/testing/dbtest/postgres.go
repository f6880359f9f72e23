package dbtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/keydiff/keydiff/row"
)

// Postgres starts the system's PostgreSQL, which is 15 on Debian 12.
func Postgres(o Options) (*Server, error) { return startPostgres("", o) }

// Postgres18 starts the PostgreSQL in $KEYDIFF_SERVER_DIR/postgresql-18.
func Postgres18(o Options) (*Server, error) { return startPostgres("postgresql-18", o) }

func startPostgres(installation string, o Options) (*Server, error) {
	s := &Server{Scheme: "postgres", Product: ProductPostgres, installation: installation}
	return s.launch(o, func() error {
		s.listenAsPostgres(o)
		if err := s.write("password", Password); err != nil {
			return err
		}
		return s.run("initdb", "-D", "data", "-U", User, "--pwfile=password", "-A", "md5", "-E", "UTF8", "--locale=C", "--no-sync")
	})
}

// Standby starts a streaming replica of a PostgreSQL server, without a pooler.
func (s *Server) Standby(o Options) (*Server, error) {
	if s.Pooled() {
		return s.backend.Standby(o)
	}
	standby := &Server{Scheme: s.Scheme, Product: s.Product, installation: s.installation}
	return standby.launch(o, func() error {
		standby.listenAsPostgres(o)
		return standby.run("pg_basebackup", "-D", "data", "-d", s.Database("postgres").URL, "-R", "--checkpoint=fast", "--no-sync")
	})
}

func (s *Server) listenAsPostgres(o Options) {
	s.crash = syscall.SIGQUIT
	s.arguments = []string{"postgres", "-D", "data", "-h", "127.0.0.1", "-p", fmt.Sprint(s.Port), "-k", "", "--max_connections=200"}
	if o.Durable {
		s.arguments = append(s.arguments, "--shared_buffers=2GB", "--max_wal_size=16GB", "--work_mem=256MB", "--maintenance_work_mem=512MB")
	} else { // the odd settings show whether a client depends on them
		s.arguments = append(s.arguments, "--fsync=off", "--TimeZone=Asia/Kolkata", "--DateStyle=German", "--bytea_output=escape", "--extra_float_digits=0")
	}
}

// pgBouncerSettings reset the session after every transaction, so that a client
// that relies on a session fails always, and not only under load.
const pgBouncerSettings = `[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = md5
auth_file = users
auth_user = %s
pool_mode = transaction
server_reset_query = DISCARD ALL
server_reset_query_always = 1
server_idle_timeout = 5
log_connections = 0
log_disconnections = 0
`

// PgBouncer starts the system's PostgreSQL behind PgBouncer in transaction mode.
func PgBouncer(o Options) (*Server, error) {
	backend, err := Postgres(o)
	if err != nil {
		return nil, err
	}
	s := &Server{Scheme: backend.Scheme, Product: backend.Product, backend: backend, crash: os.Kill, arguments: []string{"pgbouncer", "pgbouncer.ini"}}
	return s.launch(o, func() error {
		return errors.Join(
			s.write("users", fmt.Sprintf("%q %q\n", User, Password)),
			s.write("pgbouncer.ini", fmt.Sprintf(pgBouncerSettings, backend.Port, s.Port, User)))
	})
}

type postgresDriver struct{ conn *pgconn.PgConn }

func connectPostgres(ctx context.Context, d Database) (driver, error) {
	conn, err := pgconn.Connect(ctx, d.URL+"?sslmode=disable&client_encoding=UTF8")
	return postgresDriver{conn}, err
}

func (p postgresDriver) exec(ctx context.Context, statement string) error {
	return p.conn.Exec(ctx, statement).Close()
}

func (p postgresDriver) query(ctx context.Context, query string) ([]row.Row, error) {
	const spelling = `SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = iso_8601; SET LOCAL TimeZone = 'UTC';
		SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL jit = off; `
	results, err := p.conn.Exec(ctx, spelling+query).ReadAll()
	if err != nil {
		return nil, err
	}
	var rows []row.Row
	for _, cells := range results[len(results)-1].Rows {
		var r row.Row
		for _, cell := range cells {
			r = row.AppendCell(r, cell)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (p postgresDriver) Close() error { return p.conn.Close(context.Background()) }
