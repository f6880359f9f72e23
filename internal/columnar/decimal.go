package columnar

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/value"
)

const maxScale = 1000

func decimals(data arrow.ArrayData, t arrow.DecimalType) Filler {
	switch scale := int(t.GetScale()); {
	case scale < -maxScale || scale > maxScale:
		return func(*Cells, []int) error { return fmt.Errorf("its scale is beyond %d", maxScale) }
	case t.BitWidth() == 32:
		return scaled[int32](data, 1, scale)
	default:
		return scaled[int64](data, t.BitWidth()/64, scale)
	}
}

// scaled returns a Filler of decimals that each take so many words.
//
//go:noinline
func scaled[T int32 | int64](data arrow.ArrayData, words, scale int) Filler {
	all := arrow.GetData[T](buffer(data, 1))
	all = all[min(data.Offset()*words, len(all)):]
	small := func(r int) bool {
		for _, high := range all[r*words+1 : (r+1)*words] {
			if int64(high) != int64(all[r*words])>>63 {
				return false
			}
		}
		return true
	}
	var d Decimal
	general := each(data, func(dst []byte, r int) ([]byte, error) {
		if small(r) {
			return d.Append(dst, int64(all[r*words]), scale), nil
		}
		d.raw = append(d.raw[:0], arrow.GetBytes(all[r*words:(r+1)*words])...)
		slices.Reverse(d.raw)
		return d.AppendBigEndian(dst, d.raw, scale), nil
	})
	if scale < 1 || scale > 8 {
		return general
	}
	return masked(data, func(c *Cells, rows []int) error {
		text, spans := c.slots(len(rows))
		at := 0
		for i, r := range rows {
			if !small(r) {
				return general(c, rows)
			}
			n := (*value.Slot)(text[at:]).PutDecimal(int64(all[r*words]), scale)
			spans[i] = Span(at)<<32 | Span(n)
			at += n
		}
		return nil
	})
}

// Decimal formats unscaled values, and keeps its buffers.
type Decimal struct {
	slot        value.Slot
	big         big.Int
	raw, digits []byte
}

// Append appends the form of a decimal.
func (d *Decimal) Append(dst []byte, unscaled int64, scale int) []byte {
	if 1 <= scale && scale <= 8 {
		return append(dst, d.slot[:d.slot.PutDecimal(unscaled, scale)]...)
	}
	return value.AppendScaled(dst, d.slot[:d.slot.PutInt(unscaled)], scale)
}

// AppendBigEndian is Append for a value in two's complement of any size.
func (d *Decimal) AppendBigEndian(dst, raw []byte, scale int) []byte {
	sign := int8(raw[0]) >> 7
	for len(raw) > 1 && int8(raw[0]) == sign && int8(raw[1])>>7 == sign {
		raw = raw[1:]
	}
	if len(raw) <= 8 {
		v := int64(sign)
		for _, b := range raw {
			v = v<<8 | int64(b)
		}
		return d.Append(dst, v, scale)
	}
	d.digits = d.digits[:0]
	for _, b := range raw {
		d.digits = append(d.digits, b^byte(sign))
	}
	d.big.SetBytes(d.digits)
	if sign < 0 {
		d.big.Not(&d.big)
	}
	d.digits = d.big.Append(d.digits[:0], 10)
	return value.AppendScaled(dst, d.digits, scale)
}
