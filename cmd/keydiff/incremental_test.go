package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// TestIncrementalOnServers runs each script on each kind of database. $A and $B
// are empty databases, $TIME is a timestamp type, and "sql URL STATEMENT..."
// runs statements.
func TestIncrementalOnServers(t *testing.T) {
	for name, start := range map[string]dbtest.Starter{"postgres": dbtest.Postgres, "mariadb": dbtest.MariaDB, "sqlite": dbtest.SQLite} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := dbtest.Start(t, start)
			testscript.Run(t, testscript.Params{
				Dir: filepath.Join("testdata", "servers"),
				Setup: func(env *testscript.Env) error {
					env.Setenv("GORACE", "atexit_sleep_ms=0")
					env.Setenv("TIME", map[string]string{"postgres": "timestamptz", "mariadb": "DATETIME(6)", "sqlite": "TEXT"}[name])
					for _, variable := range []string{"A", "B"} {
						db, err := server.NewDatabase(t.Context())
						if err != nil {
							return err
						}
						env.Setenv(variable, db.URL)
						env.Values[db.URL] = db
					}
					return nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"exits": exits,
					"sql": func(ts *testscript.TestScript, _ bool, args []string) {
						ts.Check(ts.Value(args[0]).(dbtest.Database).Exec(t.Context(), args[1:]...))
					},
				},
			})
		})
	}
}

// A transaction that commits after a run, with an earlier time, leaves the
// greatest value as it was. Only the log shows that a standby lacks it.
func TestALateCommitAndAStandbyThatLacksIt(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, dir, server := t.Context(), t.TempDir(), dbtest.Start(t, dbtest.Postgres)
	primary, err := server.NewDatabase(ctx)
	must(err)
	must(primary.Exec(ctx, "CREATE TABLE p (id int, v text, at timestamptz DEFAULT now())", "INSERT INTO p VALUES (1, 'old')"))
	standby := dbtest.Start(t, server.Standby).Database(primary.Name)
	sync := func(db dbtest.Database) string {
		cmd := exec.CommandContext(ctx, "keydiff", "sync", db.URL+"#p", "-k", "id", "--since-column", "at", "--state", "state", "--to", "out/")
		cmd.Dir = dir
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	expect := func(output, want string) {
		t.Helper()
		if !strings.Contains(output, want) {
			t.Fatalf("got %s, want %q", output, want)
		}
	}

	slow, err := primary.Connect(ctx)
	must(err)
	defer slow.Close()
	must(slow.Exec(ctx, "BEGIN; UPDATE p SET v = 'new', at = now()"))
	must(primary.Exec(ctx, "INSERT INTO p VALUES (2, 'quick')"))
	expect(sync(primary), "2 added")
	must(standby.Exec(ctx, "SELECT pg_wal_replay_pause()"))
	must(slow.Exec(ctx, "COMMIT"))
	expect(sync(primary), "1 changed")
	expect(sync(standby), "is behind")

	must(standby.Exec(ctx, "SELECT pg_wal_replay_resume()"))
	output := sync(standby)
	for limit := time.Now().Add(time.Minute); strings.Contains(output, "is behind") && time.Now().Before(limit); output = sync(standby) {
		time.Sleep(50 * time.Millisecond)
	}
	expect(output, "0 added, 0 changed, 0 deleted, 2 unchanged")
}
