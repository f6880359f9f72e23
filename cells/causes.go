package cells

import (
	"cmp"
	"slices"

	"github.com/keydiff/keydiff/internal/flagtext"
)

// many reports whether enough of a total share a reason for it to be told.
func many(keys, total int64) bool { return keys > 0 && (keys >= 10 || keys*10 >= total) }

// spellingCauses returns the spellings that many of a total of keys show.
func (t *tally) spellingCauses(total int64) (causes []Cause) {
	for s, n := range t.spelt {
		// NULL against empty is easy to overlook, so even one such key is told.
		if known := t.speller.known[s]; known.typ == "" && (many(n.keys, total) || s == emptyOrNull && n.keys > 0) {
			causes = append(causes, n.cause(known.reason, t.showing(s), known.flags))
		}
	}
	for i, column := range t.byColumn {
		if s := t.bestType(column); s != none && many(column.spelt[s].keys, total) {
			name, known := t.columns[i].Name, t.speller.known[s]
			causes = append(causes, column.spelt[s].cause(known.reason, []string{name}, []string{"--type", name + "=" + known.typ}))
		}
	}
	return causes
}

// columnCauses returns the columns that changed in nine of ten of the keys that
// both sides have, and not just in their spelling.
func (t *tally) columnCauses(common int64) (causes []Cause) {
	for i, column := range t.byColumn {
		unexplained := column.keys
		for s, n := range column.spelt {
			if column.unfit&(1<<s) == 0 {
				unexplained = min(unexplained, column.keys-n.keys)
			}
		}
		if name := t.columns[i].Name; unexplained > 1 && unexplained*10 >= common*9 {
			causes = append(causes, column.cause(Everywhere, []string{name}, []string{"--ignore", flagtext.List(name)}))
		}
	}
	// Ignoring most of the columns would settle anything.
	if len(causes)*2 > len(t.values) {
		return nil
	}
	return causes
}

func (n count) cause(reason Reason, columns, flags []string) Cause {
	return Cause{Reason: reason, Columns: columns, Keys: n.keys, Settled: n.settled, Flags: flags, Example: n.example}
}

// showing returns the columns that show a spelling, the most affected first.
func (t *tally) showing(s int) (columns []string) {
	var found []int
	for i, column := range t.byColumn {
		if column.spelt != nil && column.spelt[s].keys > 0 {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int {
		return cmp.Compare(t.byColumn[b].spelt[s].keys, t.byColumn[a].spelt[s].keys)
	})
	for _, i := range found {
		columns = append(columns, t.columns[i].Name)
	}
	return columns
}

// bestType returns the type that explains most of a column's changes, or none.
func (t *tally) bestType(column columnTally) int {
	best := none
	if column.spelt == nil {
		return best
	}
	numeric := false
	for s := range (t.speller.types &^ column.unfit).each {
		if t.speller.known[s].reason == NumberForm {
			// A float would also hide real changes, in the last of many digits.
			if numeric {
				continue
			}
			numeric = true
		}
		if best == none || column.spelt[s].keys > column.spelt[best].keys {
			best = s
		}
	}
	return best
}
