package columnar

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// child reads the cells of a nested array's child, mostly in order.
type child struct {
	fill   Filler
	embed  value.Normalizer
	length int
	cells  Cells
	first  int // the row of cells' first
	rows   []int
}

func (d *dictionaries) child(data arrow.ArrayData, field arrow.Field) *child {
	return &child{fill: d.format(data), embed: value.Embedder(value.KindOf(field)), length: data.Len()}
}

func (c *child) cell(r int) ([]byte, error) {
	if r < c.first || r >= c.first+len(c.cells.Spans) {
		if r < 0 || r >= c.length {
			return nil, errOffsets
		}
		// Read ahead only as far as reading has been in order.
		ahead := 1
		if r == c.first+len(c.cells.Spans) {
			ahead = min(2*len(c.cells.Spans)+1, step(1), c.length-r)
		}
		c.first, c.rows = r, Count(c.rows, r, ahead)
		if err := c.fill(&c.cells, c.rows); err != nil {
			return nil, unplaced(err)
		}
	}
	return c.cells.Cell(r - c.first), nil
}

// unplaced drops the position of an error in a child, which is not its row's.
func unplaced(err error) error {
	if cell := (*CellError)(nil); errors.As(err, &cell) {
		return cell.Err
	}
	return err
}

// append appends row r as JSON.
func (c *child) append(dst []byte, r int) ([]byte, error) {
	cell, err := c.cell(r)
	switch {
	case err != nil:
		return nil, err
	case len(dst) > enough+row.MaxSize:
		return nil, ErrTooLarge
	case cell == nil:
		return append(dst, "null"...), nil
	}
	return c.embed(dst, cell)
}

// Close ends a list or an object in which every item is followed by a comma.
func Close(dst []byte, closer byte) []byte { return append(trimComma(dst), closer) }

func trimComma(dst []byte) []byte {
	if last := len(dst) - 1; dst[last] == ',' {
		return dst[:last]
	}
	return dst
}

// CloseObject is Close for an object, whose members it sorts.
func CloseObject(dst []byte, o *value.Objects, mark int) []byte {
	return append(o.Sort(trimComma(dst), mark), '}')
}

// AppendName starts a member of an object.
func AppendName(dst []byte, o *value.Objects, name []byte) []byte {
	start := len(dst)
	dst = value.AppendJSONString(dst, name)
	o.Member(start, len(dst))
	return append(dst, ':')
}

func (d *dictionaries) nested(data arrow.ArrayData, t arrow.NestedType) Filler {
	if m, ok := t.(*arrow.MapType); ok {
		return d.maps(data, m)
	}
	children, names := make([]*child, t.NumFields()), make([][]byte, t.NumFields())
	for i, f := range t.Fields() {
		children[i], names[i] = d.child(data.Children()[i], f), []byte(f.Name)
		if !row.Valid(names[i]) {
			return func(*Cells, []int) error { return errNotUTF8 }
		}
	}
	var objects value.Objects
	switch t := t.(type) {
	case arrow.UnionType:
		return unions(data, t, children, names)
	case *arrow.StructType:
		return each(data, func(dst []byte, r int) (_ []byte, err error) {
			dst, mark := append(dst, '{'), objects.Begin()
			for i, c := range children {
				dst, err = c.append(AppendName(dst, &objects, names[i]), data.Offset()+r)
				if err != nil {
					return nil, err
				}
				dst = append(dst, ',')
			}
			return CloseObject(dst, &objects, mark), nil
		})
	}
	items := itemsOf(data, t)
	return each(data, func(dst []byte, r int) (_ []byte, err error) {
		dst = append(dst, '[')
		for i, end := items(r); i < end; i++ {
			dst, err = children[0].append(dst, i)
			if err != nil {
				return nil, err
			}
			dst = append(dst, ',')
		}
		return Close(dst, ']'), nil
	})
}

// itemsOf returns a function that gives the range of a list's items.
func itemsOf(data arrow.ArrayData, t arrow.DataType) func(r int) (from, to int) {
	switch t := t.(type) {
	case *arrow.FixedSizeListType:
		n := int(t.Len())
		return func(r int) (int, int) { return (data.Offset() + r) * n, (data.Offset() + r + 1) * n }
	case *arrow.ListViewType:
		return viewed(values[int32](data, 1), values[int32](data, 2))
	case *arrow.LargeListViewType:
		return viewed(values[int64](data, 1), values[int64](data, 2))
	case *arrow.LargeListType:
		return ranged(values[int64](data, 1))
	}
	return ranged(values[int32](data, 1))
}

func ranged[T integer](offsets []T) func(int) (int, int) {
	return func(r int) (int, int) { return int(offsets[r]), int(offsets[r+1]) }
}

func viewed[T integer](offsets, sizes []T) func(int) (int, int) {
	return func(r int) (int, int) { return int(offsets[r]), int(offsets[r] + sizes[r]) }
}

// maps writes a map as an object whose names are the forms of its keys.
func (d *dictionaries) maps(data arrow.ArrayData, t *arrow.MapType) Filler {
	entries, items := data.Children()[0], itemsOf(data, t)
	keys, vals := d.child(entries.Children()[0], t.KeyField()), d.child(entries.Children()[1], t.ItemField())
	var objects value.Objects
	return each(data, func(dst []byte, r int) ([]byte, error) {
		dst, mark := append(dst, '{'), objects.Begin()
		for i, end := items(r); i < end; i++ {
			key, err := keys.cell(entries.Offset() + i)
			if err == nil {
				dst, err = vals.append(AppendName(dst, &objects, key), entries.Offset()+i)
			}
			if err != nil {
				return nil, err
			}
			dst = append(dst, ',')
		}
		return CloseObject(dst, &objects, mark), nil
	})
}

// unions writes a union as an object with one member, or as NULL.
func unions(data arrow.ArrayData, t arrow.UnionType, children []*child, names [][]byte) Filler {
	codes, offsets := values[int8](data, 1), values[int32](data, 2)
	return func(c *Cells, rows []int) error {
		return c.Build(len(rows), func(dst []byte, i int) ([]byte, bool, error) {
			which, r := t.ChildIDs()[codes[rows[i]]], data.Offset()+rows[i]
			if t.Mode() == arrow.DenseMode {
				r = int(offsets[rows[i]])
			}
			if cell, err := children[which].cell(r); cell == nil {
				return dst, true, err
			}
			dst, err := children[which].append(append(value.AppendJSONString(append(dst, '{'), names[which]), ':'), r)
			return append(dst, '}'), false, err
		})
	}
}
