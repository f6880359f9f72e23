package columnar

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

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
		switch t = extension.StorageType(); extension.ExtensionName() {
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

// buffer returns the bytes of one of an array's buffers.
func buffer(data arrow.ArrayData, i int) []byte {
	if buffers := data.Buffers(); i < len(buffers) && buffers[i] != nil {
		return buffers[i].Bytes()
	}
	return nil
}

// values returns a buffer of fixed-width values, from the array's first on.
func values[T any](data arrow.ArrayData, i int) []T {
	raw := buffer(data, i)
	all := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/int(unsafe.Sizeof(*new(T))))
	return all[min(data.Offset(), len(all)):]
}

// validity is an array's bitmap of values that are not NULL.
type validity struct {
	bits   []byte // none if all are valid
	offset int
}

func validityOf(data arrow.ArrayData) validity {
	if data.NullN() == 0 {
		return validity{}
	}
	return validity{buffer(data, 0), data.Offset()}
}

func (v validity) null(r int) bool {
	return len(v.bits) > 0 && bitutil.BitIsNotSet(v.bits, v.offset+r)
}

// mask clears the spans of rows that are NULL.
func (v validity) mask(spans []Span, rows []int) {
	if len(v.bits) == 0 {
		return
	}
	for i, r := range rows[:len(spans)] {
		at := uint(v.offset + r)
		spans[i] &= -Span(v.bits[at/8] >> (at % 8) & 1)
	}
}

// masked adds NULLs to a Filler that can format whatever lies beneath them.
func masked(data arrow.ArrayData, f Filler) Filler {
	v := validityOf(data)
	if len(v.bits) == 0 {
		return f
	}
	return func(c *Cells, rows []int) error {
		if err := f(c, rows); err != nil {
			return err
		}
		v.mask(c.Spans, rows)
		return nil
	}
}

// each returns a Filler that calls write for each row that is not NULL.
func each(data arrow.ArrayData, write func(dst []byte, r int) ([]byte, error)) Filler {
	v := validityOf(data)
	return func(c *Cells, rows []int) error {
		return c.Build(len(rows), func(dst []byte, i int) ([]byte, bool, error) {
			if v.null(rows[i]) {
				return dst, true, nil
			}
			dst, err := write(dst, rows[i])
			return dst, false, err
		})
	}
}

// All replaces c with the n cells of a dictionary.
func (c *Cells) All(f Filler, n int) error {
	c.own, c.Spans = c.own[:0], slices.Grow(c.Spans[:0], min(n, 1<<20))
	var part Cells
	var rows []int
	for len(c.Spans) < n {
		rows = Count(rows, len(c.Spans), min(n-len(c.Spans), step(1)))
		if err := fill(f, &part, rows); err != nil {
			return fmt.Errorf("in its dictionary: %w", unplaced(err))
		}
		from, to := len(part.Data), 0
		for _, s := range part.Spans {
			if s.size() > 0 {
				from, to = min(from, s.start()), max(to, s.start()+s.size())
			}
		}
		if len(c.own)+to-from > math.MaxInt32-stride {
			return errors.New("its dictionary is larger than 2 GiB")
		}
		for _, s := range part.Spans {
			if s.size() > 0 {
				s += Span(len(c.own)-from) << 32
			}
			c.Spans = append(c.Spans, s)
		}
		c.own = append(c.own, part.Data[min(from, to):to]...)
	}
	c.Data = append(c.own, make([]byte, stride)...)
	c.own = c.Data
	return nil
}
