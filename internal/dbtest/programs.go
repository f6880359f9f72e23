package dbtest

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Postgres starts PostgreSQL.
func Postgres(o Options) (*Server, error) {
	return launch("postgres", o, func(s *Server) error {
		s.listenAsPostgres(o)
		if err := s.write("password", Password); err != nil {
			return err
		}
		return s.run("initdb", "-D", "data", "-U", "keydiff", "--pwfile=password", "-A", "md5", "-E", "UTF8", "--locale=C", "--no-sync")
	})
}

// Standby starts a streaming replica of a PostgreSQL server.
func (s *Server) Standby(o Options) (*Server, error) {
	return launch("postgres", o, func(standby *Server) error {
		standby.listenAsPostgres(o)
		return standby.run("pg_basebackup", "-D", "data", "-d", s.Database("postgres").URL, "-R", "--checkpoint=fast", "--no-sync")
	})
}

func (s *Server) listenAsPostgres(o Options) {
	s.crash = syscall.SIGQUIT
	s.arguments = []string{"postgres", "-D", "data", "-h", "127.0.0.1", "-p", fmt.Sprint(s.Port), "-k", ""}
	if o.Durable {
		s.arguments = append(s.arguments, "--shared_buffers=2GB", "--max_wal_size=16GB", "--work_mem=256MB", "--maintenance_work_mem=512MB")
	} else { // the odd settings show whether a client depends on them
		s.arguments = append(s.arguments, "--fsync=off", "--TimeZone=Asia/Kolkata", "--DateStyle=German", "--bytea_output=escape", "--extra_float_digits=0")
	}
}

// MariaDB starts MariaDB.
func MariaDB(o Options) (*Server, error) {
	return launch("mysql", o, func(s *Server) error {
		common := []string{"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--tmpdir=" + s.dir, "--skip-name-resolve"}
		if o.Durable {
			common = append(common, "--innodb-buffer-pool-size=4G", "--innodb-log-file-size=2G")
		} else {
			common = append(common, "--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync", "--debug-no-sync")
		}
		s.crash = os.Kill
		s.arguments = append(append([]string{"mariadbd"}, common...), "--bind-address=127.0.0.1", fmt.Sprint("--port=", s.Port),
			"--socket=socket", "--init-file="+filepath.Join(s.dir, "init.sql"), "--character-set-server=utf8mb4")
		if !o.Durable {
			s.arguments = append(s.arguments, "--default-time-zone=+05:30", "--sql-mode=NO_BACKSLASH_ESCAPES,ANSI_QUOTES")
		}
		err := s.write("init.sql", "GRANT ALL ON *.* TO 'keydiff'@'127.0.0.1' IDENTIFIED BY '"+Password+"';\n")
		if err != nil {
			return err
		}
		return s.run(append(append([]string{"mariadb-install-db"}, common...), "--skip-test-db")...)
	})
}

// write makes a file that the server's user can read, in its private folder.
func (s *Server) write(name, text string) error {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	return handOver(path)
}
