package suggest

import (
	"context"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
)

// headRows and headCells bound what readHead reads.
const headRows, headCells = 50_000, 2_000_000

// headColumn is a column of the first rows of a source.
type headColumn struct {
	name  string
	nulls int
	cells []uint64 // hashes
}

func readHead(ctx context.Context, src engine.Source) ([]*headColumn, error) {
	var head []*headColumn
	for _, name := range names.Of(src.Schema()) {
		head = append(head, &headColumn{name: name})
	}
	source, err := columnar.Feed(src)
	if err != nil || len(head) == 0 {
		return nil, err
	}
	enough := errors.New("enough rows")
	room := min(headRows, headCells/len(head))
	var cells [][]byte
	take := func(b *feed.Block) error {
		for i := 0; i < b.Len() && room > 0; i++ {
			if len(b.Row(i)) == len(head) {
				continue // all NULL, which the engine skips too
			}
			room--
			cells = b.Row(i).Cells(cells[:0])
			for c, cell := range cells {
				head[c].cells = append(head[c].cells, xxh3.Hash(cell))
				if len(cell) == 0 {
					head[c].nulls++
				}
			}
		}
		if room == 0 {
			return enough
		}
		return nil
	}
	if err := feed.Walk(ctx, source, take); err != nil && !errors.Is(err, enough) {
		return nil, err
	}
	return head, nil
}
