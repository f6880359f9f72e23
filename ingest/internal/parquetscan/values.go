package parquetscan

import (
	"encoding/binary"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"github.com/keydiff/keydiff/internal/columnar"
)

// decoded holds the buffers of encodings that are decoded a page at a time.
type decoded struct {
	raw     []byte
	offsets []uint32
	int32s  []int32
	int64s  []int64
}

// decode returns a Filler of a page's values, of which there are at most n.
func (l *leaf) decode(encoding format.Encoding, page []byte, n int) (f columnar.Filler, err error) {
	if len(page) == 0 {
		encoding = format.Plain
	}
	d := &l.decoded
	switch {
	case encoding == format.Plain:
		return l.plain(page), nil
	case encoding == format.PlainDictionary, encoding == format.RLEDictionary: //nolint:staticcheck // writers still use the older name
		return lookUp(&hybrid{data: page[1:], width: uint(page[0])}, &l.dictionary), nil
	case encoding == format.RLE && l.physical == format.Boolean:
		runs, _ := cutPrefixed(page)
		words := new(columnar.Cells)
		return lookUp(runsOf(runs, 1), words), words.All(l.plain([]byte{0b10}), 2)
	case encoding == format.ByteStreamSplit && l.size > 0:
		d.raw, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(d.raw, page, l.size)
		f = l.plain(d.raw)
	case encoding == format.DeltaBinaryPacked && l.physical == format.Int32 && deltaFits(page, n):
		d.int32s, err = new(delta.BinaryPackedEncoding).DecodeInt32(d.int32s, page)
		f = l.plain(arrow.GetBytes(d.int32s))
	case encoding == format.DeltaBinaryPacked && l.physical == format.Int64 && deltaFits(page, n):
		d.int64s, err = new(delta.BinaryPackedEncoding).DecodeInt64(d.int64s, page)
		f = l.plain(arrow.GetBytes(d.int64s))
	case encoding == format.DeltaLengthByteArray && l.isBytes() && deltaFits(page, n):
		d.raw, d.offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(d.raw, page, d.offsets)
		f = l.convert(between(d.raw, d.offsets))
	case encoding == format.DeltaByteArray && l.isBytes() && deltaFits(page, n):
		d.raw, d.offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(d.raw, page, d.offsets)
		f = l.convert(between(d.raw, d.offsets))
	default:
		return nil, fmt.Errorf("a page of %s in the encoding %s is damaged or not supported", l.physical, encoding)
	}
	if err != nil {
		return nil, damaged("a page in the encoding %s cannot be read", encoding)
	}
	return f, nil
}

// deltaFits reports whether the third number of a delta header, the count that
// the decoder allocates for, is at most n.
func deltaFits(page []byte, n int) bool {
	var count uint64
	for range 3 {
		v, size := binary.Uvarint(page)
		count, page = v, page[max(size, 0):]
	}
	return count <= uint64(n)
}

func lookUp(h *hybrid, table *columnar.Cells) columnar.Filler {
	return func(c *columnar.Cells, rows []int) error {
		h.lookUp(c.Resize(len(rows)), rows, table.Spans)
		c.Data = table.Data
		return nil
	}
}

// plain returns a Filler of values in the PLAIN encoding. Most are laid out as
// Arrow has them.
func (n *node) plain(page []byte) columnar.Filler {
	t := n.field.Type
	switch d, isDecimal := t.(arrow.DecimalType); {
	case n.physical == format.ByteArray:
		return n.convert(prefixed(page))
	case n.physical == format.Int96, n.physical == format.FixedLenByteArray && t.ID() != arrow.FLOAT16:
		return n.convert(fixed(page, n.size))
	case isDecimal && n.size == 4:
		t = &arrow.Decimal32Type{Precision: d.GetPrecision(), Scale: d.GetScale()}
	case isDecimal:
		t = &arrow.Decimal64Type{Precision: d.GetPrecision(), Scale: d.GetScale()}
	case arrow.IsSignedInteger(t.ID()) && n.size == 4:
		t = arrow.PrimitiveTypes.Int32
	case arrow.IsUnsignedInteger(t.ID()) && n.size == 4:
		t = arrow.PrimitiveTypes.Uint32
	}
	return columnar.Format(array.NewData(t, 0, []*memory.Buffer{nil, memory.NewBufferBytes(page[:len(page):len(page)])}, nil, 0, 0))
}
