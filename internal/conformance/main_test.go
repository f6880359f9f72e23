package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/internal/dbtest"
)

// keydiff is the path of the command, which TestMain builds.
var keydiff string

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == storeCommand {
		if err := loadBatch(os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	dir, err := os.MkdirTemp("", "keydiff-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	keydiff = filepath.Join(dir, "keydiff.exe")
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", keydiff, "../../cmd/keydiff").CombinedOutput(); err != nil {
		panic(string(output))
	}
	m.Run()
}

func TestSQLite(t *testing.T) {
	conform(t, dbtest.SQLite, untypedColumns, sqliteIndexes, sqliteSinceSpellings)
}

func TestPostgres(t *testing.T) {
	conform(t, dbtest.Postgres, lostCommitReply, serverRestart, postgresTypes, postgresReplicas)
}

func TestMariaDB(t *testing.T) {
	conform(t, dbtest.MariaDB, lostCommitReply, serverRestart, mariadbTypes)
}

func TestExec(t *testing.T) {
	t.Parallel()
	for _, check := range []func(*job, store){followsDumps, resumes, survivesKills} {
		t.Run(nameOf(check), func(t *testing.T) {
			j := &job{T: t, dir: t.TempDir()}
			check(j, commandStore(j))
		})
	}
}

// conform runs the checks that every database must pass, and then its own.
func conform(t *testing.T, start dbtest.Starter, own ...func(*job)) {
	t.Parallel()
	server := dbtest.Start(t, start)
	run := func(name string, check func(*job)) {
		t.Run(name, func(t *testing.T) {
			db, err := server.NewDatabase(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			check(&job{T: t, dir: t.TempDir(), db: db})
		})
	}
	for _, check := range []func(*job, store){followsDumps, resumes, survivesKills} {
		for _, shape := range []string{"created", "unique", "unindexed"} {
			run(nameOf(check)+"/"+shape, func(j *job) { check(j, tableStore(j, shape)) })
		}
	}
	for _, check := range append([]func(*job){
		updatesInPlace, dependentRows, wideRows, nullKeyParts, adoptsRows, repairsDrift, hashColumn, renames, scopes, collapses, respelledKeys,
		textSurvives, typesSurvive, rules, rejectsRows, refusesRounding, collationMerges, typeMerges, oddNames, hidesPasswords,
		showsDrift, filteredDrift, lossyColumns, tombstoneColumn, queries, sinceTime, sinceNumber,
	}, own...) {
		run(nameOf(check), check)
	}
}

func nameOf(check any) string {
	name := runtime.FuncForPC(reflect.ValueOf(check).Pointer()).Name()
	return name[strings.LastIndexByte(name, '.')+1:]
}
