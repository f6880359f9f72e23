package columnar

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// Decode returns rows as a batch of the schema's types, in memory of its own
// that the garbage collector frees. Each row need be valid only until the next.
func Decode(schema *arrow.Schema, rows iter.Seq[row.Row]) (arrow.RecordBatch, error) {
	var all row.Row
	n := 0
	for r := range rows {
		if len(r) > cap(all)-len(all) {
			all = slices.Grow(all, len(all)+len(r)) // doubling copies less than append would
		}
		all, n = append(all, r...), n+1
	}
	return decodeRows(schema, all, n)
}

// decodeRows is Decode for n rows that lie end to end.
func decodeRows(schema *arrow.Schema, all row.Row, n int) (arrow.RecordBatch, error) {
	if len(all) > math.MaxInt32 {
		return nil, errors.New("a batch is larger than 2 GiB; use a smaller batch size")
	}
	ends, width := simd.Ends([]int32{0}, all), schema.NumFields()
	if len(ends)-1 != n*width {
		return nil, fmt.Errorf("%d rows of %d columns have %d cells", n, width, len(ends)-1)
	}
	columns, cells := make([]arrow.Array, width), make([][]byte, n)
	for i, f := range schema.Fields() {
		for r := range cells {
			at := r*width + i
			cells[r] = row.Text(all[ends[at] : ends[at+1]-1])
		}
		data, err := DecodeColumn(f.Type, cells)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(schema, columns, int64(n)), nil
}

// DecodeColumn returns an array of cells, of which nil is NULL.
func DecodeColumn(t arrow.DataType, cells [][]byte) (arrow.ArrayData, error) {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return decodeExtension(t, cells)
	case *arrow.NullType:
		return array.NewData(t, len(cells), []*memory.Buffer{nil}, nil, len(cells), 0), nil
	case *arrow.DictionaryType:
		return decodeDictionary(t, cells)
	case *arrow.RunEndEncodedType:
		return decodeRuns(t, cells)
	case arrow.NestedType:
		return decodeNested(t, cells)
	case arrow.BinaryDataType:
		return decodeBytes(t, cells)
	case *arrow.BooleanType:
		bits := make([]byte, bitutil.BytesForBits(int64(len(cells))))
		err := eachForm(t, cells, func(i int, form []byte) bool {
			bitutil.SetBitTo(bits, i, form[0] == 't')
			return true
		})
		return newData(t, cells, nil, bits), err
	case arrow.FixedWidthDataType:
		size, parse := t.Bytes(), parser(t)
		raw := make([]byte, size*len(cells))
		err := eachForm(t, cells, func(i int, form []byte) bool { return parse(raw[i*size:][:size], form) })
		return newData(t, cells, nil, raw), err
	}
	return nil, fmt.Errorf("the type %s is not supported", t)
}

// eachForm passes store the form of each cell that is not NULL. A deleted key
// may be spelt as an earlier dump had it, so any spelling is taken.
func eachForm(t arrow.DataType, cells [][]byte, store func(i int, form []byte) bool) (err error) {
	kind := value.KindOf(arrow.Field{Type: t})
	if t.ID() == arrow.DATE64 {
		kind = value.Timestamp
	}
	read := value.Type{Kind: kind}.Normalizer()
	// The parsers of these kinds refuse whatever they do not read rightly.
	direct := kind == value.Int || kind == value.Float || kind == value.Timestamp || kind == value.TimestampTZ
	var form []byte
	for i, cell := range cells {
		if cell == nil || (direct || kind == value.Date && len(cell) == len(time.DateOnly)) && store(i, cell) {
			continue
		}
		if read == nil {
			form = cell
		} else {
			form, err = read(form[:0], cell)
		}
		if err != nil {
			return err
		}
		if !store(i, form) {
			return fmt.Errorf("%.60q does not fit the type %s", cell, t)
		}
	}
	return nil
}

// newData returns an array with the validity of cells and then buffers.
func newData(t arrow.DataType, cells [][]byte, children []arrow.ArrayData, buffers ...[]byte) *array.Data {
	bits, nulls := make([]byte, bitutil.BytesForBits(int64(len(cells)))), 0
	for i, cell := range cells {
		if cell == nil {
			nulls++
		} else {
			bitutil.SetBit(bits, i)
		}
	}
	all := []*memory.Buffer{memory.NewBufferBytes(bits)}
	for _, b := range buffers {
		all = append(all, memory.NewBufferBytes(b))
	}
	return array.NewData(t, len(cells), all, children, nulls, 0)
}
