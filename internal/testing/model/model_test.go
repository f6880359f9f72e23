package model

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/internal/testing/command"
	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first scenario")
	scenarios = flag.Int("scenarios", 0, "how many scenarios to share among the servers (default: 40 for each)")
)

func TestMain(m *testing.M) { command.Main(m) }

func TestModel(t *testing.T) {
	t.Parallel()
	flavours, err := dbtest.Flavours()
	if err != nil {
		t.Fatal(err)
	}
	count := *scenarios
	if count == 0 {
		count = 40 * len(flavours)
	}
	for i, flavour := range flavours[:min(count, len(flavours))] {
		t.Run(flavour.Name, func(t *testing.T) {
			t.Parallel()
			server := dbtest.Start(t, flavour.Start)
			idle := make(chan dbtest.Database, count)
			for n := i; n < count; n += len(flavours) {
				seed := *firstSeed + uint64(n)
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					t.Parallel()
					replay := fmt.Sprintf("KEYDIFF_SERVERS=%s go test ./internal/testing/model -run TestModel -seed %d -scenarios 1", flavour, seed)
					playSeed(t, seed, borrow(t, server, idle), replay)
				})
			}
		})
	}
}

// borrow lends a test a database. Making one costs more than a scenario does.
func borrow(t *testing.T, server *dbtest.Server, idle chan dbtest.Database) (db dbtest.Database) {
	select {
	case db = <-idle:
	default:
		var err error
		db, err = server.NewDatabase(t.Context())
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(func() { idle <- db })
	return db
}

func playSeed(t *testing.T, seed uint64, db dbtest.Database, replay string) {
	conn, err := db.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	p := &player{scenario: draw(seed, db), t: t, conn: conn, dir: t.ArtifactDir()}
	err = p.play()
	transcript := strings.ReplaceAll(p.transcript.String(), db.URL, "URL")
	if err != nil {
		t.Fatalf("%v\nreplay: %s\n\n%s", err, replay, transcript)
	}
	if *scenarios == 1 {
		t.Log(transcript)
	}
}
