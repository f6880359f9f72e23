package model

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/keydiff/keydiff/internal/testing/command"
	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// runLimit ends a run that hangs.
const runLimit = 2 * time.Minute

// player plays a scenario, and keeps a transcript from which it can be replayed.
type player struct {
	*scenario
	t          *testing.T
	conn       *dbtest.Conn
	dir        string
	transcript strings.Builder
}

// play returns the first fault, of keydiff or of the scenario itself.
func (p *player) play() error {
	if err := p.conn.Exec(p.t.Context(), dialects[p.db.Product].reset...); err != nil {
		return err
	}
	if err := p.sql(p.setup); err != nil {
		return err
	}
	doubtful := map[string]bool{}
	for _, r := range p.runs {
		p.log("\n# %s", r.name)
		c := &check{scenario: p.scenario, run: r, doubtful: doubtful}
		if err := p.observe(c); err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		if c.serverErred() {
			return nil
		}
		if err := c.judge(); err != nil {
			p.show("before "+r.name, c.before)
			p.show("after "+r.name, c.after)
			return fmt.Errorf("%s: %w", r.name, err)
		}
	}
	return nil
}

// observe makes a run, and fills in what the check needs to know.
func (p *player) observe(c *check) (err error) {
	if err := p.prepare(c.run); err != nil {
		return err
	}
	c.before, err = p.target.read(p.t.Context(), p.scenario, p.conn, p.dir)
	if err != nil {
		return err
	}
	c.outcome, err = p.sync(c.run)
	if err != nil {
		return err
	}
	if c.killed() {
		if err := p.awaitSessions(); err != nil {
			return err
		}
	}
	c.after, err = p.target.read(p.t.Context(), p.scenario, p.conn, p.dir)
	return err
}

func (p *player) log(format string, arguments ...any) {
	fmt.Fprintf(&p.transcript, format+"\n", arguments...)
}

func (p *player) sql(statements []string) error {
	for _, statement := range statements {
		p.log("%s;", statement)
	}
	return p.conn.Exec(p.t.Context(), statements...)
}

func (p *player) show(title string, s state) {
	p.log("\n# %s", title)
	for _, line := range slices.Sorted(slices.Values(each(slices.Concat(s.rows, s.others), p.spellStored))) {
		p.log("%s", line)
	}
	for i, rows := range s.children {
		for _, r := range rows {
			p.log("%s: %s", p.table.children[i].table, r.spell(p.table.children[i].columns()))
		}
	}
}

func (p *player) prepare(r *run) error {
	if r.losesList {
		p.log("$ rm -r state")
		if err := os.RemoveAll(filepath.Join(p.dir, "state")); err != nil {
			return err
		}
	}
	binary := false
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		data, err := r.files[name]()
		path := filepath.Join(p.dir, name)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			return err
		}
		if utf8.Valid(data) && !bytes.Contains(data, []byte{0}) {
			p.log("$ cat %s\n%s", name, bytes.TrimSuffix(data, []byte("\n")))
		} else {
			binary = true
		}
	}
	if binary {
		p.log("# the dump, as CSV:\n%s", bytes.TrimSuffix(encodeDelimited(",", p.columns, r.dump), []byte("\n")))
	}
	return p.sql(r.sql)
}

var plainWord = regexp.MustCompile(`^[\w=,./%-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return strings.TrimSuffix(word, "=true")
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (p *player) sync(r *run) (o outcome, err error) {
	arguments := append([]string{"sync", r.source}, r.flags...)
	cmd := command.New(p.t, p.dir, arguments...)
	line := "$ keydiff " + strings.Join(each(arguments, shellWord), " ")
	if r.stdin != "" {
		data, err := os.ReadFile(filepath.Join(p.dir, r.stdin))
		if err != nil {
			return o, err
		}
		cmd.Stdin = bytes.NewReader(data)
		line += " <" + r.stdin
	}
	if r.kill != nil {
		line += fmt.Sprintf(" # %v, %v after %d batches", r.kill.signal, r.kill.delay, r.kill.batches)
	}
	p.log("%s", line)

	var stdout bytes.Buffer
	cmd.Stdout = &stdout
	o.stderr, err = runAndKill(cmd, r.kill)
	if err != nil {
		return o, err
	}
	o.code = cmd.ProcessState.ExitCode()
	p.log("%sexit %d", o.stderr, o.code)
	if err := command.Fault(stdout.String() + o.stderr); err != nil || o.code == exitSignalled || o.code == exitInterrupted {
		return o, err
	}
	if stdout.Len() > 0 {
		if err := json.Unmarshal(stdout.Bytes(), &o.summary); err != nil {
			return o, err
		}
		p.log("%+v", o.summary)
	}
	if r.rejects != "" {
		o.rejects, err = readChanges(filepath.Join(p.dir, r.rejects))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	}
	return o, err
}

// runAndKill runs a command to its end, and returns its standard error.
func runAndKill(cmd *exec.Cmd, k *kill) (string, error) {
	pipe, err := cmd.StderrPipe()
	if err != nil {
		return "", err
	}
	// Every process that keydiff starts inherits this pipe, which ends with the last of
	// them. One that is not yet past its exec still holds keydiff's locks.
	family, held, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer family.Close()
	cmd.ExtraFiles = []*os.File{held}
	if err := errors.Join(cmd.Start(), held.Close()); err != nil {
		return "", err
	}
	signalAfter := func(delay time.Duration, signal os.Signal) *time.Timer {
		return time.AfterFunc(delay, func() { _ = cmd.Process.Signal(signal) }) // it may have ended
	}
	limit := signalAfter(runLimit, os.Kill)
	var stderr strings.Builder
	lines := bufio.NewScanner(pipe)
	for batches := 0; ; {
		if k != nil && batches == k.batches {
			signalAfter(k.delay, k.signal)
			k = nil
		}
		if !lines.Scan() {
			break
		}
		fmt.Fprintln(&stderr, lines.Text())
		if strings.HasPrefix(strings.ToLower(lines.Text()), "batch") {
			batches++
		}
	}
	_ = cmd.Wait() // the caller judges the exit code
	if !limit.Stop() {
		return "", fmt.Errorf("keydiff did not end within %v:\n%s", runLimit, &stderr)
	}
	if err := family.SetReadDeadline(time.Now().Add(runLimit)); err != nil {
		return "", err
	}
	_, err = io.ReadAll(family)
	return stderr.String(), errors.Join(err, lines.Err())
}

// awaitSessions waits for the server to finish a commit that a killed run had sent.
func (p *player) awaitSessions() error {
	for limit := time.Now().Add(runLimit); time.Now().Before(limit); time.Sleep(2 * time.Millisecond) {
		busy, err := p.conn.Query(p.t.Context(), dialects[p.db.Product].busy)
		if len(busy) == 0 {
			return err
		}
	}
	return errors.New("a session of the killed run is still on the server")
}
