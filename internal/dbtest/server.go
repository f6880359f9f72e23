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

// Password is that of every server's user.
const Password = "s3cr3t-w0rd"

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

// Server is a running PostgreSQL or MariaDB, or a folder for SQLite files.
type Server struct {
	// Scheme is "postgres", "mysql" or "sqlite".
	Scheme string
	Port   int

	dir       string
	arguments []string
	crash     os.Signal
	process   *exec.Cmd
	exited    chan struct{}
	databases atomic.Int64
}

// Starter is Postgres, MariaDB or SQLite.
type Starter func(Options) (*Server, error)

// Start starts a server that lasts as long as the test. It skips the test if the
// programs are missing, or fails it if KEYDIFF_REQUIRE_TOOLS is set.
func Start(t testing.TB, start Starter) *Server {
	t.Helper()
	s, err := start(Options{})
	if errors.Is(err, ErrMissing) && os.Getenv("KEYDIFF_REQUIRE_TOOLS") == "" {
		t.Skip(err)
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

// SQLite makes a folder for database files.
func SQLite(o Options) (*Server, error) {
	dir, err := os.MkdirTemp(o.Dir, "keydiff-sqlite-")
	return &Server{Scheme: "sqlite", dir: dir}, err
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

// launch makes a folder and a port, lets prepare fill the folder, and starts.
func launch(scheme string, o Options, prepare func(*Server) error) (*Server, error) {
	dir, err := os.MkdirTemp(o.Dir, "keydiff-"+scheme+"-")
	if err != nil {
		return nil, err
	}
	s := &Server{Scheme: scheme, dir: dir}
	if s.Port, err = freePort(); err == nil {
		err = handOver(dir)
	}
	if err == nil {
		err = prepare(s)
	}
	if err == nil {
		err = s.start()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (s *Server) command(arguments ...string) (*exec.Cmd, error) {
	program, err := Program(arguments[0])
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
		if err = s.Database(s.Scheme).Exec(context.Background(), "SELECT 1"); err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-limit:
		}
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start: %w\n%s", s.arguments[0], err, output)
	}
}

func (s *Server) kill() {
	if s.process != nil {
		_ = s.process.Process.Signal(s.crash) // it may have ended already
		<-s.exited
		s.process = nil
	}
}

// Restart ends the server without warning, and starts it again.
func (s *Server) Restart() error {
	s.kill()
	return s.start()
}

// Close ends the server and removes its files.
func (s *Server) Close() error {
	s.kill()
	return os.RemoveAll(s.dir)
}
