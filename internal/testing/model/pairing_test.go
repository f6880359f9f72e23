package model

import "slices"

// bond says whether an old row and a new one of the same key are one row.
type bond int

const (
	never bond = iota
	may
	must
)

// pairing gives, for each new row, the place of its old row, or -1.
type pairing []int

// pairings returns every way in which docs/databases.md allows a key's old rows to
// pair with its new ones. There are several where rows are alike.
func (c *check) pairings(old, now []record) []pairing {
	stages := []func(a, b record) bond{c.equalRows, c.shareUniqueValue, c.equalButForSpelling, c.equalByRules, func(_, _ record) bond {
		if len(old) == 1 && len(now) == 1 {
			return must
		}
		return never
	}}
	all := []pairing{slices.Repeat(pairing{-1}, len(now))}
	for _, stage := range stages {
		bonds := each(now, func(b record) []bond { return each(old, func(a record) bond { return stage(a, b) }) })
		var next []pairing
		for _, p := range all {
			next = append(next, p.extend(bonds, 0)...)
		}
		slices.SortFunc(next, slices.Compare)
		all = slices.CompactFunc(next, slices.Equal)
	}
	return all
}

// extend pairs the new rows from the nth on in every way that leaves no two free
// rows that must pair.
func (p pairing) extend(bonds [][]bond, n int) []pairing {
	if n == len(p) {
		for n, row := range bonds {
			for o, b := range row {
				if b == must && p[n] < 0 && !slices.Contains(p, o) {
					return nil
				}
			}
		}
		return []pairing{p}
	}
	all := p.extend(bonds, n+1)
	for o, b := range bonds[n] {
		if b != never && p[n] < 0 && !slices.Contains(p, o) {
			longer := slices.Clone(p)
			longer[n] = o
			all = append(all, longer.extend(bonds, n+1)...)
		}
	}
	return all
}

// rewritesEqualRows reports whether rows that the model sees as equal differ in a
// digest, or in what a trigger made of them.
func (c *check) rewritesEqualRows() bool { return c.hashColumn || c.hasUnverified() }

func (s *scenario) hasUnverified() bool {
	return slices.ContainsFunc(s.columns, func(c *column) bool { return c.unverified })
}

func (c *check) equalRows(a, b record) bond {
	switch {
	case a.spell(c.columns) != b.spell(c.columns):
		return never
	case c.rewritesEqualRows():
		return may
	}
	return must
}

// shareUniqueValue leaves it open whether an index sees through a respelt key.
func (c *check) shareUniqueValue(a, b record) bond {
	best := never
	for _, unique := range c.table.uniques {
		if unique[0] == c.table.own {
			continue
		}
		rest := filter(unique, func(col *column) bool { return !slices.Contains(c.key, col) })
		switch {
		case !a.hasNull(unique) && a.spell(unique) == b.spell(unique):
			return must
		case !a.hasNull(rest) && c.indexed(a, rest) == c.indexed(b, rest):
			best = may
		}
	}
	return best
}

func (c *check) equalButForSpelling(a, b record) bond {
	rest := filter(c.columns, func(col *column) bool { return !slices.Contains(c.key, col) && !col.ignored && !col.unverified })
	if a.spell(rest) == b.spell(rest) {
		return must
	}
	return never
}

// equalByRules leaves it open which of several rows that the list calls equal pair.
func (c *check) equalByRules(a, b record) bond {
	for _, col := range c.columns {
		if !slices.Contains(c.key, col) && !col.ignored && !col.unverified && c.rules.compared(col, a[col.name]) != c.rules.compared(col, b[col.name]) {
			return never
		}
	}
	return may
}
