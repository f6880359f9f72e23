//go:build unix

package exec

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/row"
)

func sample(column string) *engine.Batch {
	schema := arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: column, Type: arrow.BinaryTypes.String}}, nil)
	return &engine.Batch{Layout: engine.Layout{Schema: schema, Key: []int{0}}, Changes: []engine.Change{
		{Op: engine.Deleted, Key: row.Of("9")},
		{Op: engine.Changed, Key: row.Of("1"), Rows: []engine.Row{row.Of("1", "$(a)"), row.Of("1", "")}},
		{Op: engine.Added, Key: row.Of("2"), Rows: []engine.Row{row.Of("2", "\n")}},
	}}
}

func open(t *testing.T, command string, o Options) (*Target, engine.TargetInfo) {
	t.Helper()
	target, err := New(command, o)
	if err != nil {
		t.Fatal(err)
	}
	info, err := target.Open(t.Context(), sample("name").Layout)
	if err != nil {
		t.Fatal(err)
	}
	return target, info
}

func deliver(ctx context.Context, target *Target) error {
	if _, err := target.Write(ctx, sample("name")); err != nil {
		return err
	}
	return target.Commit(ctx)
}

func TestEachBatchGoesToStandardInputOnce(t *testing.T) {
	var out strings.Builder
	dir := t.TempDir()
	target, _ := open(t, "cat; exit 75", Options{Stderr: &out, TempDir: dir})
	for range 2 {
		if err := deliver(t.Context(), target); !errors.Is(err, engine.ErrTransient) {
			t.Fatalf("got %v, want a request to try again", err)
		}
	}
	want := strings.ReplaceAll(`{"_op":"deleted","_digest":null,"id":9,"name":null}
{"_op":"changed","_digest":"D","id":1,"name":"$(a)"}
{"_op":"changed","_digest":"D","id":1,"name":""}
{"_op":"added","_digest":"D","id":2,"name":"\n"}
`, "D", engine.Digest{}.String())
	if out.String() != want+want {
		t.Errorf("the command read\n%s", &out)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}

func TestOnlyStatusZeroCommitsAndNoSecretShows(t *testing.T) {
	ids := map[string]bool{}
	for command, want := range map[string]string{"true": "", "exit 3": "exit status 3", "kill -9 $$": "signal: killed"} {
		target, info := open(t, "TOKEN=hunter2; "+command, Options{})
		got := ""
		if err := deliver(t.Context(), target); err != nil {
			got = err.Error()
		}
		if (got == "") != (want == "") || !strings.Contains(got, want) || strings.Contains(got+info.ID, "hunter2") || ids[info.ID] {
			t.Errorf("%s: target %q gave %q", command, info.ID, got)
		}
		ids[info.ID] = true
	}
}

func TestIDNeverChanges(t *testing.T) {
	if _, info := open(t, "./load", Options{}); info.ID != "exec:command a1d0ab41be" || info.Contents != engine.Occupied || info.Atomic {
		t.Errorf("got %+v", info)
	}
}

func TestReservedColumnIsRefused(t *testing.T) {
	target, _ := open(t, "true", Options{})
	if _, err := target.Open(t.Context(), sample("_digest").Layout); err == nil {
		t.Error("a column named _digest was taken")
	}
}

// hung prints a line once it has started a process of its own. The pipe that
// both write to ends only when both are dead.
const hung = "sleep 600 & echo started; wait"

func TestNothingOutlivesAnAbandonedBatch(t *testing.T) {
	if os.Getenv("KEYDIFF_TEST_HANG") != "" {
		target, _ := open(t, hung, Options{Stderr: os.Stdout})
		t.Fatal(deliver(t.Context(), target))
	}
	for name, abandon := range map[string]func(w *os.File, started func()) bool{
		"timeout": func(w *os.File, _ func()) bool {
			target, _ := open(t, hung, Options{Stderr: w, Timeout: 200 * time.Millisecond})
			err := deliver(t.Context(), target)
			return err != nil && strings.Contains(err.Error(), "timed out after 200ms")
		},
		"interrupt": func(w *os.File, started func()) bool {
			ctx, cancel := context.WithCancel(t.Context())
			go func() { started(); cancel() }()
			target, _ := open(t, hung, Options{Stderr: w})
			return errors.Is(deliver(ctx, target), context.Canceled)
		},
		"death of the caller": func(w *os.File, started func()) bool {
			caller := exec.Command(os.Args[0], "-test.run", t.Name())
			caller.Env, caller.Stdout = append(os.Environ(), "KEYDIFF_TEST_HANG=1"), w
			if err := caller.Start(); err != nil {
				t.Fatal(err)
			}
			started()
			return caller.Process.Kill() == nil && caller.Wait() != nil
		},
	} {
		r, w, err := os.Pipe()
		err = errors.Join(err, r.SetReadDeadline(time.Now().Add(time.Minute)))
		if err != nil {
			t.Fatal(err)
		}
		if !abandon(w, func() { _, _ = bufio.NewReader(r).ReadString('\n') }) {
			t.Errorf("%s: the batch ended in another way", name)
		}
		w.Close()
		if _, err := io.ReadAll(r); err != nil {
			t.Errorf("%s: a process lives on: %v", name, err)
		}
		r.Close()
	}
}
