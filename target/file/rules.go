package file

import (
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// cellRules bring cells to what the columns of a typed file hold, as a table's do.
type cellRules struct {
	rules   engine.Rules
	columns []storedColumn
	// idle is set if no rule changes a cell.
	idle  bool
	cells [][]byte
	form  []byte
}

type storedColumn struct {
	name string
	kind value.Kind
	// convert is nil unless the column has a declared type in place of the source's.
	convert value.Normalizer
}

func newCellRules(layout engine.Layout) *cellRules {
	r := &cellRules{rules: layout.Rules, idle: len(layout.Rules.Null) == 0 && !layout.Rules.EmptyIsNull}
	for _, f := range layout.Schema.Fields() {
		stored, convert := value.Stored(f)
		r.columns = append(r.columns, storedColumn{f.Name, value.KindOf(stored), convert})
		r.idle = r.idle && convert == nil
	}
	return r
}

func (r *cellRules) appendRow(dst row.Row, op engine.Op, source row.Row) (_ row.Row, err error) {
	if r.idle && op != engine.Deleted {
		return append(dst, source...), nil
	}
	r.cells = source.Cells(r.cells[:0])
	for at, cell := range r.cells {
		switch c := &r.columns[at]; {
		case cell == nil, r.isNull(cell, c.kind):
			cell = nil
		case op == engine.Deleted && c.kind.Numeric() && value.Decorated(cell):
			return dst, fmt.Errorf("column %q now holds numbers, so it cannot name the deleted key %.60q; write this run as CSV or JSON Lines", c.name, cell)
		case c.convert != nil:
			r.form, err = c.convert(r.form[:0], cell)
			cell = r.form
		}
		if err != nil {
			return dst, fmt.Errorf("column %q: %w", r.columns[at].name, err)
		}
		dst = row.AppendCell(dst, cell)
	}
	return dst, nil
}

func (r *cellRules) isNull(cell []byte, kind value.Kind) bool {
	return len(cell) == 0 && r.rules.EmptyIsNull && kind != value.Text ||
		slices.ContainsFunc(r.rules.Null, func(null string) bool { return null == string(cell) })
}
