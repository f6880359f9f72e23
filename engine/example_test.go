package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/target/file"
)

// The main job: each night's dump is compared with the stored hash list, and
// the keys that differ are written to a folder of changes files.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "keydiff")
	exitOn(err)
	defer os.RemoveAll(dir)

	key := []string{"order_id"}
	list, err := engine.Open(dir+"/state", engine.Options{Key: key})
	exitOn(err)
	defer list.Close()

	for _, dump := range []string{"../examples/monday.csv", "../examples/tuesday.csv"} {
		source, err := ingest.Open(ctx, dump, ingest.Options{Key: key})
		exitOn(err)
		defer source.Release()
		target, err := file.New(dir+"/changes/", file.Options{})
		exitOn(err)
		defer target.Close()

		summary, err := list.Sync(ctx, source, target)
		exitOn(err)
		fmt.Println(summary.Added, "added,", summary.Changed, "changed,", summary.Deleted, "deleted")
	}
	// Output:
	// 8 added, 0 changed, 0 deleted
	// 1 added, 2 changed, 1 deleted
}

// A batch job passes its own Arrow batches and gets the changes as Arrow batches.
func ExampleList_Compare() {
	ctx := context.Background()
	list, err := engine.Open("", engine.Options{Key: []string{"sku"}}) // a list in memory
	exitOn(err)
	defer list.Close()
	_, err = list.Snapshot(ctx, stockTable(`[{"sku": "lamp", "stock": 3}, {"sku": "desk", "stock": 1}]`))
	exitOn(err)

	changes, err := list.Compare(ctx, stockTable(`[{"sku": "lamp", "stock": 2}, {"sku": "pen", "stock": 40}]`))
	exitOn(err)
	defer changes.Close()
	for batch, err := range changes.Batches(ctx) {
		exitOn(err)
		record, err := batch.Record()
		exitOn(err)
		for i := range int(record.NumRows()) {
			fmt.Println(record.Column(0).ValueStr(i), record.Column(1).ValueStr(i), record.Column(2).ValueStr(i))
		}
		record.Release()
	}
	exitOn(changes.Commit(ctx)) // only now does the list advance
	// Output:
	// deleted desk (null)
	// changed lamp 2
	// added pen 40
}

// Diff needs no list. Rules say which cells are equal.
func ExampleDiff() {
	changes, err := engine.Diff(context.Background(),
		stockTable(`[{"sku": "lamp", "stock": 3}, {"sku": "desk", "stock": 1}]`),
		stockTable(`[{"sku": "DESK", "stock": 1}, {"sku": "LAMP", "stock": 4}]`),
		engine.Options{Key: []string{"sku"}, Rules: engine.Rules{IgnoreCase: true}})
	exitOn(err)
	defer changes.Close()
	fmt.Println(changes.Summary().Changed, "changed,", changes.Summary().Unchanged, "unchanged")
	// Output: 1 changed, 1 unchanged
}

// printer is a target that prints each key and its number of rows.
type printer struct{}

func (printer) Open(context.Context, engine.Layout) (engine.TargetInfo, error) {
	return engine.TargetInfo{ID: "printer"}, nil
}

func (printer) Write(_ context.Context, batch *engine.Batch) ([]engine.Rejection, error) {
	for _, change := range batch.Changes {
		fmt.Printf("%s %s, rows: %d\n", change.Op, change.Key.Cells(nil)[0], len(change.Rows))
	}
	return nil, nil
}

func (printer) Commit(context.Context) error {
	fmt.Println("commit")
	return nil
}

// A target of your own gets whole keys, a batch at a time.
func ExampleTarget() {
	list, err := engine.Open("", engine.Options{Key: []string{"sku"}, BatchSize: 2})
	exitOn(err)
	defer list.Close()
	source := stockTable(`[{"sku": "pen", "stock": 40}, {"sku": "lamp", "stock": 3}, {"sku": "desk", "stock": 1}, {"sku": "lamp", "stock": 5}]`)
	_, err = list.Sync(context.Background(), source, printer{})
	exitOn(err)
	// Output:
	// added desk, rows: 1
	// added lamp, rows: 2
	// commit
	// added pen, rows: 1
	// commit
}

// An empty dump is more often a failed export than an empty table.
func ExampleGuardError() {
	ctx := context.Background()
	list, err := engine.Open("", engine.Options{Key: []string{"sku"}})
	exitOn(err)
	defer list.Close()
	_, err = list.Snapshot(ctx, stockTable(`[{"sku": "lamp", "stock": 3}]`))
	exitOn(err)

	_, err = list.Sync(ctx, stockTable(`[]`), printer{})
	if _, refused := errors.AsType[*engine.GuardError](err); refused {
		fmt.Println("refused")
	}
	// Output: refused
}

// stockTable stands for the Arrow batches that a program already has.
func stockTable(rows string) engine.Source {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "sku", Type: arrow.BinaryTypes.String},
		{Name: "stock", Type: arrow.PrimitiveTypes.Int64},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	exitOn(err)
	return engine.FromBatches(schema, batch)
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
