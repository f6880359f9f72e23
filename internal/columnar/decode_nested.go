package columnar

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/keydiff/keydiff/internal/value"
)

// decodeNested splits each cell into the cells of its children, and decodes
// those as columns.
func decodeNested(t arrow.NestedType, cells [][]byte) (arrow.ArrayData, error) {
	fields := t.Fields()
	m, isMap := t.(*arrow.MapType)
	if isMap {
		fields = []arrow.Field{m.KeyField(), m.ItemField()}
	}
	s := splitter{t: t, fields: fields, parts: make([][][]byte, len(fields)), places: map[string][]int{}}
	for i, f := range fields {
		s.kinds, s.places[f.Name] = append(s.kinds, value.KindOf(f)), append(s.places[f.Name], i)
	}
	for _, cell := range cells {
		if !s.split(cell) {
			return nil, fmt.Errorf("%.60q does not fit the type %s", cell, t)
		}
	}
	children := make([]arrow.ArrayData, len(fields))
	for i, f := range fields {
		var err error
		children[i], err = DecodeColumn(f.Type, s.parts[i])
		if err != nil {
			return nil, err
		}
	}
	if isMap {
		children = []arrow.ArrayData{array.NewData(m.Elem(), len(s.parts[0]), []*memory.Buffer{nil}, children, 0, 0)}
	}
	switch t := t.(type) {
	case *arrow.StructType, *arrow.FixedSizeListType:
		return newData(t, cells, children), nil
	case arrow.UnionType:
		buffers := []*memory.Buffer{nil, memory.NewBufferBytes(pack(s.codes, 1))}
		if t.Mode() == arrow.DenseMode {
			buffers = append(buffers, memory.NewBufferBytes(pack(s.starts, 4)))
		}
		return array.NewData(t, len(cells), buffers, children, 0, 0), nil
	}
	size, offsets := t.Layout().Buffers[1].ByteWidth, append(s.starts, len(s.parts[0]))
	if t.ID() != arrow.LIST_VIEW && t.ID() != arrow.LARGE_LIST_VIEW {
		return newData(t, cells, children, pack(offsets, size)), nil
	}
	sizes := make([]int, len(cells))
	for i := range sizes {
		sizes[i] = offsets[i+1] - offsets[i]
	}
	return newData(t, cells, children, pack(s.starts, size), pack(sizes, size)), nil
}

type splitter struct {
	t      arrow.NestedType
	fields []arrow.Field
	kinds  []value.Kind
	places map[string][]int // of the fields with each name

	parts         [][][]byte // the cells of each field
	starts, codes []int
	items         []value.Item
}

func (s *splitter) add(field int, item []byte) {
	s.parts[field] = append(s.parts[field], value.Unembed(item, s.kinds[field]))
}

// pad adds NULLs until every field has n cells, and reports whether none has more.
func (s *splitter) pad(n int) bool {
	for i := range s.parts {
		for len(s.parts[i]) < n {
			s.parts[i] = append(s.parts[i], nil)
		}
		if len(s.parts[i]) > n {
			return false
		}
	}
	return true
}

func (s *splitter) split(cell []byte) (ok bool) {
	_, isList := s.t.(arrow.ListLikeType)
	s.items = s.items[:0]
	if cell != nil {
		s.items, ok = value.Split(s.items, cell, !isList || s.t.ID() == arrow.MAP)
		if !ok {
			return false
		}
	}
	done := len(s.starts)
	switch t := s.t.(type) {
	case *arrow.StructType:
		s.starts = append(s.starts, done)
		for _, item := range s.items {
			places := s.places[string(item.Name)]
			for len(places) > 0 && len(s.parts[places[0]]) > done {
				places = places[1:]
			}
			if len(places) == 0 {
				return false
			}
			s.add(places[0], item.Value)
		}
		return s.pad(done + 1)
	case arrow.UnionType:
		item, places := value.Item{Value: []byte("null")}, []int{0}
		if len(s.items) > 0 {
			item, places = s.items[0], s.places[string(s.items[0].Name)]
		}
		if len(places) == 0 || len(s.fields) == 0 {
			return false
		}
		s.starts, s.codes = append(s.starts, len(s.parts[places[0]])), append(s.codes, int(t.TypeCodes()[places[0]]))
		s.add(places[0], item.Value)
		return t.Mode() == arrow.DenseMode || s.pad(done+1)
	}
	s.starts = append(s.starts, len(s.parts[0]))
	for _, item := range s.items {
		if item.Name != nil {
			s.parts[0] = append(s.parts[0], item.Name)
		}
		s.add(len(s.parts)-1, item.Value)
	}
	if t, fixed := s.t.(*arrow.FixedSizeListType); fixed {
		return (cell == nil || len(s.items) == int(t.Len())) && s.pad((done+1)*int(t.Len()))
	}
	return true
}
