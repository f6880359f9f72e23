package database

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/value"
)

// Column is a column of a table or query.
type Column struct {
	arrow.Field
	// Declared is its type as the database spells it.
	Declared string
	// Padded text is filled with spaces, which are not part of the value.
	Padded bool
	// UnsignedZero is set for floats among which -0 becomes 0.
	UnsignedZero bool

	// Untyped is set for a SQLite column that stores any value as it comes.
	Untyped bool

	// The rest is known only for a table that is to be written.

	// Expression, if set, is SQL that stands in for the name.
	Expression string
	// Origin is the name under which the table's homes have the column. For a
	// view's it may be another, or empty if it is not known.
	Origin string
	// Formula is the SQL of a generated column.
	Formula string
	// Labels are all the values of an enum. Range is set for a column of ranges.
	Labels []string
	Range  bool
	// Limited, if set, is Declared with its length, scale or domain.
	Limited string
	// Length, if positive, is the most characters that text may have.
	Length int
	// Scaled is set for decimals that all have the same number of places.
	Scaled bool
	// Bit is set for a Bool that is kept as 1 or 0, in a column for any integer.
	Bit bool
	// Opaque columns are text to keydiff, but the server may respell them.
	Opaque bool
	// Element, if set, describes the values in an array.
	Element *Column
	// Classed columns have cells that may name a Class. Variants returns the
	// other cells under which the column may hold a value, if there are any.
	Classed  bool
	Variants func(form []byte) [][]byte
	// Generated columns cannot be written, and Fixed ones cannot be updated.
	NotNull, HasDefault, Generated, Fixed bool
	// Restless columns change by themselves in an update that does not set them.
	Restless bool
	// Sequence, if set, is SQL for what numbers the rows that come without a value.
	Sequence string
	// Adapt, if set, turns a value's text form into what the database takes, or
	// says why the column cannot keep it. It may write over form.
	Adapt func(form []byte) ([]byte, error)
}

// SQL returns the column's quoted name, or its expression.
func (c Column) SQL(d Dialect) string {
	if c.Expression != "" {
		return c.Expression
	}
	return d.Quote(c.Name)
}

// Of returns a column whose cells have the one text form of an Arrow type.
func Of(name string, t arrow.DataType) Column {
	return Column{Name: name, Type: t, Nullable: true}
}

// Marked returns a column of a kind that no Arrow type holds in full.
func Marked(name string, kind value.Kind) Column { return Column{Field: value.Field(name, kind)} }

// Text returns a column of text.
func Text(name string) Column { return Marked(name, value.Text) }

// Decimal returns a column of decimals that come with all their places. The
// precision is 0 if it is unknown.
func Decimal(name string, precision, scale int) Column {
	if precision < 1 || precision > 38 || scale < 0 || scale > precision {
		return Marked(name, value.Decimal)
	}
	return Of(name, &arrow.Decimal128Type{Precision: int32(precision), Scale: int32(scale)})
}

// Timestamp returns a column of timestamps with so many places in a second.
func Timestamp(name string, places int, zoned bool) Column {
	t := &arrow.TimestampType{Unit: arrow.Microsecond}
	if zoned {
		t.TimeZone = "UTC"
	}
	if places > 6 { // nanoseconds would not reach the year 9999
		return Marked(name, value.KindOf(arrow.Field{Type: t}))
	}
	return Of(name, t)
}

// Kind returns the kind of the column's values.
func (c Column) Kind() value.Kind { return value.KindOf(c.Field) }

// UntypedKey marks the field of an Untyped column of text, so that a copy of the
// column can be one too.
const UntypedKey = "keydiff.untyped"

// Schema returns the columns' fields.
func Schema(columns []Column) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		switch fields[i] = c.Field; {
		case c.Padded:
			fields[i] = value.Padding.Mark(c.Field)
		case c.UnsignedZero:
			fields[i] = value.ZeroSign.Mark(c.Field)
		case c.Untyped && c.Kind() == value.Text:
			fields[i] = value.Mark(c.Field, UntypedKey, "")
		}
	}
	return arrow.NewSchema(fields, nil)
}

// DecimalSize returns the precision and scale that a new column needs for a
// field's numbers, and whether the field limits them.
func DecimalSize(f arrow.Field) (precision, scale int, ok bool) {
	t, ok := value.Plain(f.Type).(arrow.DecimalType)
	if !ok {
		return 0, 0, false
	}
	precision, scale = int(t.GetPrecision()), int(t.GetScale())
	return max(precision, scale, precision-scale), max(scale, 0), true
}

// Is reports whether a field's values are of an Arrow type.
func Is(f arrow.Field, id arrow.Type) bool { return value.Plain(f.Type).ID() == id }

// Stamp spells an instant in UTC as most databases read it.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.999999") }
