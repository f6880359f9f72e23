package conformance

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/keydiff/keydiff/internal/testing/command"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(4, 5)) }

func followsDumps(j *job, s store) {
	random := seeded()
	for range 3 {
		rows, arguments := s.dump(j, random, 500)
		j.run(0, arguments...)
		j.same(s.rows(), rows)
		j.run(0, arguments...).counts(0, 0, 0)
	}
}

func resumes(j *job, s store) {
	random := seeded()
	_, arguments := s.dump(j, random, 100)
	if o := j.run(4, append(arguments, "--batch-size", "10", "--max-batches", "2")...); o.Delivered != 20 || len(s.rows()) < 20 {
		j.Fatalf("delivered %d keys in %d rows, want 20 keys", o.Delivered, len(s.rows()))
	}
	rows, arguments := s.dump(j, random, 100)
	j.run(0, arguments...)
	j.same(s.rows(), rows)
}

// startDelivering returns a run that has committed its first batch.
func (j *job) startDelivering(arguments ...string) (cmd *exec.Cmd, wait func() (string, error)) {
	cmd = j.command(arguments...)
	pipe, err := cmd.StderrPipe()
	j.must(err)
	j.must(cmd.Start())
	var stderr bytes.Buffer
	for lines := bufio.NewScanner(io.TeeReader(pipe, &stderr)); lines.Scan(); {
		if strings.Contains(strings.ToLower(lines.Text()), "batch") {
			break
		}
	}
	return cmd, func() (string, error) {
		_, _ = io.Copy(&stderr, pipe) // it ends when any orphaned command does
		err := cmd.Wait()
		j.must(command.Fault(stderr.String()))
		return stderr.String(), err
	}
}

// survivesKills reruns with a different dump each time.
func survivesKills(j *job, s store) {
	random := seeded()
	for round := range 8 {
		rows, arguments := s.dump(j, random, 200)
		cmd, wait := j.startDelivering(append(arguments, "--batch-size", "5")...)
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
		_ = cmd.Process.Signal([]os.Signal{os.Kill, os.Kill, os.Interrupt}[round%3]) // it may have finished
		if stderr, err := wait(); cmd.ProcessState.ExitCode() > 0 && cmd.ProcessState.ExitCode() != 130 {
			j.Fatal(err, stderr)
		}
		if round%4 == 3 {
			j.run(0, arguments...)
			j.same(s.rows(), rows)
		}
	}
}

func serverRestart(j *job) {
	s := tableStore(j, "created")
	rows, arguments := s.dump(j, seeded(), 300)
	_, wait := j.startDelivering(append(arguments, "--batch-size", "2")...)
	j.must(j.db.Restart())
	// It outlasts the restart unless the machine is very slow; then a rerun must do.
	if stderr, err := wait(); err != nil {
		if !strings.Contains(stderr, "temporary failure") {
			j.Fatal(err, stderr)
		}
		j.run(0, arguments...)
	}
	j.same(s.rows(), rows)
}

// lostCommitReply drops the client at some commits, which reach the server late.
func lostCommitReply(j *job) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	j.must(err)
	defer listener.Close()
	var commits atomic.Int64
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, j.db.Port, func() bool { n := commits.Add(1); return n == 1 || n == 5 })
		}
	}()
	s := tableStore(j, "created")
	s.flags[1] = strings.Replace(s.flags[1], fmt.Sprint("127.0.0.1:", j.db.Port), listener.Addr().String(), 1)
	random := seeded()
	for range 2 {
		rows, arguments := s.dump(j, random, 60)
		j.run(0, append(arguments, "--batch-size", "30")...)
		j.same(s.rows(), rows)
	}
	if commits.Load() < 6 {
		j.Fatalf("only %d commits passed", commits.Load())
	}
}

func relay(client net.Conn, port int, lose func() bool) {
	defer client.Close()
	server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	for buffer := make([]byte, 1<<16); ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		if bytes.HasSuffix(bytes.TrimSuffix(buffer[:n], []byte{0}), []byte("COMMIT")) && lose() {
			_ = client.Close()
			time.Sleep(500 * time.Millisecond) // past the first retry
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}
