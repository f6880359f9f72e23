// Package suggest finds the columns that are likely to be a source's key.
package suggest

import (
	"context"
	"regexp"
	"slices"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/flagtext"
)

const (
	mostSuggestions = 3
	// combinable is how many columns are tried in twos and threes.
	combinable = 8
)

// Key is a likely key.
type Key struct {
	Columns []string
	// Distinct counts the keys in the first Rows rows. If they are fewer than the
	// rows, the suggestion rests on the column's name.
	Distinct, Rows int
}

// Flag returns the key as it would be typed in a POSIX shell.
func (k Key) Flag() string { return flagtext.Shell("-k", flagtext.List(k.Columns...)) }

// Keys reads the first rows of src, and returns up to three likely keys,
// the likeliest first. It uses up a source that reads only once.
func Keys(ctx context.Context, src engine.Source) ([]Key, error) {
	head, err := readHead(ctx, src)
	if err != nil || len(head) == 0 || len(head[0].cells) == 0 {
		return nil, err
	}
	rows := len(head[0].cells)
	named := regexp.MustCompile(`(?i:(^|[^a-z])(id|key|pk|uuid|guid|unid|code|sku|no|nr|num|number|symbol)($|[^a-z]))|[a-z](Id|ID|Key|Code)$`)
	var repeating []*headColumn
	var ranked [ranks][]Key
	suggest := func(rank, distinct int, columns ...*headColumn) {
		s := Key{Distinct: distinct, Rows: rows}
		for _, c := range columns {
			s.Columns = append(s.Columns, c.name)
		}
		ranked[rank] = append(ranked[rank], s)
	}
	for i, c := range head {
		keys, likeKey := distinct(c), c.nulls == 0 && named.MatchString(c.name)
		switch {
		case keys == rows && likeKey:
			suggest(evident, keys, c)
		case keys == rows && c.nulls == 0 && i == 0:
			suggest(leading, keys, c)
		case keys == rows && c.nulls == 0:
			suggest(uniqueOnly, keys, c)
		case keys > 1 && likeKey && ranked[namedOnly] == nil:
			suggest(namedOnly, keys, c)
		}
		if keys > 1 && keys < rows && c.nulls*2 < rows && len(repeating) < combinable {
			repeating = append(repeating, c)
		}
	}
	if ranked[evident] == nil && ranked[leading] == nil {
		if columns := firstUnique(repeating, rows); columns != nil {
			suggest(composite, rows, columns...)
		}
	}
	found := slices.Concat(ranked[:]...)
	return found[:min(len(found), mostSuggestions)], nil
}

// The ranks of suggestions. A key may own many rows, while a price may happen
// to be unique, so a name counts for more than uniqueness.
const (
	evident = iota
	leading
	namedOnly
	composite
	uniqueOnly
	ranks
)

func distinct(columns ...*headColumn) int {
	seen := make(map[uint64]struct{}, len(columns[0].cells))
	for i := range columns[0].cells {
		var h uint64
		for _, c := range columns {
			h = h*31 + c.cells[i]
		}
		seen[h] = struct{}{}
	}
	return len(seen)
}

// firstUnique returns the leftmost two or three columns that are unique together.
func firstUnique(columns []*headColumn, rows int) []*headColumn {
	for c := range columns {
		for a := range c {
			if distinct(columns[a], columns[c]) == rows {
				return []*headColumn{columns[a], columns[c]}
			}
		}
		for b := range c {
			for a := range b {
				if distinct(columns[a], columns[b], columns[c]) == rows {
					return []*headColumn{columns[a], columns[b], columns[c]}
				}
			}
		}
	}
	return nil
}
