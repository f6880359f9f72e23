package columnar

import (
	"bytes"
	"fmt"
	"uuid"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func decodeExtension(t arrow.ExtensionType, cells [][]byte) (arrow.ArrayData, error) {
	switch t.ExtensionName() {
	case "arrow.uuid":
		raw := make([]byte, 16*len(cells))
		return newData(t, cells, nil, raw), eachForm(t, cells, func(i int, form []byte) bool {
			id, err := uuid.Parse(string(form))
			copy(raw[16*i:], id[:])
			return err == nil
		})
	case "arrow.bool8":
		raw := make([]byte, len(cells))
		return newData(t, cells, nil, raw), eachForm(t, cells, func(i int, form []byte) bool {
			if form[0] == 't' {
				raw[i] = 1
			}
			return true
		})
	}
	storage, err := DecodeColumn(t.StorageType(), cells)
	if err != nil {
		return nil, err
	}
	data := array.NewData(t, len(cells), storage.Buffers(), storage.Children(), storage.NullN(), 0)
	if t.StorageType().ID() == arrow.DICTIONARY {
		data.SetDictionary(storage.Dictionary())
	}
	return data, nil
}

// holds reports whether an integer type holds n, and returns its size.
func holds(t arrow.DataType, n int) (size int, ok bool) {
	size = t.(arrow.FixedWidthDataType).Bytes()
	bits := 8 * size
	if arrow.IsSignedInteger(t.ID()) {
		bits--
	}
	return size, n>>bits <= 0
}

func decodeDictionary(t *arrow.DictionaryType, cells [][]byte) (arrow.ArrayData, error) {
	var distinct [][]byte
	seen, indices := map[string]int{}, make([]int, len(cells))
	for i, cell := range cells {
		index, ok := seen[string(cell)]
		if !ok && cell != nil {
			index, distinct = len(distinct), append(distinct, cell)
			seen[string(cell)] = index
		}
		indices[i] = index
	}
	size, ok := holds(t.IndexType, len(distinct)-1)
	if !ok {
		return nil, fmt.Errorf("%d distinct values do not fit the type %s; use a smaller batch size", len(distinct), t)
	}
	dictionary, err := DecodeColumn(t.ValueType, distinct)
	if err != nil {
		return nil, err
	}
	data := newData(t, cells, nil, pack(indices, size))
	data.SetDictionary(dictionary)
	return data, nil
}

func decodeRuns(t *arrow.RunEndEncodedType, cells [][]byte) (arrow.ArrayData, error) {
	size, ok := holds(t.RunEnds(), len(cells))
	if !ok {
		return nil, fmt.Errorf("%d rows do not fit the type %s; use a smaller batch size", len(cells), t)
	}
	var runs [][]byte
	var ends []int
	for i, cell := range cells {
		if i+1 == len(cells) || !bytes.Equal(cell, cells[i+1]) || (cell == nil) != (cells[i+1] == nil) {
			runs, ends = append(runs, cell), append(ends, i+1)
		}
	}
	inner, err := DecodeColumn(t.Encoded(), runs)
	if err != nil {
		return nil, err
	}
	outer := array.NewData(t.RunEnds(), len(ends), []*memory.Buffer{nil, memory.NewBufferBytes(pack(ends, size))}, nil, 0, 0)
	return array.NewData(t, len(cells), []*memory.Buffer{nil}, []arrow.ArrayData{outer, inner}, 0, 0), nil
}
