package model

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// target is what keydiff delivers to.
type target interface {
	// setup completes the target once the settings are known, and returns its SQL.
	setup(s *scenario) []string
	// draw gives a run its --to, and whatever else belongs to this kind of target.
	draw(s *scenario, r *run)
	// commitsBatches is false if a run's changes arrive all at once.
	commitsBatches() bool
	// read returns all that the target holds now.
	read(ctx context.Context, s *scenario, conn *dbtest.Conn, dir string) (state, error)
}

// state is all that a target holds.
type state struct {
	// rows are in the scenario's scope, and others outside it.
	rows, others []stored
	// children has the rows of each child table.
	children [][]record
}

// stored is a row of the target.
type stored struct {
	record
	// version changes when the row is written, as far as the target can tell.
	version string
}

var targets = []weighted[func(*scenario)]{
	{15, func(s *scenario) { s.useTable(&table{}) }},
	{2, func(s *scenario) { s.useTable(&table{created: true}) }},
	{1, func(s *scenario) { s.target = changesFile(pick(s.dice, formats...)) }},
	{1, func(s *scenario) { s.target = changesFolder(pick(s.dice, formats...)) }},
	{1, func(s *scenario) { s.target = loadCommand() }},
}

func (s *scenario) useTable(t *table) { s.target, s.table = t, t }

// loader is a target that gets changes files, and loads them as docs/outputs.md says.
type loader struct {
	flags   func(s *scenario, r *run)
	batches bool
	// format is that of the changes files, if keydiff writes them.
	format string
	// arrived returns the files that are ready, in order.
	arrived func(dir string) ([]string, error)

	rows  []stored
	loads int
}

func (*loader) setup(*scenario) []string   { return nil }
func (l *loader) draw(s *scenario, r *run) { l.flags(s, r) }
func (l *loader) commitsBatches() bool     { return l.batches }

func (l *loader) read(_ context.Context, s *scenario, _ *dbtest.Conn, dir string) (state, error) {
	paths, err := l.arrived(dir)
	if err != nil {
		return state{}, err
	}
	for _, path := range paths {
		lines, err := readChanges(path)
		if err != nil {
			return state{}, fmt.Errorf("%s: %w", path, err)
		}
		l.load(s, lines)
		if err := os.Rename(path, fmt.Sprint(path, ".loaded", l.loads)); err != nil {
			return state{}, err
		}
	}
	return state{rows: slices.Clone(l.rows)}, nil
}

func (l *loader) load(s *scenario, lines []record) {
	l.loads++
	for _, line := range lines {
		key := line.convert(s.key, (*column).byValue).spell(s.key)
		l.rows = filter(l.rows, func(r stored) bool { return r.spell(s.key) != key })
	}
	for _, line := range lines {
		if line["_op"] != "deleted" {
			l.rows = append(l.rows, stored{line.convert(s.columns, (*column).byValue), fmt.Sprint(l.loads)})
		}
	}
}

func matching(pattern string) func(string) ([]string, error) {
	return func(dir string) ([]string, error) { return filepath.Glob(filepath.Join(dir, pattern)) }
}

func changesFile(f format) *loader {
	return &loader{format: f.name, arrived: matching("changes." + f.name), flags: func(s *scenario, r *run) {
		r.flags.set("--to", "changes."+f.name)
		if s.chance(30) {
			r.flags.set("--overwrite", "true")
		}
	}}
}

func changesFolder(f format) *loader {
	return &loader{format: f.name, arrived: matching("out/changes-*." + f.name), flags: func(s *scenario, r *run) {
		r.flags.set("--to", "out/")
		r.flags.set("--out-format", f.name)
		if !s.listed {
			r.flags.set("--init", "true")
		}
	}}
}

// loadCommand commits a batch by adding its file's name to a log.
func loadCommand() *loader {
	edition := 0
	return &loader{batches: true, arrived: takeLog, flags: func(s *scenario, r *run) {
		if s.listed && s.chance(10) {
			edition++
			s.due.set("--retarget", "true")
		}
		r.flags.set("--to", fmt.Sprint("exec:cat >batch$$.jsonl && echo batch$$.jsonl >>log # edition ", edition))
		r.flags.set("--exec-timeout", "1m")
		if !s.listed {
			r.flags.set("--init", "true")
		}
	}}
}

func takeLog(dir string) ([]string, error) {
	log := filepath.Join(dir, "log")
	text, err := os.ReadFile(log)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	paths := each(strings.Fields(string(text)), func(name string) string { return filepath.Join(dir, name) })
	return paths, errors.Join(err, os.Remove(log))
}
