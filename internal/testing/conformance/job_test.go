package conformance

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/testing/command"
	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// job is one check's folder and database.
type job struct {
	*testing.T
	dir string
	db  dbtest.Database
}

type outcome struct {
	engine.Summary
	t      *testing.T
	stderr string
}

func (j *job) command(arguments ...string) *exec.Cmd {
	return command.New(j.T, j.dir, arguments...)
}

// run runs keydiff, which must exit with the code and show no panic, race or password.
func (j *job) run(code int, arguments ...string) outcome {
	j.Helper()
	var stdout, stderr bytes.Buffer
	cmd := j.command(append(arguments, "--json")...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		j.Fatalf("keydiff %q: %v, want exit status %d\n%s%s", arguments, err, code, &stdout, &stderr)
	}
	j.must(command.Fault(stdout.String() + stderr.String()))
	o := outcome{t: j.T, stderr: stderr.String()}
	if stdout.Len() > 0 {
		j.must(json.Unmarshal(stdout.Bytes(), &o.Summary))
	}
	return o
}

// sync delivers a CSV dump to table t.
func (j *job) sync(code int, dump string, flags ...string) outcome {
	j.Helper()
	return j.run(code, append([]string{"sync", j.write("dump.csv", dump), "--state", "state", "--to", j.table("t")}, flags...)...)
}

// settled checks that neither another run nor a rebuild finds a change.
func (j *job) settled(dump string, flags ...string) {
	j.Helper()
	j.sync(0, dump, flags...).counts(0, 0, 0)
	j.sync(0, dump, append(flags, "--rebuild")...).counts(0, 0, 0)
}

func (o outcome) counts(added, changed, deleted int64) outcome {
	o.t.Helper()
	if o.Added != added || o.Changed != changed || o.Deleted != deleted {
		o.t.Fatalf("%d added, %d changed and %d deleted, want %d, %d and %d\n%s", o.Added, o.Changed, o.Deleted, added, changed, deleted, o.stderr)
	}
	return o
}

func (o outcome) says(texts ...string) {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(o.stderr, text) {
			o.t.Fatalf("want %q in:\n%s", text, o.stderr)
		}
	}
}

func (j *job) must(err error) {
	j.Helper()
	if err != nil {
		j.Fatal(err)
	}
}

func (j *job) write(name, text string) string {
	j.Helper()
	j.must(os.WriteFile(filepath.Join(j.dir, name), []byte(text), 0o600))
	return name
}

func (j *job) table(name string) string { return j.db.URL + "#" + name }

// pick returns the text for this job's database.
func (j *job) pick(postgres, mysql, sqlite string) string {
	return map[string]string{"postgres": postgres, "mysql": mysql, "sqlite": sqlite}[j.db.Scheme]
}

func (j *job) sql(statements ...string) {
	j.Helper()
	j.must(j.db.Exec(j.Context(), statements...))
}

func (j *job) rows(query string) []string {
	j.Helper()
	rows, err := j.db.Rows(j.Context(), query)
	j.must(err)
	return rows
}

// expect checks a query's rows, in any order.
func (j *job) expect(query string, want ...string) {
	j.Helper()
	j.same(j.rows(query), want)
}

func (j *job) same(got, want []string) {
	j.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)), cmpopts.EquateEmpty()); diff != "" {
		j.Fatalf("rows (-want +got):\n%s", diff)
	}
}
