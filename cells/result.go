package cells

import "github.com/keydiff/keydiff/engine"

// Result is the explanation of a set of changes.
type Result struct {
	Summary engine.Summary
	// Detailed is set if both sides had rows, so that cells were compared.
	Detailed bool
	// Key names the key columns.
	Key []string
	// Columns are as the function Columns returns them, with their counts.
	Columns []Column
	// GainedRows and LostRows count the changed keys with a row that came, or
	// went, and is like none on the other side.
	GainedRows, LostRows int64
	// Causes are the reasons for which many keys differ, the commonest first.
	Causes []Cause
	// Samples are deleted keys and then the rest, each in key order.
	Samples []Key
}

// Column is a column of either side.
type Column struct {
	Name string
	// InOld and InNew say which sides have the column, as far as their rows
	// are known.
	InOld, InNew  bool
	Key, Compared bool
	// Changed counts the keys in which a cell of the column changed, and Example
	// is the first such cell.
	Changed int64
	Example *Example
}

// Example is one cell that changed. Here and in Row, nil is NULL.
type Example struct {
	Key      []*string
	Old, New *string
}

// Key is one key that differs.
type Key struct {
	Op engine.Op
	// Cells has one for each key column.
	Cells []*string
	// Rows leaves out the rows that a changed key has on both sides. Those that
	// went come first, and the rest are in the new side's order.
	Rows []Row
	// Omitted counts the differing rows beyond Options.SampleRows.
	Omitted int
}

// Row is a row that came, one that went, or one of each that are alike.
type Row struct {
	// Op is Added, Deleted or Changed, in that order. If one side is a hash
	// list, it is the key's, and all the rows of the other side are given.
	Op engine.Op
	// Number is the row's place among those of its key, from 1: on the new side
	// if it is there, and otherwise on the old.
	Number int
	// Old and New have a cell for each column, or are nil without such a row.
	Old, New []*string
	// Changed holds the positions of the cells that differ under the rules.
	Changed []int
}

// Reason is a kind of Cause.
type Reason string

// The reasons.
const (
	EmptyOrNull   Reason = "empty-or-null"
	NullText      Reason = "null-text"
	Spaces        Reason = "spaces"
	BlankOrNull   Reason = "blank-or-null"
	LetterCase    Reason = "letter-case"
	SpacesAndCase Reason = "spaces-and-case"
	NumberForm    Reason = "number-spelling"
	BoolForm      Reason = "bool-spelling"
	DateForm      Reason = "date-spelling"
	DecimalMark   Reason = "decimal-mark"
	LineEndings   Reason = "line-endings"
	Composition   Reason = "unicode-composition"
	Everywhere    Reason = "changed-everywhere"
)

// Cause is one reason for which many keys differ.
type Cause struct {
	Reason Reason
	// Columns are those in which it shows, the most affected first.
	Columns []string
	// InKey is set if it is the key that is spelt in two ways, so that it counts
	// as both deleted and added.
	InKey bool
	// Keys counts the keys in which it shows, and Settled those that differ in
	// nothing else. Settled is not worked out for InKey.
	Keys, Settled int64
	// Estimated is set if Keys was scaled up from a sample.
	Estimated bool
	// Flags are the command-line arguments that settle it, not yet quoted for a
	// shell. engine.Options has a field for each. There are none for DecimalMark,
	// LineEndings and Composition.
	Flags   []string
	Example Example
}
