// Package settings is what a hash list remembers besides its keys. Each rule and
// remembered option is declared once, in All. How it merges with a list's, how it
// is turned off, what a change of it costs, its place in a fingerprint, its flag
// and its line of a status all follow from that.
package settings

import (
	"strings"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/value"
)

// Values has a field for each setting, under the name that it has in
// engine.Options or engine.Rules. A zero value is not given.
type Values struct {
	Key, Columns, Ignore []string
	Types                map[string]string
	digest.Rules
	Options
	// Forget has the flags of the settings to turn off, before the others apply.
	Forget []string
	// Members is set if the source's columns are the members that its objects happen to
	// have, so that a new one is no change of schema.
	Members bool
}

// Options are the settings that a list stores just as they were given, and that
// are not rules. Their JSON is part of the stored format and of a status.
type Options struct {
	Where       string            `json:"where,omitempty"`
	DeletedWhen string            `json:"deleted_when,omitempty"`
	Scope       map[string]string `json:"scope,omitempty"`
	Rename      map[string]string `json:"rename,omitempty"`
	Collapse    bool              `json:"collapse,omitempty"`
	Lists       []string          `json:"lists,omitempty"`
	Unverified  []string          `json:"unverified,omitempty"`
}

// All declares the settings, in the order of the help and of a status.
var All = []Setting{
	{Flag: "key", Short: "k", Field: "Key", Effect: Columns, Group: "Comparison", Required: true,
		Usage: "the key `COLUMNS`; a hash list remembers them, and the rest of this group"},
	{Flag: "columns", Field: "Columns", Effect: Columns, Group: "Comparison", Replaces: "ignore",
		Usage: "compare only these `COLUMNS`; delivered rows stay whole"},
	{Flag: "ignore", Field: "Ignore", Effect: Columns, Group: "Comparison", Replaces: "columns", Label: "ignored",
		Usage: "compare all but these `COLUMNS`"},
	{Flag: "empty-is-null", Field: "EmptyIsNull", Effect: Cells, Group: "Comparison",
		Usage: "count the empty string as NULL"},
	{Flag: "ignore-case", Field: "IgnoreCase", Effect: Cells, Group: "Comparison",
		Usage: "ignore letter case in cells"},
	{Flag: "trim", Field: "Trim", Effect: Cells, Group: "Comparison",
		Usage: "ignore white space around cells"},
	{Flag: "null", Field: "Null", Effect: Cells, Group: "Comparison", Adds: true, Literal: true,
		Usage: "count `TEXT` as NULL; may be repeated"},
	{Flag: "type", Field: "Types", Effect: Columns, Group: "Comparison", Adds: true,
		Usage: "compare by value: `COLUMN=TYPE`, and a layout if need be (born=date:DD/MM/YYYY); the types are " + strings.Join(value.KindNames(), ", ")},

	{Flag: "where", Field: "Where", Effect: Filter, Group: "Selection", Off: "true", Label: "where",
		Usage: "keep only the rows that match `EXPR`, such as 'state == \"on\" and age > 30'; remembered"},
	{Flag: "deleted-when", Field: "DeletedWhen", Effect: Tombstones, Group: "Selection", Off: "false", Label: "tombstone",
		Usage: "rows that match `EXPR` are tombstones, and a key with no others is deleted; remembered"},
	{Flag: "scope", Field: "Scope", Effect: Filter, Group: "Selection", Literal: true, Label: "scope",
		Usage: "own only the part of a shared table with `COLUMN=VALUE`; may be repeated; remembered"},
	{Flag: "collapse", Field: "Collapse", Effect: Records, Group: "Selection", Replaces: "list", Label: "collapse", On: "one record per key",
		Usage: "deliver one record per key, with a sorted list where a column has several values; remembered"},
	{Flag: "list", Field: "Lists", Effect: Records, Group: "Selection", Needs: "collapse", Label: "lists",
		Usage: "collapse, making these `COLUMNS` always lists; the others keep their types; remembered"},

	{Flag: "rename", Field: "Rename", Effect: Places, Group: "Target", Label: "rename",
		Usage: "the table has a source's column under another name: `FROM=TO`; remembered"},
	{Flag: "unverified", Field: "Unverified", Group: "Target", Label: "unverified",
		Usage: "do not read back these `COLUMNS`, which the table's own triggers set; remembered"},
}
