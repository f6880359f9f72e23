package columnar

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/value"
)

// Format returns a Filler of an array that has no dictionary.
func Format(data arrow.ArrayData) Filler { return new(dictionaries).format(data) }

// CheckType refuses a type that is nested too deep.
func CheckType(t arrow.DataType) error {
	if deeperThan(t, value.MaxDepth) {
		return value.ErrTooDeep
	}
	return nil
}

func deeperThan(t arrow.DataType, levels int) bool {
	nested, ok := value.Plain(t).(arrow.NestedType)
	if !ok {
		return false
	}
	if m, ok := nested.(*arrow.MapType); ok {
		return deeperThan(m.Elem(), levels)
	}
	for _, f := range nested.Fields() {
		if levels > 0 && deeperThan(f.Type, levels-1) {
			return true
		}
	}
	return levels == 0
}

// format returns a Filler of data, for one goroutine.
func (d *dictionaries) format(data arrow.ArrayData) Filler {
	t := data.DataType()
	for {
		extension, ok := t.(arrow.ExtensionType)
		if !ok {
			break
		}
		t = extension.StorageType()
		switch extension.ExtensionName() {
		case "arrow.uuid":
			return binary(data, t, value.AppendUUID)
		case "arrow.bool8":
			v := values[uint8](data, 1)
			return masked(data, truths(func(r int) uint8 { return min(v[r], 1) }))
		}
	}
	switch t := t.(type) {
	case *arrow.NullType:
		return func(c *Cells, rows []int) error {
			clear(c.Resize(len(rows)))
			return nil
		}
	case *arrow.StringType:
		return text(data, values[int32](data, 1))
	case *arrow.LargeStringType:
		return text(data, values[int64](data, 1))
	case *arrow.StringViewType:
		return viewedText(data)
	case arrow.BinaryDataType, *arrow.FixedSizeBinaryType:
		return binary(data, t, value.AppendBinary)
	case *arrow.DictionaryType:
		return d.lookup(data, t)
	case *arrow.RunEndEncodedType:
		return d.runs(data)
	case arrow.NestedType:
		return d.nested(data, t)
	case arrow.DecimalType:
		return decimals(data, t)
	}
	if f := temporal(data, t); f != nil {
		return f
	}
	return masked(data, numeric(data, t))
}
