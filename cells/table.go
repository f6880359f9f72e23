package cells

import (
	"slices"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/row"
)

// side is the old or the new one.
type side int

const (
	oldSide side = iota
	newSide
)

// table lines up the columns of the two sides. It does not change once made.
type table struct {
	columns []Column
	// at gives each column's position in a side's rows, or -1.
	at [2][]int
	// key and values hold the key columns and the other compared ones.
	key, values []int
	hasOld      bool
	// aligned is set if both sides' rows hold just the compared cells, in one order.
	aligned bool
}

func newTable(layout engine.Layout) *table {
	t := &table{key: layout.Key, hasOld: layout.OldSchema != nil}
	newNames := names.Of(layout.Schema)
	var oldNames []string
	if t.hasOld {
		oldNames = names.Of(layout.OldSchema)
	}
	t.at[oldSide] = names.Match(newNames, oldNames)
	shared := make([]bool, len(oldNames))
	for i, name := range newNames {
		at := t.at[oldSide][i]
		if at >= 0 {
			shared[at] = true
		}
		t.columns = append(t.columns, Column{Name: name, InOld: at >= 0, InNew: true})
		t.at[newSide] = append(t.at[newSide], i)
	}
	for i, name := range oldNames {
		if !shared[i] {
			t.columns = append(t.columns, Column{Name: name, InOld: true})
			t.at[oldSide], t.at[newSide] = append(t.at[oldSide], i), append(t.at[newSide], -1)
		}
	}
	for _, i := range layout.Key {
		t.columns[i].Key, t.columns[i].Compared = true, true
	}
	for _, i := range slices.Sorted(slices.Values(layout.Compared)) {
		t.columns[i].Compared = true
		if !t.columns[i].Key {
			t.values = append(t.values, i)
		}
	}
	t.aligned = len(t.key)+len(t.values) == len(t.columns) && slices.Equal(t.at[oldSide], t.at[newSide])
	return t
}

// view gives the cells of one row by column.
type view struct {
	at   []int
	row  row.Row
	ends []int32
}

func (v *view) set(r row.Row) {
	v.row, v.ends = r, simd.Ends(append(v.ends[:0], 0), r)
}

// encoded returns the bytes of a column's cell, which row.Text decodes.
func (v *view) encoded(column int) []byte {
	i := v.at[column]
	return v.row[v.ends[i] : v.ends[i+1]-1]
}

// copyCells copies the cells of a row in the order of at, in which -1 gives nil.
func copyCells(r row.Row, at []int) []*string {
	whole, ends := string(r), simd.Ends([]int32{0}, r)
	texts, cells := make([]string, len(at)), make([]*string, len(at))
	for column, i := range at {
		if i < 0 {
			continue
		}
		if cell := row.Text(r[ends[i] : ends[i+1]-1]); cell != nil {
			texts[column] = whole[ends[i]:][:len(cell)]
			cells[column] = &texts[column]
		}
	}
	return cells
}

func copyKey(key row.Row) (cells []*string) {
	for _, cell := range key.Cells(nil) {
		cells = append(cells, copyCell(cell))
	}
	return cells
}

func copyCell(cell []byte) *string {
	if cell == nil {
		return nil
	}
	return new(string(cell))
}
