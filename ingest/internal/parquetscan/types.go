package parquetscan

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// describe sets a leaf's types.
func (n *node) describe(e *format.SchemaElement) error {
	n.physical = e.Type.V
	var plain arrow.DataType
	switch n.physical {
	case format.Boolean:
		plain = arrow.FixedWidthTypes.Boolean
	case format.Int32:
		plain, n.size = arrow.PrimitiveTypes.Int32, 4
	case format.Int64:
		plain, n.size = arrow.PrimitiveTypes.Int64, 8
	case format.Int96:
		plain, n.size = &arrow.TimestampType{Unit: arrow.Microsecond}, 12
	case format.Float:
		plain, n.size = arrow.PrimitiveTypes.Float32, 4
	case format.Double:
		plain, n.size = arrow.PrimitiveTypes.Float64, 8
	case format.ByteArray:
		plain = arrow.BinaryTypes.Binary
	case format.FixedLenByteArray:
		n.size = int(e.TypeLength.V)
		if n.size > 0 {
			plain = &arrow.FixedSizeBinaryType{ByteWidth: n.size}
		}
	}
	t := annotated(e)
	if t == nil {
		t = plain
	}
	if plain == nil || t != plain && !n.holds(t) {
		return fmt.Errorf("column %q is of type %v, stored as %s, which is not supported", e.Name, t, n.physical)
	}
	n.field = arrow.Field{Name: e.Name, Type: t, Nullable: true}
	return nil
}

func (n *node) isBytes() bool {
	return n.physical == format.ByteArray || n.physical == format.FixedLenByteArray
}

// holds reports whether the leaf's physical type may be annotated as t.
func (n *node) holds(t arrow.DataType) bool {
	isInt := n.physical == format.Int32 || n.physical == format.Int64
	switch t := t.(type) {
	case *arrow.NullType:
		return true
	case arrow.DecimalType:
		return (isInt || n.isBytes()) && t.GetScale() >= 0 && t.GetScale() <= t.GetPrecision() && t.GetPrecision() <= 76
	case *arrow.StringType, *extensions.JSONType:
		return n.isBytes()
	case *extensions.UUIDType:
		return n.size == 16
	case *arrow.Float16Type:
		return n.size == 2
	case *arrow.MonthDayNanoIntervalType:
		return n.isBytes() && n.size == 12
	case arrow.FixedWidthDataType:
		return isInt && max(t.Bytes(), 4) == n.size
	}
	return false
}

// annotated returns the type that a leaf's annotation gives, or nil if there is
// none that keydiff knows.
func annotated(e *format.SchemaElement) arrow.DataType {
	switch l := e.LogicalType.Value.(type) {
	case *format.StringType, *format.EnumType:
		return converted(deprecated.UTF8)
	case *format.JsonType:
		return converted(deprecated.Json)
	case *format.DateType:
		return converted(deprecated.Date)
	case *format.DecimalType:
		return decimal(l.Precision, l.Scale)
	case *format.TimeType:
		if unit := unitOf(l.Unit); unit != arrow.Millisecond {
			return &arrow.Time64Type{Unit: unit}
		}
		return converted(deprecated.TimeMillis)
	case *format.TimestampType:
		if l.IsAdjustedToUTC {
			return &arrow.TimestampType{Unit: unitOf(l.Unit), TimeZone: "UTC"}
		}
		return &arrow.TimestampType{Unit: unitOf(l.Unit)}
	case *format.IntType:
		narrowest := deprecated.Uint8
		if l.IsSigned {
			narrowest = deprecated.Int8
		}
		return converted(narrowest + map[int8]deprecated.ConvertedType{16: 1, 32: 2, 64: 3}[l.BitWidth])
	case *format.UUIDType:
		return extensions.NewUUIDType()
	case *format.Float16Type:
		return arrow.FixedWidthTypes.Float16
	case *format.NullType:
		if !e.ConvertedType.Valid {
			return arrow.Null
		}
	}
	switch {
	case !e.ConvertedType.Valid:
		return nil
	case e.ConvertedType.V == deprecated.Decimal:
		return decimal(e.Precision.V, e.Scale.V)
	}
	return converted(e.ConvertedType.V)
}

func converted(c deprecated.ConvertedType) arrow.DataType {
	p, w := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	switch c {
	case deprecated.UTF8, deprecated.Enum:
		return arrow.BinaryTypes.String
	case deprecated.Json:
		t, _ := extensions.NewJSONType(arrow.BinaryTypes.String) // fails only for other storage
		return t
	case deprecated.Date:
		return w.Date32
	case deprecated.TimeMillis:
		return w.Time32ms
	case deprecated.TimeMicros:
		return w.Time64us
	case deprecated.TimestampMillis:
		return &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "UTC"}
	case deprecated.TimestampMicros:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	case deprecated.Interval:
		return w.MonthDayNanoInterval
	}
	if c >= deprecated.Uint8 && c <= deprecated.Int64 {
		return [...]arrow.DataType{p.Uint8, p.Uint16, p.Uint32, p.Uint64, p.Int8, p.Int16, p.Int32, p.Int64}[c-deprecated.Uint8]
	}
	return nil
}

func decimal(precision, scale int32) arrow.DataType {
	if precision > 38 {
		return &arrow.Decimal256Type{Precision: precision, Scale: scale}
	}
	return &arrow.Decimal128Type{Precision: precision, Scale: scale}
}

func unitOf(u format.TimeUnit) arrow.TimeUnit {
	switch u.Value.(type) {
	case *format.MilliSeconds:
		return arrow.Millisecond
	case *format.MicroSeconds:
		return arrow.Microsecond
	}
	return arrow.Nanosecond
}
