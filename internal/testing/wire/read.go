package wire

import (
	"context"
	"fmt"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/feed"
)

// Read takes the results of opening a source. It returns a line for each cell, with its
// column's name and Arrow type, or else the error.
func Read(src engine.Source, err error) string {
	if err != nil {
		return err.Error()
	}
	defer src.Release()
	var lines []string
	err = feed.Walk(context.Background(), src.(feed.Source), func(b *feed.Block) error {
		for i := range b.Len() {
			for at, cell := range b.Row(i).Cells(nil) {
				f := src.Schema().Field(at)
				lines = append(lines, fmt.Sprintf("%s %s %s", f.Name, f.Type, cell))
			}
		}
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(lines, "\n")
}
