// Package value defines the one text form of each type, and reads the other
// spellings that dumps use. Stored digests depend on these forms: they never
// change.
package value

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// Kind is a family of types that share a text form, such as the integers of
// every width.
type Kind uint8

// The kinds, each with an example of its form.
const (
	Text        Kind = iota
	Int              // -12
	Decimal          // 12.5
	Float            // 12.5, 1e+21, NaN
	Bool             // true
	Date             // 2024-01-31
	Timestamp        // 2024-01-31 09:05:00.25
	TimestampTZ      // 2024-01-31 09:05:00.25Z
	Time             // 09:05:00.25
	Duration         // PT26H5M0.25S
	Interval         // P1Y2M3DT4H
	Binary           // \x00ff
	UUID             // 123e4567-e89b-12d3-a456-426614174000
	JSON             // {"a":[1,null]}, for every nested type
)

var kindNames = [...]string{
	"text", "int", "decimal", "float", "bool", "date", "timestamp", "timestamptz",
	"time", "duration", "interval", "binary", "uuid", "json",
}

func (k Kind) String() string { return kindNames[k] }

// Numeric reports whether k is Int, Decimal or Float.
func (k Kind) Numeric() bool { return k == Int || k == Decimal || k == Float }

func (k Kind) dated() bool { return k == Date || k == Timestamp || k == TimestampTZ }

// MetadataKey marks a utf8 field whose cells are values of a kind, in any
// spelling that the kind's Normalizer reads. Its value is the kind's name.
const MetadataKey = "keydiff.kind"

// ValuesKey marks a collapsed column, and names the kind of its values. Such a
// cell is a JSON array if it starts with a bracket, and otherwise one value.
const ValuesKey = "keydiff.values"

// Field returns a nullable utf8 field marked as holding values of kind k.
func Field(name string, k Kind) arrow.Field {
	f := arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
	if k != Text {
		f.Metadata = arrow.NewMetadata([]string{MetadataKey}, []string{k.String()})
	}
	return f
}

// KindOf returns the kind of a field's cells.
func KindOf(f arrow.Field) Kind {
	if k := kindOfType(f.Type); k != Text {
		return k
	}
	name, _ := f.Metadata.GetValue(MetadataKey)
	if extension, _ := f.Metadata.GetValue("ARROW:extension:name"); extension == "arrow.json" {
		return JSON
	}
	return Kind(max(0, slices.Index(kindNames[:], name)))
}

// Plain returns the type of t's values, without dictionary or run-end encoding.
// An extension type becomes its storage, unless it has a kind of its own.
func Plain(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return Plain(t.ValueType)
	case *arrow.RunEndEncodedType:
		return Plain(t.Encoded())
	case arrow.ExtensionType:
		if extensionKind(t) == Text {
			return Plain(t.StorageType())
		}
	}
	return t
}

func extensionKind(t arrow.ExtensionType) Kind {
	switch t.ExtensionName() {
	case "arrow.uuid":
		return UUID
	case "arrow.json":
		return JSON
	case "arrow.bool8":
		return Bool
	}
	return Text
}

func kindOfType(t arrow.DataType) Kind {
	t = Plain(t)
	switch t := t.(type) {
	case arrow.ExtensionType:
		return extensionKind(t)
	case arrow.DecimalType:
		return Decimal
	case arrow.NestedType:
		return JSON
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return TimestampTZ
		}
		return Timestamp
	}
	switch id := t.ID(); id {
	case arrow.BOOL:
		return Bool
	case arrow.FLOAT16, arrow.FLOAT32, arrow.FLOAT64:
		return Float
	case arrow.DATE32, arrow.DATE64:
		return Date
	case arrow.TIME32, arrow.TIME64:
		return Time
	case arrow.DURATION:
		return Duration
	case arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME, arrow.INTERVAL_MONTH_DAY_NANO:
		return Interval
	case arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		return Binary
	default:
		if arrow.IsInteger(id) {
			return Int
		}
		return Text
	}
}

// Canonical reports whether a field's cells are already as the Normalizer of
// its kind would leave them. They are not for a decimal, which is delivered
// with all the places of its scale, or for text that is marked with a kind.
func Canonical(f arrow.Field) bool {
	switch t := Plain(f.Type).(type) {
	case arrow.DecimalType:
		return t.GetScale() <= 0
	case arrow.ExtensionType:
		return extensionKind(t) != JSON
	}
	return KindOf(f) == kindOfType(f.Type)
}

// Common returns the kind under which two sides compare. It is Text for kinds
// that have no values in common.
func Common(a, b Kind) Kind {
	a, b = min(a, b), max(a, b)
	switch {
	case a == b, a == Text:
		return b
	case a.Numeric() && b.Numeric(), a.Numeric() && b == Bool:
		return Decimal
	case a.dated() && b.dated():
		return Timestamp
	case a == Time && b == Duration, a == Duration && b == Interval, a == Time && b == Interval:
		return b
	case a == Binary && b == UUID:
		return UUID
	}
	return Text
}

// KindNames returns the name of every kind.
func KindNames() []string { return slices.Clone(kindNames[:]) }
