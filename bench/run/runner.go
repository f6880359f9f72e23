//go:build linux

package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/keydiff/keydiff/internal/bench/peers"
	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/timing"
)

// runner holds what the cases of one run share.
type runner struct {
	ctx  context.Context
	rows int64
	only *regexp.Regexp
	// databaseJobs is empty for all of them.
	databaseJobs string
	// dir holds the programs, the folder "inputs", and the folder "work", which
	// is emptied after each case.
	dir     string
	keydiff string
	peers   []peers.Peer
	noPeers bool
	// sparkPython has pyspark, which the peers' Python need not.
	sparkPython string
	setting     results.Setting
	section     *results.Section

	// peerTimes and plainTimes keep the baselines that several cases need.
	peerTimes  map[input]map[string]float64
	plainTimes map[input]results.Case
}

func newRunner(ctx context.Context, o options, only *regexp.Regexp) (*runner, error) {
	r := &runner{
		ctx: ctx, rows: int64(o.rows), only: only, databaseJobs: o.databases, noPeers: o.noPeers, sparkPython: o.sparkPython,
		setting:   results.Setting{Host: timing.ThisHost(), Date: time.Now().UTC().Format(time.DateOnly)},
		peerTimes: map[input]map[string]float64{}, plainTimes: map[input]results.Case{},
	}
	r.peers = peers.Installed(ctx)
	if len(r.peers) < 2 {
		return nil, errors.New("duckdb, and a python3 that has polars, must be on PATH; BENCHMARKS.md says how to install them")
	}
	for _, p := range r.peers {
		r.setting.Peers = append(r.setting.Peers, p.Name+" "+p.Version)
	}
	scratch, err := filepath.Abs(o.scratch)
	if err != nil {
		return nil, err
	}
	r.dir, err = os.MkdirTemp(scratch, "keydiff-bench-")
	if err != nil {
		return nil, err
	}
	// Database servers run as other users.
	err = errors.Join(os.Chmod(r.dir, 0o755), os.Mkdir(r.inputs(), 0o755), os.Mkdir(r.work(), 0o755))
	if err == nil {
		r.keydiff, err = filepath.Abs(o.keydiff)
		if o.keydiff == "" {
			r.keydiff, err = r.build("keydiff", "./cmd/keydiff")
		}
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.dir))
	}
	return r, nil
}

func (r *runner) inputs() string { return filepath.Join(r.dir, "inputs") }

func (r *runner) work(name ...string) string {
	return filepath.Join(r.dir, "work", filepath.Join(name...))
}

// build compiles a program once, static as a release is, and returns its path.
func (r *runner) build(name string, args ...string) (string, error) {
	path := filepath.Join(r.dir, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	cmd := exec.CommandContext(r.ctx, "go", append([]string{"build", "-o", path}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err := execute(cmd)
	return path, err
}

// measure runs one case, unless --only leaves it out, and records it. A failure
// is recorded too, and the run goes on.
func (r *runner) measure(name string, run func() (results.Case, error)) {
	if r.ctx.Err() != nil || !r.only.MatchString(name) {
		return
	}
	c, err := run()
	c.Name = name
	r.record(c, err)
}

func (r *runner) record(c results.Case, err error) {
	err = errors.Join(err, r.emptyWork())
	if err != nil {
		c = results.Case{Name: c.Name, Rows: c.Rows, Error: strings.ReplaceAll(err.Error(), r.dir+"/", "")}
	}
	log.Println(c)
	r.section.Cases = append(r.section.Cases, c)
}

func (r *runner) emptyWork() error {
	return errors.Join(os.RemoveAll(r.work()), os.Mkdir(r.work(), 0o755))
}
