package dbtest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// MariaDB starts the system's MariaDB.
func MariaDB(o Options) (*Server, error) {
	s := &Server{Scheme: "mysql", Product: ProductMariaDB}
	return s.launch(o, func() error {
		storage := []string{"--innodb-log-file-size=16M", "--debug-no-sync"}
		if o.Durable {
			storage = []string{"--innodb-log-file-size=2G"}
		}
		return s.prepareMySQL(o, []string{"mariadb-install-db", "--skip-test-db"}, []string{"mariadbd"}, storage)
	})
}

// MySQL8 starts the MySQL in $KEYDIFF_SERVER_DIR/mysql-8.4.
func MySQL8(o Options) (*Server, error) { return startMySQL("mysql-8.4", o) }

// MySQL9 starts the MySQL in $KEYDIFF_SERVER_DIR/mysql-9.6.
func MySQL9(o Options) (*Server, error) { return startMySQL("mysql-9.6", o) }

func startMySQL(installation string, o Options) (*Server, error) {
	s := &Server{Scheme: "mysql", Product: ProductMySQL, installation: installation}
	return s.launch(o, func() error {
		// Like MariaDB, it gets no binary log, no second port, and no TLS, so that a
		// test's relay can read what passes.
		common := []string{"--skip-log-bin", "--mysqlx=OFF", "--tls-version=", "--auto-generate-certs=OFF"}
		if o.Durable {
			common = append(common, "--innodb-redo-log-capacity=2G")
		} else {
			common = append(common, "--innodb-redo-log-capacity=16M", "--innodb-doublewrite=OFF", "--innodb-log-writer-threads=OFF")
		}
		return s.prepareMySQL(o, []string{"mysqld", "--initialize-insecure"}, []string{"mysqld", "--local-infile", "--secure-file-priv="}, common)
	})
}

// prepareMySQL fills the folder by one command, and sets the server to be another.
// Both get the common options.
func (s *Server) prepareMySQL(o Options, install, serve, common []string) error {
	common = append([]string{"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--tmpdir=" + s.dir, "--skip-name-resolve"}, common...)
	serve = append(serve, "--bind-address=127.0.0.1", fmt.Sprint("--port=", s.Port), "--socket=socket",
		"--init-file="+filepath.Join(s.dir, "init.sql"), "--character-set-server=utf8mb4")
	if o.Durable {
		common = append(common, "--innodb-buffer-pool-size=4G")
	} else { // the odd zone and mode show whether a client depends on them
		common = append(common, "--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync")
		serve = append(serve, "--default-time-zone=+05:30", "--sql-mode=NO_BACKSLASH_ESCAPES,ANSI_QUOTES")
	}
	s.crash = os.Kill
	s.arguments = slices.Insert(serve, 1, common...)
	const account = "'" + User + "'@'127.0.0.1'"
	err := s.write("init.sql", "CREATE USER IF NOT EXISTS "+account+" IDENTIFIED BY '"+Password+"';\nGRANT ALL ON *.* TO "+account+" WITH GRANT OPTION;\n")
	if err != nil {
		return err
	}
	return s.run(slices.Insert(install, 1, common...)...)
}

type mysqlDriver struct {
	pool *sql.DB
	conn *sql.Conn
}

func connectMySQL(ctx context.Context, d Database) (driver, error) {
	config, err := mysql.ParseDSN(fmt.Sprintf("%s:%s@tcp(127.0.0.1:%d)/%s?tinyInt1IsBool=false&time_zone=%%27%%2B00:00%%27", User, Password, d.Port, d.Name))
	if err != nil {
		return nil, err
	}
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return mysqlDriver{pool, conn}, nil
}

func (m mysqlDriver) exec(ctx context.Context, statement string) error {
	_, err := m.conn.ExecContext(ctx, statement)
	return err
}

// query prepares the query, since only then are floats sent in full.
func (m mysqlDriver) query(ctx context.Context, query string) ([]row.Row, error) {
	statement, err := m.conn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	result, err := statement.QueryContext(ctx)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	types, err := result.ColumnTypes()
	if err != nil {
		return nil, err
	}
	cells, pointers := make([]any, len(types)), make([]any, len(types))
	for i := range cells {
		pointers[i] = &cells[i]
	}
	var rows []row.Row
	for result.Next() {
		if err := result.Scan(pointers...); err != nil {
			return nil, err
		}
		var r row.Row
		for i, cell := range cells {
			r = appendMySQLCell(r, cell, types[i].DatabaseTypeName())
		}
		rows = append(rows, r)
	}
	return rows, result.Err()
}

func appendMySQLCell(r row.Row, cell any, typeName string) row.Row {
	switch cell := cell.(type) {
	case nil:
		return row.AppendNull(r)
	case float32:
		return row.Append(r, value.AppendFloat(nil, float64(cell), 32))
	case float64:
		return row.Append(r, value.AppendFloat(nil, cell, 64))
	case []byte:
		switch {
		case typeName == "BIT":
			return row.Append(r, new(big.Int).SetBytes(cell).String())
		case strings.HasSuffix(typeName, "BLOB"), strings.HasSuffix(typeName, "BINARY"), typeName == "GEOMETRY", typeName == "VECTOR":
			return appendBytes(r, cell)
		}
		for typeName == "DECIMAL" && len(cell) > 1 && cell[0] == '0' && cell[1] != '.' {
			cell = cell[1:] // ZEROFILL
		}
		return row.Append(r, cell)
	}
	return row.Append(r, fmt.Sprint(cell))
}

func (m mysqlDriver) Close() error { return errors.Join(m.conn.Close(), m.pool.Close()) }
