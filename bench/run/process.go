//go:build linux

package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/timing"
)

// execute is timing.Execute, with a peak that is the command's own.
func execute(cmd *exec.Cmd) (timing.Usage, error) {
	// Linux counts this process's peak memory towards its child's, so bring that
	// peak down first.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return timing.Usage{}, err
	}
	return timing.Execute(cmd)
}

// command runs a program in the work folder, with its temporary files there.
func (r *runner) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.ctx, program, args...)
	cmd.Dir = r.work()
	cmd.Env = append(cmd.Environ(), "TMPDIR="+r.work())
	return cmd
}

// repeat runs a job at least least times, and more while that is quick. The
// time that the job takes to set up and to check counts as well.
func repeat(least int, job func() (timing.Usage, error)) (results.Case, error) {
	const most, patience = 21, 2 * time.Second
	var c results.Case
	var sample timing.Sample
	for start := time.Now(); len(sample) < least || len(sample) < most && time.Since(start) < patience; {
		u, err := job()
		if err != nil {
			return c, err
		}
		sample = append(sample, u.Seconds)
		c.PeakBytes, c.WrittenBytes = max(c.PeakBytes, u.Peak), max(c.WrittenBytes, u.Written)
	}
	c.SetTimes(sample)
	return c, nil
}

// hashFile reads a file, which also brings it into the page cache.
func hashFile(path string) (sum uint64, size int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, 0, err
	}
	defer f.Close()
	h := xxh3.New()
	size, err = io.Copy(h, f)
	return h.Sum64(), size, err
}

// eachFile visits a file, or the files under a folder.
func eachFile(root string, visit func(path string, size int64) error) error {
	return filepath.Walk(root, func(path string, info os.FileInfo, err error) error {
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		return visit(path, info.Size())
	})
}

func diskSize(root string) (total int64, err error) {
	err = eachFile(root, func(_ string, size int64) error { total += size; return nil })
	return total, err
}

// evict drops files that have been synced from the page cache.
func evict(root string) error {
	return eachFile(root, func(path string, _ int64) error {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED), f.Close())
	})
}
