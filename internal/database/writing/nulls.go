package writing

import (
	"bytes"

	"github.com/keydiff/keydiff/row"
)

// group is the keys that are NULL in the same parts. Matching each group with
// its own IS NULL and = conditions lets every database use its index.
type group struct {
	null    []bool
	members []int
}

func groupByNulls(keys []row.Row) []group {
	var groups []group
	positions := map[string]int{}
	var pattern []byte
	for i, key := range keys {
		pattern = pattern[:0]
		for len(key) > 0 {
			pattern = append(pattern, key[0]/row.End) // 1 only for a NULL cell
			_, key = key.Cut()
		}
		at, ok := positions[string(pattern)]
		if !ok {
			at, positions[string(pattern)] = len(groups), len(groups)
			null := make([]bool, len(pattern))
			for part := range null {
				null[part] = pattern[part] == 1
			}
			groups = append(groups, group{null: null})
		}
		groups[at].members = append(groups[at].members, i)
	}
	return groups
}

func (g group) pick(rows []row.Row) []row.Row {
	if len(g.members) == len(rows) {
		return rows
	}
	picked := make([]row.Row, len(g.members))
	for i, at := range g.members {
		picked[i] = rows[at]
	}
	return picked
}

func hasNull(key row.Row) bool {
	return key[0] == row.End || bytes.Contains(key, []byte{row.End, row.End})
}
