// Package dbtest runs throwaway database servers on loopback, for tests and
// benchmarks.
package dbtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

// The account on every server, which has all rights.
const (
	User     = "keydiff"
	Password = "s3cr3t-w0rd"
)

// Product tells servers apart where the URL's scheme does not.
type Product string

// The products.
const (
	ProductPostgres Product = "PostgreSQL"
	ProductMySQL    Product = "MySQL"
	ProductMariaDB  Product = "MariaDB"
	ProductSQLite   Product = "SQLite"
)

// ErrMissing means that a server's programs are not installed.
var ErrMissing = errors.New("not installed")

// Options configures a server.
type Options struct {
	// Dir is where its folder goes. The default is os.TempDir.
	Dir string
	// Durable makes it sync its writes and use the memory of a small real server.
	// Without that it survives its own crash, but not the machine's.
	Durable bool
}

// Server is a running database server, or a folder for SQLite files.
type Server struct {
	// Scheme is "postgres", "mysql" or "sqlite".
	Scheme  string
	Product Product
	// Port is the pooler's, if there is one.
	Port int

	// installation is a folder in $KEYDIFF_SERVER_DIR, or empty for the system's programs.
	installation string
	// backend is the server behind a pooler.
	backend   *Server
	dir       string
	arguments []string
	crash     os.Signal
	process   *exec.Cmd
	exited    chan struct{}
	databases atomic.Int64
}

// Pooled reports whether the server's URLs lead through a pooler in transaction mode.
func (s *Server) Pooled() bool { return s.backend != nil }

// Starter starts a server, as Postgres does.
type Starter func(Options) (*Server, error)

// Start starts a server that lasts as long as the test. It skips the test if the
// programs are missing, or fails it if KEYDIFF_REQUIRE_TOOLS is set.
func Start(t testing.TB, start Starter) *Server {
	t.Helper()
	s, err := start(Options{})
	if errors.Is(err, ErrMissing) {
		Lacks(t, err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Lacks ends a test that needs something which is not installed.
func Lacks(t testing.TB, cause error) {
	t.Helper()
	if os.Getenv("KEYDIFF_REQUIRE_TOOLS") == "" {
		t.Skip(cause)
	}
	t.Fatal(cause)
}

// Program finds a server's or a client's program, also where Debian puts it.
func Program(name string) (string, error) {
	folders, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	slices.Reverse(folders)
	for _, folder := range append(folders, "", "/usr/sbin") {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is %w", name, ErrMissing)
}

// Program finds a program that came with the server, such as its client.
func (s *Server) Program(name string) (string, error) {
	if s.installation == "" {
		return Program(name)
	}
	dir := os.Getenv("KEYDIFF_SERVER_DIR")
	path, err := exec.LookPath(filepath.Join(dir, s.installation, "bin", name))
	if dir == "" || err != nil {
		return "", fmt.Errorf("%s is %w in $KEYDIFF_SERVER_DIR/%s", name, ErrMissing, s.installation)
	}
	return filepath.Abs(path)
}

// launch makes a folder and a port, lets prepare fill the folder, and starts.
func (s *Server) launch(o Options, prepare func() error) (*Server, error) {
	var err error
	s.dir, err = os.MkdirTemp(o.Dir, "keydiff-"+s.Scheme+"-")
	if err == nil {
		s.Port, err = freePort()
	}
	if err == nil {
		err = handOver(s.dir)
	}
	if err == nil {
		err = prepare()
	}
	if err == nil {
		err = s.start()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// write makes a file that the server's user can read, in its private folder.
func (s *Server) write(name, text string) error {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	return handOver(path)
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (s *Server) command(arguments ...string) (*exec.Cmd, error) {
	program, err := s.Program(arguments[0])
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, arguments[1:]...)
	cmd.Dir = s.dir
	confine(cmd)
	return cmd, nil
}

func (s *Server) run(arguments ...string) error {
	cmd, err := s.command(arguments...)
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", arguments[0], err, output)
	}
	return nil
}

// start runs the server and waits until it answers.
func (s *Server) start() error {
	cmd, err := s.command(s.arguments...)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // it ends by a signal
		close(exited)
	}()
	for limit := time.After(2 * time.Minute); ; {
		conn, err := s.Database(s.Scheme).dial(context.Background())
		if err == nil {
			return conn.Close()
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-limit:
		}
		s.kill()
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start: %w\n%s", s.arguments[0], err, output)
	}
}

func (s *Server) kill() {
	if s.process != nil {
		_ = s.process.Process.Signal(s.crash) // it may have ended already
		<-s.exited
		s.process, s.exited = nil, nil
	}
}

// Restart ends the server and any pooler without warning, and starts them again.
func (s *Server) Restart() error {
	s.kill()
	if s.Pooled() {
		if err := s.backend.Restart(); err != nil {
			return err
		}
	}
	return s.start()
}

// died returns an error with the end of the log if the server has ended by itself.
func (s *Server) died() error {
	select {
	case <-s.exited:
	default:
		return nil
	}
	log, err := os.ReadFile(filepath.Join(s.dir, "log"))
	return errors.Join(err, fmt.Errorf("%s ended with %v:\n%s", s.arguments[0], s.process.ProcessState, log[max(0, len(log)-4000):]))
}

// Close ends the server and removes its files. It fails if the server had died.
func (s *Server) Close() error {
	err := s.died()
	s.kill()
	err = errors.Join(err, os.RemoveAll(s.dir))
	if s.Pooled() {
		err = errors.Join(err, s.backend.Close())
	}
	return err
}
