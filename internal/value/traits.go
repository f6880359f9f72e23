package value

import (
	"github.com/apache/arrow-go/v18/arrow"
)

// Trait is something that a field's metadata says of its cells, besides their kind.
type Trait string

const (
	// Blank cells are all NULL, so the field's kind says nothing.
	Blank Trait = "keydiff.blank"
	// Mixed cells are JSON values of several kinds, each as its text.
	Mixed Trait = "keydiff.mixed"
)

// Mark returns f with the trait.
func (t Trait) Mark(f arrow.Field) arrow.Field { return Mark(f, string(t), "") }

// In reports whether f has the trait.
func (t Trait) In(f arrow.Field) bool {
	return f.Metadata.FindKey(string(t)) >= 0 || t == Blank && f.Type.ID() == arrow.NULL
}

const declaredKey = "keydiff.declared"

// Declare notes in a typed field that the user reads it as another kind. A field of
// text stays as it is, so that every cell does.
func Declare(f arrow.Field, t Type) arrow.Field {
	if own := KindOf(f); own == Text || own == t.Kind {
		return f
	}
	return Mark(f, declaredKey, t.String())
}

// Stored returns the field that a new table or a typed file has for f, and what brings
// cells to its form, which is nil unless Declare has noted another kind.
func Stored(f arrow.Field) (arrow.Field, Normalizer) {
	declared, noted := f.Metadata.GetValue(declaredKey)
	if !noted {
		return f, nil
	}
	t, _ := ParseType(declared)
	return FieldOf(f.Name, t.Kind), t.For(f)
}

// FieldOf returns a nullable field for the values of a kind: of the Arrow type that
// holds nearly all of them if there is one, and otherwise as Field does.
func FieldOf(name string, k Kind) arrow.Field {
	t, exists := map[Kind]arrow.DataType{
		Int: arrow.PrimitiveTypes.Int64, Float: arrow.PrimitiveTypes.Float64, Bool: arrow.FixedWidthTypes.Boolean,
		Date: arrow.FixedWidthTypes.Date32, Timestamp: &arrow.TimestampType{Unit: arrow.Microsecond},
		TimestampTZ: arrow.FixedWidthTypes.Timestamp_us, Binary: arrow.BinaryTypes.Binary,
	}[k]
	if !exists {
		return Field(name, k)
	}
	return arrow.Field{Name: name, Type: t, Nullable: true}
}
