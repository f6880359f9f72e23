package row_test

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/row"
)

// A target gets its schema from engine.Layout, and its rows from engine.Batch.
func Example() {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "name", Type: arrow.BinaryTypes.String},
		{Name: "left", Type: arrow.FixedWidthTypes.Date32, Nullable: true},
	}, nil)
	r := row.AppendNull(row.Of("7", "Ada"))

	for i, cell := range r.Cells(nil) {
		kind, _ := row.KindOf(schema.Field(i))
		fmt.Printf("%s %q NULL=%t\n", kind, cell, cell == nil)
	}
	fmt.Printf("%s\n", row.NewJSONEncoder(schema).AppendObject(nil, r))
	// Output:
	// int "7" NULL=false
	// text "Ada" NULL=false
	// date "" NULL=true
	// {"id":7,"name":"Ada","left":null}
}
