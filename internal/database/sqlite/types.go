package sqlite

import (
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// columnOf follows SQLite's rules for a declared type's affinity, in their
// order. Dates and times are text, which is how SQLite keeps them.
func columnOf(name, declared string) database.Column {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToUpper(declared), word) })
	}
	c := database.Text(name)
	switch {
	case has("INT"):
		c.Type = arrow.PrimitiveTypes.Int64
	case has("CHAR", "CLOB", "TEXT"):
	case declared == "", strings.EqualFold(declared, "ANY"):
		c.Untyped = true
	case has("BLOB"):
		c.Type, c.Untyped = arrow.BinaryTypes.Binary, true
	case has("REAL", "FLOA", "DOUB"): //nolint:misspell // SQLite looks for just these letters
		c.Type, c.UnsignedZero = arrow.PrimitiveTypes.Float64, true
	case has("BOOL"):
		c.Type, c.Bit = arrow.FixedWidthTypes.Boolean, true
	case has("DEC", "NUM"):
		c = database.Marked(name, value.Decimal)
	}
	c.Declared, c.Classed = declared, true
	return c
}

// variants returns a column's Variants. A column with an affinity turns text into
// a number, or a number into text, by itself.
func variants(c database.Column, strict bool) func([]byte) [][]byte {
	binary := c.Kind() == value.Binary
	keepsNumbers := c.Untyped && (strict || !strings.EqualFold(c.Declared, "ANY"))
	return func(form []byte) (others [][]byte) {
		switch isBlob := len(form) >= 2 && form[0] == '\\' && form[1] == 'x'; {
		case binary:
			form, _ = value.ParseBinary(nil, form)
			if row.Valid(form) {
				others = append(others, database.AppendClassed(nil, database.String, form))
			}
		case isBlob:
			if _, ok := value.ParseBinary(nil, form); ok {
				others = append(others, database.AppendClassed(nil, database.Blob, form))
			}
		}
		if !keepsNumbers {
			return others
		}
		if _, err := strconv.ParseFloat(string(form), 64); err == nil {
			others = append(others, database.AppendClassed(nil, database.Integer, form))
		}
		return others
	}
}

// declare returns the type of a new column. What no storage class holds exactly
// is kept as text.
func declare(f arrow.Field) string {
	_, isMoney := value.MoneyOf(f)
	switch kind := value.KindOf(f); {
	case f.Metadata.FindKey(database.UntypedKey) >= 0:
		return ""
	case isMoney:
		return "NUMERIC"
	case kind == value.Int && !database.Is(f, arrow.UINT64):
		return "INTEGER"
	case kind == value.Float:
		return "REAL"
	case kind == value.Bool:
		return "BOOLEAN"
	case kind == value.Binary:
		return "BLOB"
	}
	return "TEXT"
}
