package file

import (
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go"

	"github.com/keydiff/keydiff/internal/value"
)

// inParquet gives a field the nearest type that Parquet has and that holds all
// of its values. Where there is none, the field is text in its kind's form.
func inParquet(f arrow.Field) arrow.Field {
	asText := value.Field(f.Name, value.KindOf(f))
	switch t := f.Type.(type) {
	case *arrow.NullType, arrow.UnionType, *arrow.MonthIntervalType, *arrow.DayTimeIntervalType, *arrow.MonthDayNanoIntervalType:
		return asText
	case *arrow.StructType:
		names := map[string]bool{}
		for _, child := range t.Fields() {
			names[child.Name] = true
		}
		if len(names) == 0 || len(names) < t.NumFields() {
			return asText
		}
	case *arrow.MapType:
	case arrow.ListLikeType:
		element := t.ElemField()
		element.Name = "element"
		f.Type = arrow.ListOfField(element)
	case arrow.DecimalType:
		if t.GetScale() < 0 || t.GetScale() > t.GetPrecision() {
			return asText
		}
		if t.GetPrecision() <= 38 {
			f.Type = &arrow.Decimal128Type{Precision: t.GetPrecision(), Scale: t.GetScale()}
		}
	case *arrow.Float16Type:
		f.Type = arrow.PrimitiveTypes.Float32
	case *arrow.Date64Type:
		f.Type = arrow.FixedWidthTypes.Date32
	case *arrow.Time32Type:
		f.Type = arrow.FixedWidthTypes.Time32ms
	case *arrow.TimestampType:
		f.Type = &arrow.TimestampType{Unit: max(t.Unit, arrow.Millisecond), TimeZone: t.TimeZone}
	case arrow.ExtensionType:
		if value.KindOf(f) == value.Bool {
			f.Type = arrow.FixedWidthTypes.Boolean
		} else if t.StorageType().ID() == arrow.LARGE_STRING || t.StorageType().ID() == arrow.STRING_VIEW {
			return asText
		}
	case arrow.BinaryDataType:
		if t.IsUtf8() {
			return asText
		}
		f.Type = arrow.BinaryTypes.Binary
	}
	return f
}

// parquetNode returns the node of a type that inParquet gave.
func parquetNode(t arrow.DataType) parquet.Node {
	unit := func(u arrow.TimeUnit) parquet.TimeUnit {
		return [...]parquet.TimeUnit{nil, parquet.Millisecond, parquet.Microsecond, parquet.Nanosecond}[u]
	}
	switch t := t.(type) {
	case *arrow.StructType:
		return newParquetGroup(t.Fields())
	case *arrow.MapType:
		return parquet.Map(parquetNode(t.KeyType()), parquet.Optional(parquetNode(t.ItemType())))
	case *arrow.ListType:
		return parquet.List(parquet.Optional(parquetNode(t.Elem())))
	case arrow.DecimalType:
		physical := parquet.FixedLenByteArrayType(t.BitWidth() / 8)
		if t.GetPrecision() <= int32Digits {
			physical = parquet.Int32Type
		} else if t.GetPrecision() <= int64Digits {
			physical = parquet.Int64Type
		}
		return parquet.Decimal(int(t.GetScale()), int(t.GetPrecision()), physical)
	case *arrow.TimestampType:
		return parquet.TimestampAdjusted(unit(t.Unit), t.TimeZone != "")
	case *arrow.Time32Type:
		return parquet.TimeAdjusted(unit(t.Unit), false)
	case *arrow.Time64Type:
		return parquet.TimeAdjusted(unit(t.Unit), false)
	case *arrow.FixedSizeBinaryType:
		return parquet.Leaf(parquet.FixedLenByteArrayType(t.ByteWidth))
	case *arrow.Float32Type:
		return parquet.Leaf(parquet.FloatType)
	case *arrow.Float64Type:
		return parquet.Leaf(parquet.DoubleType)
	}
	switch value.KindOf(arrow.Field{Type: t}) {
	case value.Int, value.Duration:
		if arrow.IsUnsignedInteger(t.ID()) {
			return parquet.Uint(t.(arrow.FixedWidthDataType).BitWidth())
		}
		return parquet.Int(t.(arrow.FixedWidthDataType).BitWidth())
	case value.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case value.Date:
		return parquet.Date()
	case value.Binary:
		return parquet.Leaf(parquet.ByteArrayType)
	case value.UUID:
		return parquet.UUID()
	case value.JSON:
		return parquet.JSON()
	}
	return parquet.String()
}

// These are the highest precisions of decimals that are stored as integers.
const int32Digits, int64Digits = 9, 18

// parquetGroup keeps its fields in order, where a parquet.Group sorts them.
type parquetGroup struct {
	parquet.Group
	fields []parquet.Field
}

func newParquetGroup(fields []arrow.Field) parquet.Node {
	var g parquetGroup
	for _, f := range fields {
		g.fields = append(g.fields, parquetField{parquet.Optional(parquetNode(f.Type)), f.Name})
	}
	return g
}

func (g parquetGroup) Fields() []parquet.Field { return g.fields }

type parquetField struct {
	parquet.Node
	name string
}

func (f parquetField) Name() string { return f.name }

// Value is for rows that are Go values, and none is written.
func (parquetField) Value(reflect.Value) reflect.Value { return reflect.Value{} }
