package location_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/sqlite"
	"github.com/keydiff/keydiff/location"
	sqlitetarget "github.com/keydiff/keydiff/target/sqlite"
)

// A program names its sources, list and target as the command does, and links only
// the drivers that it adds to the table of kinds.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "keydiff")
	exitOn(err)
	defer os.RemoveAll(dir)

	kinds := append(location.Builtin(), location.Database(sqlite.Open, sqlitetarget.New, "sqlite"))
	state, table := dir+"/state", "sqlite:"+dir+"/shop.db#orders"
	options := location.Options{Engine: engine.Options{Key: []string{"order_id"}}}
	for _, dump := range []string{"../examples/monday.csv", "../examples/tuesday.csv"} {
		result, err := kinds.Sync(ctx, dump, state, table, options)
		exitOn(err)
		fmt.Println(result.Added, "added,", result.Changed, "changed,", result.Deleted, "deleted")
	}

	drift, err := kinds.Diff(ctx, state, table, location.Options{})
	exitOn(err)
	defer drift.Close()
	fmt.Println(drift.Summary().Differing(), "drifted")
	// Output:
	// 8 added, 0 changed, 0 deleted
	// 1 added, 2 changed, 1 deleted
	// 0 drifted
}

// This gives what keydiff diff --json prints.
func ExampleKinds_Diff() {
	ctx := context.Background()
	options := location.Options{Engine: engine.Options{Key: []string{"order_id"}, OldRows: true}}
	changes, err := location.Builtin().Diff(ctx, "../examples/monday.csv", "../examples/tuesday.csv", options)
	exitOn(err)
	defer changes.Close()
	result, err := cells.Explain(ctx, changes, cells.Options{})
	exitOn(err)
	text, err := json.Marshal(result.Explanation(20))
	exitOn(err)
	fmt.Printf("%.90s\n", text)
	// Output: {"rows":13,"skipped_rows":0,"filtered_rows":0,"partial":false,"added":1,"changed":2,"delet
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
