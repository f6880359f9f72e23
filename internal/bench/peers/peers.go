// Package peers runs keydiff's jobs as written for DuckDB and for Polars.
package peers

import (
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

//go:embed duckdb-* polars-*
var scripts embed.FS

// Peer is another tool that can do keydiff's jobs.
type Peer struct {
	Name, Version string
	// interpreter takes a script as the argument of -c.
	interpreter []string
}

// The names of the peers.
const (
	DuckDB = "DuckDB"
	Polars = "Polars"
)

// Installed returns the peers that can be run: the duckdb on PATH, and the
// polars that python3 can import.
func Installed(ctx context.Context) []Peer {
	var found []Peer
	for _, p := range []struct {
		Peer
		version string
	}{
		{Peer{Name: DuckDB, interpreter: []string{"bash"}}, "duckdb --version"},
		// Without -P, a polars.py in the current folder would be imported.
		{Peer{Name: Polars, interpreter: []string{"python3", "-P"}}, "import polars; print(polars.__version__)"},
	} {
		if out, err := p.Command(ctx, p.version).Output(); err == nil {
			p.Version, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(string(out)), "v"), " ")
			found = append(found, p.Peer)
		}
	}
	return found
}

// Command returns the command that runs a script in the peer's language.
func (p Peer) Command(ctx context.Context, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.interpreter[0], p.interpreter[1:]...)
	cmd.Args = append(cmd.Args, "-c", script)
	if p.Name == DuckDB {
		cmd.Args = append(cmd.Args, "duckdb-job") // $0
	}
	cmd.Args = append(cmd.Args, args...)
	return cmd
}

// Run runs one of the peer's scripts, such as "job" or "cells", in dir. It
// returns what the script printed and the seconds that it took.
func (p Peer) Run(ctx context.Context, dir, script string, key []string, args ...string) ([]byte, float64, error) {
	text, err := scripts.ReadFile(strings.ToLower(p.Name) + "-" + script)
	if err != nil {
		return nil, 0, err
	}
	cmd := p.Command(ctx, string(text), args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "KEY="+strings.Join(key, ","))
	used, err := timing.Execute(cmd)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", p.Name, err)
	}
	return used.Stdout, used.Seconds, nil
}

// Job is the main job, set up in a folder.
type Job struct {
	Dir string
	// Old and New name the dumps in Dir, and need no quoting in SQL.
	Old, New string
	Key      []string
	Answer   *workload.Answer
}

// Time stores the peer's hash list of the old dump, and then times and checks
// its "rows" job on the new one.
func (p Peer) Time(ctx context.Context, j Job, runs int) (timing.Sample, error) {
	const list, next, changes = "peer-list", "peer-next", "peer-changes.csv"
	remove := func(names ...string) {
		for _, name := range names {
			os.Remove(filepath.Join(j.Dir, name))
		}
	}
	defer remove(list, next, changes)
	if _, _, err := p.Run(ctx, j.Dir, "job", j.Key, "snapshot", j.Old, list); err != nil {
		return nil, err
	}
	var sample timing.Sample
	for range runs {
		remove(next, changes)
		_, seconds, err := p.Run(ctx, j.Dir, "job", j.Key, "rows", j.New, list, next, changes)
		if err != nil {
			return nil, err
		}
		if err := j.Answer.CheckFile(filepath.Join(j.Dir, changes), workload.EveryRow); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		sample = append(sample, seconds)
	}
	return sample, nil
}
