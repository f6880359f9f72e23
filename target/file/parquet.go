package file

import (
	"bytes"
	"encoding/base64"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/parquet-go/parquet-go"

	"github.com/keydiff/keydiff/engine"
)

// groupRecords is how many record batches make a row group, which is held in
// memory until it is complete.
const groupRecords = 24

type parquetSink struct {
	*parquet.Writer
	values  []parquet.Value
	records int
}

func newParquet(w io.Writer, layout engine.Layout) (rowWriter, error) {
	schema := changesSchema(layout, inParquet)
	// Arrow's readers find here what Parquet's types cannot say, such as a zone.
	var recorded bytes.Buffer
	if err := ipc.NewWriter(&recorded, ipc.WithSchema(schema)).Close(); err != nil {
		return nil, err
	}
	return &recordWriter{schema: schema, cells: newCellRules(layout), sink: &parquetSink{Writer: parquet.NewWriter(w,
		parquet.NewSchema("changes", newParquetGroup(schema.Fields())),
		parquet.KeyValueMetadata("ARROW:schema", base64.StdEncoding.EncodeToString(recorded.Bytes())),
		// These are the choices that every reader supports.
		parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
	)}}, nil
}

// entry is a place in a leaf column: a row of the array that is being walked,
// or with -1 the NULL or empty value of an array above it.
type entry struct{ row, rep, def int }

func (s *parquetSink) Write(record arrow.RecordBatch) error {
	entries := make([]entry, record.NumRows())
	leaves := s.ColumnWriters()
	for _, column := range record.Columns() {
		for r := range entries {
			entries[r] = entry{row: r}
		}
		if err := s.shred(column, true, entries, 0, &leaves); err != nil {
			return err
		}
	}
	s.records++
	if s.records%groupRecords == 0 {
		return s.Flush()
	}
	return nil
}

// shred writes an array that lies inside so many lists to the next leaves. It
// may change entries.
func (s *parquetSink) shred(a arrow.Array, optional bool, entries []entry, lists int, leaves *[]*parquet.ColumnWriter) error {
	for i := range entries {
		if e := &entries[i]; e.row < 0 || a.IsNull(e.row) {
			e.row = -1
		} else if optional {
			e.def++
		}
	}
	switch a := a.(type) {
	case *array.Struct:
		for i := range a.NumField() {
			if err := s.shred(a.Field(i), true, slices.Clone(entries), lists, leaves); err != nil {
				return err
			}
		}
		return nil
	case *array.Map:
		if err := s.shred(a.Keys(), false, itemEntries(a, entries, lists+1), lists+1, leaves); err != nil {
			return err
		}
		return s.shred(a.Items(), true, itemEntries(a, entries, lists+1), lists+1, leaves)
	case *array.List:
		return s.shred(a.ListValues(), true, itemEntries(a, entries, lists+1), lists+1, leaves)
	}
	at, column := parquetValues(a), len(s.ColumnWriters())-len(*leaves)
	s.values = s.values[:0]
	for _, e := range entries {
		var v parquet.Value
		if e.row >= 0 {
			v = at(e.row)
		}
		s.values = append(s.values, v.Level(e.rep, e.def, column))
	}
	_, err := (*leaves)[0].WriteRowValues(s.values)
	*leaves = (*leaves)[1:]
	return err
}

// itemEntries replaces each list that has items with those items.
func itemEntries(a array.ListLike, entries []entry, rep int) (items []entry) {
	for _, e := range entries {
		var from, to int64
		if e.row >= 0 {
			from, to = a.ValueOffsets(e.row)
		}
		if from == to {
			items = append(items, entry{-1, e.rep, e.def})
		}
		for r := from; r < to; r++ {
			items, e.rep = append(items, entry{int(r), e.rep, e.def + 1}), rep
		}
	}
	return items
}

// parquetValues returns a reader of a leaf array that columnar.Decode made.
func parquetValues(a arrow.Array) func(r int) parquet.Value {
	switch a := a.(type) {
	case array.ExtensionArray:
		return parquetValues(a.Storage())
	case *array.Boolean:
		return func(r int) parquet.Value { return parquet.BooleanValue(a.Value(r)) }
	case *array.Float32:
		return func(r int) parquet.Value { return parquet.FloatValue(a.Value(r)) }
	case *array.Float64:
		return func(r int) parquet.Value { return parquet.DoubleValue(a.Value(r)) }
	case *array.FixedSizeBinary:
		return func(r int) parquet.Value { return parquet.FixedLenByteArrayValue(a.Value(r)) }
	case array.BinaryLike:
		raw := a.ValueBytes()
		return func(r int) parquet.Value { return parquet.ByteArrayValue(raw[a.ValueOffset64(r):][:a.ValueLen(r)]) }
	}
	raw, t := a.Data().Buffers()[1].Bytes(), a.DataType().(arrow.FixedWidthDataType)
	size, signed := t.Bytes(), !arrow.IsUnsignedInteger(t.ID())
	if d, ok := t.(arrow.DecimalType); ok && d.GetPrecision() <= int32Digits {
		return func(r int) parquet.Value { return parquet.Int32Value(arrow.GetData[int32](raw[r*size:])[0]) }
	} else if ok && d.GetPrecision() > int64Digits {
		return func(r int) parquet.Value {
			v := slices.Clone(raw[r*size:][:size])
			slices.Reverse(v)
			return parquet.FixedLenByteArrayValue(v)
		}
	}
	return func(r int) parquet.Value {
		if size >= 8 {
			return parquet.Int64Value(arrow.GetData[int64](raw[r*size:])[0])
		}
		var v int32
		if signed {
			v = int32(int8(raw[(r+1)*size-1]) >> 7)
		}
		for _, b := range slices.Backward(raw[r*size:][:size]) {
			v = v<<8 | int32(b)
		}
		return parquet.Int32Value(v)
	}
}
