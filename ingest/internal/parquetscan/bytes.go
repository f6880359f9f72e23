package parquetscan

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/value"
)

// A locator points cells at the raw bytes of rows, and returns the part of
// their Data that holds them all.
type locator func(c *columnar.Cells, rows []int) (from, to int)

// prefixed locates values that each follow their size. It goes back no further
// than the first row of its last call.
//
//go:noinline
func prefixed(page []byte) locator {
	type mark struct{ row, at int }
	var first, next mark
	return func(c *columnar.Cells, rows []int) (int, int) {
		if rows[0] < next.row {
			next = first
		}
		first = next
		spans, row, at := c.Resize(len(rows)), next.row, next.at
		for i, r := range rows {
			for ; row < r; row++ {
				at += 4 + int(binary.LittleEndian.Uint32(page[at:at+4]))
			}
			size := int(binary.LittleEndian.Uint32(page[at : at+4]))
			spans[i] = columnar.SpanOf(at+4, size)
			row, at = row+1, at+4+size
		}
		c.Data, next = page, mark{row, at}
		return first.at, len(page[:at:len(page)])
	}
}

func fixed(page []byte, size int) locator {
	return func(c *columnar.Cells, rows []int) (int, int) {
		for i := range c.Resize(len(rows)) {
			c.Spans[i] = columnar.SpanOf(rows[i]*size, size)
		}
		c.Data = page
		return rows[0] * size, len(page[: (rows[len(rows)-1]+1)*size : len(page)])
	}
}

func between(raw []byte, offsets []uint32) locator {
	return func(c *columnar.Cells, rows []int) (int, int) {
		for i := range c.Resize(len(rows)) {
			from, to := int(offsets[rows[i]]), int(offsets[rows[i]+1])
			c.Spans[i] = columnar.SpanOf(from, len(raw[from:to:len(raw)]))
		}
		c.Data = raw
		return int(offsets[rows[0]]), int(offsets[rows[len(rows)-1]+1])
	}
}

// convert returns a Filler of values that are stored as bytes.
func (n *node) convert(locate locator) columnar.Filler {
	write := value.AppendBinary
	switch t := n.field.Type.(type) {
	case *arrow.StringType, *extensions.JSONType:
		return func(c *columnar.Cells, rows []int) error { return c.CheckText(locate(c, rows)) }
	case arrow.DecimalType:
		var d columnar.Decimal
		write = func(dst, raw []byte) []byte { return d.AppendBigEndian(dst, raw, int(t.GetScale())) }
	case *extensions.UUIDType:
		write = value.AppendUUID
	case *arrow.TimestampType:
		write = appendInt96
	case *arrow.MonthDayNanoIntervalType:
		write = appendInterval
	}
	var raw columnar.Cells
	return func(c *columnar.Cells, rows []int) error {
		locate(&raw, rows)
		return c.Build(len(rows), func(dst []byte, i int) ([]byte, bool, error) { return write(dst, raw.Cell(i)), false, nil })
	}
}

// appendInt96 formats nanoseconds of a Julian day. It counts in microseconds
// that may wrap, as Spark does when it writes far dates.
func appendInt96(dst, raw []byte) []byte {
	const epoch, microsPerDay = 2440588, 86_400_000_000
	nanos, day := int64(binary.LittleEndian.Uint64(raw)), int64(int32(binary.LittleEndian.Uint32(raw[8:])))
	micros := (day-epoch)*microsPerDay + nanos/1000
	seconds, nanos := micros/1e6, micros%1e6*1000+nanos%1000
	if nanos < 0 {
		seconds, nanos = seconds-1, nanos+1e9
	}
	var s value.Slot
	return append(dst, s[:s.PutTimestamp(seconds, nanos)]...)
}

func appendInterval(dst, raw []byte) []byte {
	part := func(at int) int64 { return int64(binary.LittleEndian.Uint32(raw[at:])) }
	// DuckDB stores negative months and days here, though the format has none.
	return value.Period{Months: int64(int32(part(0))), Days: int64(int32(part(4))), Seconds: part(8) / 1000, Nanos: part(8) % 1000 * 1e6}.Append(dst)
}
