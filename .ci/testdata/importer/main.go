// Command importer uses the library from a module of its own.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/location"
	"github.com/keydiff/keydiff/target/file"
)

func main() {
	for _, dump := range os.Args[1:] {
		if err := deliver(context.Background(), dump); err != nil {
			log.Fatal(err)
		}
	}
	status, err := location.Builtin().Status(context.Background(), "state")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.Keys, "keys")
}

func deliver(ctx context.Context, dump string) error {
	list, err := engine.Open("state", engine.Options{Key: []string{"order_id"}})
	if err != nil {
		return err
	}
	defer list.Close()
	source, err := ingest.Open(ctx, dump, ingest.Options{Key: []string{"order_id"}})
	if err != nil {
		return err
	}
	defer source.Release()
	target, err := file.New("changes/", file.Options{})
	if err != nil {
		return err
	}
	defer target.Close()
	summary, err := list.Sync(ctx, source, target)
	fmt.Printf("%d added, %d changed, %d deleted\n", summary.Added, summary.Changed, summary.Deleted)
	return err
}
