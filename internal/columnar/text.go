package columnar

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/row"
)

var errOffsets = errors.New("the data is damaged (its offsets are out of order)")

// text returns a Filler whose cells point into a string array.
func text[T int32 | int64](data arrow.ArrayData, offsets []T) Filler {
	raw, valid := buffer(data, 2), validityOf(data)
	return func(c *Cells, rows []int) error {
		base := int(offsets[rows[0]])
		for len(rows) > 1 && int(offsets[rows[len(rows)-1]+1])-base > math.MaxInt32 {
			rows = rows[:len(rows)/2]
		}
		size := int(offsets[rows[len(rows)-1]+1]) - base
		if size > math.MaxInt32 {
			return &CellError{Err: ErrTooLarge}
		}
		spans, faults := c.Resize(len(rows)), 0
		for i, r := range rows {
			start, end := int(offsets[r])-base, int(offsets[r+1])-base
			spans[i] = SpanOf(start, end-start)
			faults |= start | (end - start) | (size - end)
		}
		if faults < 0 || base+size > len(raw) {
			return errOffsets
		}
		c.Data = raw[base:]
		valid.mask(spans, rows)
		return c.CheckText(0, size)
	}
}

// checked verifies the text of a Filler that lays its cells out in order.
func checked(f Filler) Filler {
	return func(c *Cells, rows []int) error {
		if err := f(c, rows); err != nil {
			return err
		}
		return c.CheckText(0, len(c.own))
	}
}

// binary returns a Filler that formats each value's bytes with write.
func binary(data arrow.ArrayData, t arrow.DataType, write func(dst, raw []byte) []byte) Filler {
	var at func(r int) []byte
	switch t := t.(type) {
	case *arrow.FixedSizeBinaryType:
		raw := buffer(data, 1)
		at = func(r int) []byte { return raw[(data.Offset()+r)*t.ByteWidth:][:t.ByteWidth] }
	case *arrow.BinaryType:
		at = between(buffer(data, 2), values[int32](data, 1))
	case *arrow.LargeBinaryType:
		at = between(buffer(data, 2), values[int64](data, 1))
	default:
		views, buffers := values[arrow.ViewHeader](data, 1), data.Buffers()[2:]
		at = func(r int) []byte {
			v := &views[r]
			if v.IsInline() {
				return v.InlineBytes()
			}
			return buffers[v.BufferIndex()].Bytes()[v.BufferOffset():][:v.Len()]
		}
	}
	return each(data, func(dst []byte, r int) ([]byte, error) {
		raw := at(r)
		if len(raw) > row.MaxSize {
			return nil, ErrTooLarge
		}
		return write(dst, raw), nil
	})
}

func between[T int32 | int64](raw []byte, offsets []T) func(int) []byte {
	return func(r int) []byte { return raw[offsets[r]:offsets[r+1]] }
}
