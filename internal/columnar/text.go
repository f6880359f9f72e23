package columnar

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/segmentio/asm/utf8"

	"github.com/keydiff/keydiff/row"
)

var errOffsets = errors.New("the data is damaged (its offsets are out of order)")

// text returns a Filler whose cells point into a string array.
func text[T int32 | int64](data arrow.ArrayData, offsets []T) Filler {
	raw, valid := buffer(data, 2), validityOf(data)
	return func(c *Cells, rows []int) error {
		extent := func() int { return int(offsets[rows[len(rows)-1]+1] - offsets[rows[0]]) }
		for len(raw) > math.MaxInt32 && extent() > math.MaxInt32 {
			rows = rows[:len(rows)/2]
			if len(rows) == 0 {
				return &CellError{Err: ErrTooLarge}
			}
		}
		spans := c.Resize(len(rows))
		ascending := between(spans, offsets, rows)
		base, size := int(offsets[rows[0]]), extent()
		if !ascending || base+size > len(raw) {
			return errOffsets
		}
		c.Data = raw[base:]
		valid.mask(spans, rows)
		if !neighbours(rows) {
			return nil // they are being fetched, so a scan has checked them
		}
		readAhead(offsets[rows[0]+len(rows):], len(rows))
		readAhead(c.Data[size:], min(size, enough/16))
		found := utf8.Validate(c.Data[:size])
		if found.IsASCII() || found.IsUTF8() && startWhole(raw[:base+size], offsets[rows[0]:][:len(rows)]) {
			return nil
		}
		return c.checkEach()
	}
}

// startWhole is cutWhole for cells that lie end to end.
func startWhole[T int32 | int64](raw []byte, offsets []T) bool {
	var inside byte
	for _, at := range offsets {
		if uint(at) < uint(len(raw)) {
			inside |= continues(raw[at])
		}
	}
	return inside < 0x80
}

// between sets spans, counted from the first, and reports whether the offsets
// of rows ascend.
func between[T int32 | int64](spans []Span, offsets []T, rows []int) bool {
	base, faults := int(offsets[rows[0]]), 0
	if neighbours(rows) {
		done, ascending := vectorSpans(spans, offsets[rows[0]:])
		start := int(offsets[rows[0]+done]) - base
		for i, offset := range offsets[rows[0]+1:][done:len(spans)] {
			size := int(offset) - base - start
			spans[done+i], faults = SpanOf(start, size), faults|size
			start = int(offset) - base
		}
		return ascending && faults >= 0
	}
	end := 0
	for i, r := range rows {
		start, size := int(offsets[r])-base, int(offsets[r+1]-offsets[r])
		spans[i], faults, end = SpanOf(start, size), faults|size|(start-end), start+size
	}
	return faults >= 0
}

// viewedText returns a Filler of string views. It copies them, since they lie
// in many buffers.
//
//go:noinline
func viewedText(data arrow.ArrayData) Filler {
	const inline = 12
	views, valid := values[[4]uint32](data, 1), validityOf(data)
	// A short view is its own text, so the views are source 0.
	sources := [][]byte{unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(views))), 16*len(views))}
	for i := 2; i < len(data.Buffers()); i++ {
		sources = append(sources, buffer(data, i))
	}
	return func(c *Cells, rows []int) error {
		c.own = slices.Grow(c.own[:0], (len(rows)+1)*stride)
		text, spans, at := c.own[:cap(c.own)], c.Resize(len(rows)), 0
		for i, r := range rows {
			v := &views[r]
			size, source, from := int(v[0]), int(v[2])+1, int(v[3])
			if own := 16*r + 4; size <= inline {
				source, from = 0, own
			}
			switch {
			case valid.null(r):
				spans[i] = 0
				continue
			case size <= stride && from+stride <= len(sources[source]):
				copyStride(text[at:], sources[source][from:])
			case size > row.MaxSize:
				return &CellError{i, ErrTooLarge}
			default:
				text = slices.Grow(append(text[:at], sources[source][from:][:size]...), (len(rows)-i)*stride)
				text = text[:cap(text)]
			}
			spans[i] = SpanOf(at, size)
			at += size
			if at >= enough {
				c.Spans = spans[:i+1]
				break
			}
		}
		c.own, c.Data = text, text
		return c.CheckText(0, at)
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
		at = sliced(buffer(data, 2), values[int32](data, 1))
	case *arrow.LargeBinaryType:
		at = sliced(buffer(data, 2), values[int64](data, 1))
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

func sliced[T int32 | int64](raw []byte, offsets []T) func(int) []byte {
	return func(r int) []byte { return raw[offsets[r]:offsets[r+1]] }
}
