package report

import (
	"fmt"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/engine"
)

// total is a count of keys, and its share of those on either side.
type total struct {
	Name  string
	Keys  int64
	Share string
}

func totals(s engine.Summary) []total {
	all := []total{{Name: "changed", Keys: s.Changed}, {Name: "added", Keys: s.Added}, {Name: "deleted", Keys: s.Deleted}, {Name: "unchanged", Keys: s.Unchanged}}
	for i := range all {
		all[i].Share = percent(all[i].Keys, s.Differing()+s.Unchanged)
	}
	return all
}

// bar is a line of the chart of changes by column.
type bar struct {
	cells.Column
	Position int
	// Length is in hundredths of the longest bar, and Share is of changed keys.
	Length int64
	Share  string
}

func bars(r *cells.Result) (all []bar) {
	columns := r.MostChanged()
	for _, i := range columns {
		c := r.Columns[i]
		all = append(all, bar{c, i, max(1, c.Changed*100/r.Columns[columns[0]].Changed), percent(c.Changed, r.Summary.Changed)})
	}
	return all
}

// percent never rounds a part to none or all.
func percent(part, whole int64) string {
	switch share := 100 * float64(part) / float64(whole); {
	case part == 0:
		return "0%"
	case part == whole:
		return "100%"
	case share < 0.1:
		return "<0.1%"
	case share > 99.9:
		return ">99.9%"
	default:
		return fmt.Sprintf("%.1f%%", share)
	}
}
