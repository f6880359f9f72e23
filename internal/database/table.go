package database

import (
	"regexp"
	"slices"
	"strings"
)

// Table describes a table or view that exists.
type Table struct {
	Columns []Column
	// ID tells one of a key's rows from the others. Rows that are the same in every
	// column may share it, and Singles is then set if Statement.One works.
	ID      []Column
	Singles bool
	// IDSeeks is set if the ID alone leads to a row.
	IDSeeks bool
	// Homes are the tables that hold its rows, as Reference names them: itself,
	// its partitions, or what a view is made from.
	Homes []string
	// Indexes are those of its homes.
	Indexes []Index
	// References are all the foreign keys that its writes could set off.
	References []Reference

	View bool
	// Triggered is set if a write may do more than it says.
	Triggered bool
	// Veiled is set if the role may not be shown all its triggers and columns, and
	// Blind if that goes for the foreign keys that refer to it.
	Veiled, Blind bool
	// Place, for a table in partitions, tells which one has a row.
	Place []Column
	// Returns is set if an update or a delete can return its rows, and nothing can
	// change them afterwards.
	Returns bool
	// Hidden is set if row security may hide rows, and Used if any were ever stored.
	Hidden, Used bool
	// Collated is set if a referenced value has not changed while its collation
	// calls it equal.
	Collated bool
}

// Index is an index or an exclusion constraint.
type Index struct {
	Columns []string
	Unique  bool
	// Loose is set if Columns are only what it depends on: it has expressions or a
	// condition, or compares in some way of its own.
	Loose bool
}

// IndexesOf gathers indexes from a catalog's rows, in order, of an index's name,
// "1" if it is unique, "1" if it is loose, and a column's name.
func IndexesOf(rows [][]string) []Index {
	var indexes []Index
	for i, r := range rows {
		if i == 0 || r[0] != rows[i-1][0] {
			indexes = append(indexes, Index{Unique: r[1] == "1"})
		}
		last := &indexes[len(indexes)-1]
		last.Loose = last.Loose || r[2] == "1"
		if r[3] != "" && !slices.Contains(last.Columns, r[3]) {
			last.Columns = append(last.Columns, r[3])
		}
	}
	return indexes
}

// Action is what a foreign key does to the rows that refer to a changed one.
type Action uint8

const (
	// Restrict refuses the change.
	Restrict Action = iota
	// Cascade passes it on.
	Cascade
	// Reset sets the rows' columns to NULL or their defaults.
	Reset
)

// Reference is a foreign key. Its tables are named as SQL.
type Reference struct {
	Child, Parent      string
	From, To           []string
	OnDelete, OnUpdate Action
	// Hidden is set if the session cannot see all of the child's rows.
	Hidden bool
}

// ReferencesOf gathers foreign keys from a catalog's rows, in order, of a key's
// name, its child, its parent, a column of each, its rules for a delete and an
// update as SQL spells them, and "1" if it is hidden.
func ReferencesOf(rows [][]string) []Reference {
	actions := map[string]Action{"CASCADE": Cascade, "SET NULL": Reset, "SET DEFAULT": Reset}
	var references []Reference
	for i, r := range rows {
		if i == 0 || r[0] != rows[i-1][0] || r[1] != rows[i-1][1] {
			references = append(references, Reference{Child: r[1], Parent: r[2], OnDelete: actions[r[5]], OnUpdate: actions[r[6]], Hidden: r[7] == "1"})
		}
		last := &references[len(references)-1]
		last.From, last.To = append(last.From, r[3]), append(last.To, r[4])
	}
	return references
}

// Mentions reports whether SQL that the catalog keeps as text may use a name.
func Mentions(sql, name string) bool {
	return strings.Contains(strings.ToLower(sql), strings.ToLower(name)) &&
		regexp.MustCompile(`(?i)(^|\W)`+regexp.QuoteMeta(name)+`(\W|$)`).MatchString(sql)
}

// Sources returns a view and the tables and views that it may be made from.
// definitions has every table, with the SQL of those that are views.
func Sources(view string, definitions map[string]string) []string {
	found := []string{view}
	for i := 0; i < len(found); i++ {
		for name := range definitions {
			if !slices.Contains(found, name) && Mentions(definitions[found[i]], name) {
				found = append(found, name)
			}
		}
	}
	slices.Sort(found[1:])
	return found
}

// Trace sets the origins of a view's columns from the definitions of all the views
// among its homes, in which the server has spelt out every new name with AS. An
// empty definition is one that it would not show.
func Trace(columns []Column, definitions []string) {
	const name = "(\"(?:[^\"]|\"\")+\"|`(?:[^`]|``)+`|\\w+)"
	plain := func(name string) string {
		if strings.ContainsAny(name[:1], "\"`") {
			return Disclose(name)
		}
		return name
	}
	// The second name is missing where an expression comes before AS.
	renames := regexp.MustCompile(`(?i)(?:(?:select|,)\s*(?:`+name+`\.)*`+name+`)?\s+AS\s+`+name).FindAllStringSubmatch(strings.Join(definitions, ";"), -1)
	for i := range columns {
		c := &columns[i]
		for _, found := range renames {
			switch {
			case plain(found[3]) != c.Name, found[2] != "" && plain(found[2]) == c.Name:
			case found[2] == "" || len(definitions) > 1 || c.Origin != c.Name:
				c.Origin = ""
			default:
				c.Origin = plain(found[2])
			}
		}
		if slices.Contains(definitions, "") {
			c.Origin = ""
		}
	}
}
