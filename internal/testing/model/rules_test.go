package model

import (
	"strconv"
	"strings"
)

const (
	// nullText is the argument of --null.
	nullText = "NA"
	// The scope column, the scenario's own value, and another feed's.
	scopeName, ownScope, otherScope = "region", "north", "south"
	// Quantities are below quantityLimit. Filters and tombstones use the last two.
	quantityLimit = 8
)

// rules are the flags that decide which rows count, and which cells are equal.
type rules struct {
	trim, ignoreCase, nullText, emptyIsNull bool
	where, tombstones                       bool
}

// compared returns a cell as the rules see it.
func (r rules) compared(c *column, cell string) string {
	if r.trim {
		cell = strings.TrimSpace(cell)
	}
	if r.nullText && cell == nullText || r.emptyIsNull && cell == "" {
		return null
	}
	if r.ignoreCase && c.kind == textKind {
		return strings.ToLower(cell)
	}
	if c.declared {
		return c.kind.canonical(cell)
	}
	return c.byValue(cell)
}

// keeps reports whether a row is neither filtered out nor a tombstone.
func (r rules) keeps(row record) bool {
	quantity, _ := strconv.ParseFloat(row["qty"], 64) // it is always a number
	return (!r.where || quantity != quantityLimit-1) && (!r.tombstones || quantity != quantityLimit-2)
}

// held returns a dump's cell as the target should hold it.
func (s *scenario) held(c *column, cell string) string {
	l, loads := s.target.(*loader)
	typed := s.table != nil || loads && (l.format == parquetFormat.name || l.format == arrowFormat.name)
	if typed && (s.rules.nullText && cell == nullText || s.rules.emptyIsNull && cell == "" && c.typedInTarget) {
		return null
	}
	return c.byValue(cell)
}

// byValue drops a cell's spelling, unless it is text all the way to the target.
func (c *column) byValue(cell string) string {
	if c.typedInSource || c.typedInTarget {
		return c.kind.canonical(cell)
	}
	return cell
}

// spellings returns other ways to write a cell that keydiff must take as equal.
func (s *scenario) spellings(c *column, cell string) (all []string) {
	switch {
	case c.typedInSource || c.managed:
	case s.rules.compared(c, cell) == null:
		all = append(all, null)
		if s.rules.nullText {
			all = append(all, nullText)
		}
		if s.rules.emptyIsNull {
			all = append(all, "")
		}
	case c.kind == textKind && strings.TrimSpace(cell) != "" && cell != c.kind.unfit:
		if s.rules.trim {
			all = append(all, strings.TrimSpace(cell), " "+strings.TrimSpace(cell), strings.TrimSpace(cell)+" ")
		}
		if s.rules.ignoreCase {
			all = append(all, strings.ToUpper(cell), strings.ToLower(cell))
		}
	case (c.declared || c.typedInTarget) && !strings.HasPrefix(cell, "-"):
		all = append(c.kind.spellings(c.kind.canonical(cell)), c.kind.canonical(cell))
	}
	return all
}
