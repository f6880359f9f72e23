package columnar

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/value"
)

// slots makes room for n fixed-width values, none of whose forms is longer than
// a stride.
func (c *Cells) slots(n int) ([]byte, []Span) {
	size := n*stride + len(value.Slot{})
	c.own = slices.Grow(c.own[:0], size)
	c.Data = c.own[:size]
	return c.Data, c.Resize(n)
}

// put returns a Filler of fixed-width values. Like others that return a hot loop,
// it is not inlined: the compiler would then inline nothing into the loop.
//
//go:noinline
func put[T any](v []T, write func(*value.Slot, T) int) Filler {
	return func(c *Cells, rows []int) error {
		data, spans := c.slots(len(rows))
		at := 0
		for i, r := range rows[:len(spans)] {
			n := write((*value.Slot)(data[at:]), v[r])
			spans[i] = Span(at)<<32 | Span(n)
			at += n
		}
		return nil
	}
}

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func integers[T integer](data arrow.ArrayData) Filler {
	return putByVector(values[T](data, 1), func(s *value.Slot, v T) int { return s.PutInt(int64(v)) }, wholes, asWholes[T], nil)
}

func numeric(data arrow.ArrayData, t arrow.DataType) Filler {
	switch t.ID() {
	case arrow.BOOL:
		bits, offset := buffer(data, 1), data.Offset()
		return truths(func(r int) uint8 { return bits[uint(offset+r)/8] >> (uint(offset+r) % 8) })
	case arrow.INT8:
		return integers[int8](data)
	case arrow.INT16:
		return integers[int16](data)
	case arrow.INT32:
		return integers[int32](data)
	case arrow.INT64:
		return putByVector(values[int64](data, 1), (*value.Slot).PutInt, wholes, nil, nil)
	case arrow.UINT8:
		return integers[uint8](data)
	case arrow.UINT16:
		return integers[uint16](data)
	case arrow.UINT32:
		return integers[uint32](data)
	case arrow.UINT64:
		return put(values[uint64](data, 1), (*value.Slot).PutUint)
	case arrow.FLOAT16:
		return put(values[uint16](data, 1), func(s *value.Slot, v uint16) int { return s.PutFloat32(widenHalf(v)) })
	case arrow.FLOAT32:
		return put(values[float32](data, 1), (*value.Slot).PutFloat32)
	case arrow.FLOAT64:
		return putByVector(values[float64](data, 1), (*value.Slot).PutFloat64, reals, nil, nil)
	}
	return func(*Cells, []int) error { return fmt.Errorf("the type %s is not supported", t) }
}

// truths returns a Filler of booleans, each of which bit gives as 0 or 1.
//
//go:noinline
func truths(bit func(r int) uint8) Filler {
	words := append([]byte("falsetrue"), make([]byte, stride)...)
	return func(c *Cells, rows []int) error {
		spans, table := c.Resize(len(rows)), [2]Span{SpanOf(0, len("false")), SpanOf(len("false"), len("true"))}
		for i, r := range rows {
			spans[i] = table[bit(r)&1]
		}
		c.Data = words
		return nil
	}
}
