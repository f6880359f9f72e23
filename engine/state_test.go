package engine_test

import (
	"errors"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/testing/disktest"
)

// state is a state folder, which each call opens as a new process would.
type state struct{ *disktest.Folder }

func newState() state { return state{&disktest.Folder{}} }

func (s state) open(t tester, o engine.Options) *engine.List {
	t.Helper()
	list, err := engine.OpenFolder(s.Folder, o)
	must(t, err)
	return list
}

func (s state) snapshot(t tester, dump table, o engine.Options) state {
	t.Helper()
	_, err := s.open(t, byID(o)).Snapshot(t.Context(), dump.source())
	must(t, err)
	return s
}

func (s state) sync(t tester, dump table, to engine.Target, o engine.Options) (engine.Summary, error) {
	t.Helper()
	list, err := engine.OpenFolder(s.Folder, byID(o))
	if err != nil {
		return engine.Summary{}, err
	}
	return list.Sync(t.Context(), dump.source(), to)
}

func (s state) mustSync(t tester, dump table, to engine.Target, o engine.Options) counts {
	t.Helper()
	summary, err := s.sync(t, dump, to, o)
	must(t, err)
	return countsOf(summary)
}

func (s state) status(t tester) engine.Status {
	t.Helper()
	status, err := s.open(t, engine.Options{}).Status(t.Context())
	must(t, err)
	return status
}

func (s state) files(t tester) map[string]string {
	t.Helper()
	names, err := s.Names()
	must(t, err)
	files := map[string]string{}
	for _, name := range names {
		content, err := disk.ReadFile(s, name)
		must(t, err)
		files[name] = string(content)
	}
	return files
}

// refuses checks that a sync is stopped by a guard that says mention, and that it
// changes nothing.
func (s state) refuses(t tester, dump table, to engine.Target, o engine.Options, mention string) {
	t.Helper()
	before := s.files(t)
	summary, err := s.sync(t, dump, to, o)
	if _, guard := errors.AsType[*engine.GuardError](err); !guard || !strings.Contains(err.Error(), mention) {
		t.Fatalf("got %v, want a refusal that mentions %q", err, mention)
	}
	equal(t, "delivered", summary.Delivered, 0)
	equal(t, "the state folder", s.files(t), before)
}
