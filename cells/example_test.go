package cells_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
)

func Example() {
	ctx := context.Background()
	var sides [2]engine.Source
	for i, dump := range []string{"id,city,price\n1,Oslo,12.5\n2,Bern,3\n", "id,city,price\n1,Oslo,12.50\n2,Bonn,3\n"} {
		src, err := ingest.Open(ctx, "-", ingest.Options{Stdin: strings.NewReader(dump)})
		if err != nil {
			log.Fatal(err)
		}
		defer src.Release()
		sides[i] = src
	}
	changes, err := engine.Diff(ctx, sides[0], sides[1], engine.Options{Key: []string{"id"}, OldRows: true})
	if err != nil {
		log.Fatal(err)
	}
	defer changes.Close()

	result, err := cells.Explain(ctx, changes, cells.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, cause := range result.Causes {
		fmt.Println(cause, cause.Flags)
	}
	for key, err := range cells.Keys(ctx, changes) {
		if err != nil {
			log.Fatal(err)
		}
		for _, row := range key.Rows {
			for _, i := range row.Changed {
				fmt.Println(*key.Cells[0], result.Columns[i].Name, *row.Old[i], *row.New[i])
			}
		}
	}
	// Output:
	// 1 key differs by the spelling of a number in price. [--type price=decimal]
	// 1 price 12.5 12.50
	// 2 city Bern Bonn
}
