package timing

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

// Usage is what one process printed and used.
type Usage struct {
	Stdout  []byte
	Seconds float64
	// Peak is its most memory and Written what it wrote to disk, in bytes. They are
	// known only on Linux.
	Peak, Written int64
}

// Execute runs a command to its end, and keeps its output unless it has a Stdout.
// An error quotes the end of its messages.
func Execute(cmd *exec.Cmd) (Usage, error) {
	const quoted = 600
	var stdout, stderr bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		said := bytes.TrimSpace(stderr.Bytes())
		return Usage{}, fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, said[max(0, len(said)-quoted):])
	}
	u := Usage{Stdout: stdout.Bytes(), Seconds: time.Since(start).Seconds()}
	u.Peak, u.Written = resources(cmd.ProcessState)
	return u, nil
}
