package model

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// null is the cell that is NULL.
const null = "\x00"

// record is a row's cells, by the names that the dump gives the columns.
type record map[string]string

// with returns a copy that has another cell.
func (r record) with(name, cell string) record {
	r = maps.Clone(r)
	r[name] = cell
	return r
}

// spell joins the cells of some columns. Records are equal there if the results are.
func (r record) spell(columns []*column) string {
	return strings.Join(each(columns, func(c *column) string {
		if r[c.name] == null {
			return c.name + "=NULL"
		}
		return c.name + "=" + strconv.Quote(r[c.name])
	}), " ")
}

func (r record) hasNull(columns []*column) bool {
	return slices.ContainsFunc(columns, func(c *column) bool { return r[c.name] == null })
}

// convert returns the record of some columns, with each cell converted.
func (r record) convert(columns []*column, convert func(c *column, cell string) string) record {
	converted := record{}
	for _, c := range columns {
		converted[c.name] = convert(c, r[c.name])
	}
	return converted
}

// column is a column of the dump, of the target, or of both.
type column struct {
	// name is the dump's, and sqlName the table's.
	name, sqlName string
	kind          *kind
	// optional columns get NULLs in the ordinary course, and notNull ones refuse them.
	optional, notNull bool
	// managed columns get their values from the scenario, and none at random.
	managed bool
	// typedInSource and typedInTarget say where a cell is a value, and not text.
	typedInSource, typedInTarget bool
	// declared columns have a --type.
	declared bool
	// ignored columns are delivered but not compared.
	ignored bool
	// unverified columns are put in upper case by a trigger.
	unverified bool
}

func names(columns []*column) []string {
	return each(columns, func(c *column) string { return c.name })
}

// sameItems reports whether two lists are equal but for their order.
func sameItems(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
