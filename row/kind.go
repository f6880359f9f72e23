package row

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/value"
)

// Kind is a family of types that share a text form, such as the integers of every
// width. Its value is its name in engine.Rules.Types.
type Kind string

// The kinds, each with an example of a cell.
const (
	KindText        Kind = "text"
	KindInt         Kind = "int"         // -12
	KindDecimal     Kind = "decimal"     // 12.50
	KindFloat       Kind = "float"       // 12.5, 1e+21, NaN
	KindBool        Kind = "bool"        // true
	KindDate        Kind = "date"        // 2024-01-31
	KindTimestamp   Kind = "timestamp"   // 2024-01-31 09:05:00.25
	KindTimestampTZ Kind = "timestamptz" // 2024-01-31 09:05:00.25Z
	KindTime        Kind = "time"        // 09:05:00.25
	KindDuration    Kind = "duration"    // PT26H5M0.25S
	KindInterval    Kind = "interval"    // P1Y2M3DT4H
	KindBinary      Kind = "binary"      // \x00ff
	KindUUID        Kind = "uuid"        // 123e4567-e89b-12d3-a456-426614174000
	KindJSON        Kind = "json"        // {"a":[1,null]}, for every nested type
)

// KindOf returns the kind of a column's values. If the column is collapsed, a cell
// that starts with a bracket is a JSON array of values, and any other is one value.
//
// A column of Arrow's string type can have another kind, as a database's numbers
// of unlimited size do. Its cells keep the source's spelling.
func KindOf(column arrow.Field) (kind Kind, collapsed bool) {
	k, collapsed := valueKind(column)
	return Kind(k.String()), collapsed
}

func valueKind(f arrow.Field) (_ value.Kind, collapsed bool) {
	name, collapsed := f.Metadata.GetValue(value.ValuesKey)
	if collapsed {
		f.Metadata = arrow.NewMetadata([]string{value.MetadataKey}, []string{name})
	}
	return value.KindOf(f), collapsed
}
