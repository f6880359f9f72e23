package conformance

import (
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/internal/testing/command"
	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == storeCommand {
		if err := loadBatch(os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	command.Main(m)
}

// ownChecks are those that only one kind of database runs, by its URL's scheme.
var ownChecks = map[string][]func(*job){
	"sqlite": {untypedColumns, sqliteIndexes, sqliteSinceSpellings, storageClasses, sqliteModules, conflictClauses},
	"postgres": {lostCommitReply, serverRestart, postgresTypes, postgresReplicas, postgresSpellings, postgresMoney,
		identityColumns, sequences, publications, partitions, rowSecurity, reloadedSource, deferredConstraints, exclusions, columnGrants, abandonsWait},
	"mysql": {lostCommitReply, serverRestart, mysqlTypes, mysqlSpellings, requiredPrimaryKey, invisibleColumns, binaryUUIDs, unshownChildren, selfUpdatingColumns, abandonsWait},
}

func TestDatabases(t *testing.T) {
	t.Parallel()
	flavours, err := dbtest.Flavours()
	if err != nil {
		t.Fatal(err)
	}
	for _, flavour := range flavours {
		t.Run(flavour.Name, func(t *testing.T) { conform(t, flavour.Start) })
	}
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
func conform(t *testing.T, start dbtest.Starter) {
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
		showsDrift, filteredDrift, lossyColumns, tombstoneColumn, queries, sinceTime, sinceNumber, sinceEpoch,
		followsTable, missingMembers, mixedKinds, declaredTypes,
		keepsOtherRows, twinRows, respellsInPlace, changedNullRules, rewritingTriggers, swallowedWrites, namesOnlyTheFaultyCell, listsRejects, updatableViews,
		cascades, cascadesBack, selfReferences, referenceCycles, deletesOwnParent, tradesWithParent, deletesCycleInScope, putsBackNoParent, swaps, looseUniqueIndexes,
		updatesOwnParent, oneWriter, waitsForLocks,
		indirectCascades, renamingViews, shifts, pairsUnderRules,
	}, ownChecks[server.Scheme]...) {
		run(nameOf(check), check)
	}
}

func nameOf(check any) string {
	name := runtime.FuncForPC(reflect.ValueOf(check).Pointer()).Name()
	return name[strings.LastIndexByte(name, '.')+1:]
}
