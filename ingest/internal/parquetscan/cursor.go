package parquetscan

import (
	"bytes"
	"errors"

	"github.com/keydiff/keydiff/internal/columnar"
)

// cursor reads the rows of one row group at a time, forwards. It holds a page
// and a dictionary for each leaf.
type cursor struct {
	columnar.Interleaver
	leaves  []*leaf
	nests   []*nest
	fillers []columnar.Filler

	group  *rowGroup
	piece  *piece
	row    int // the first that it can still read
	wanted []int
}

func newCursor(s *source) *cursor {
	c := &cursor{Name: s.name, Schema: s.schema}
	shared := &loader{file: s.file}
	var add func(*node)
	add = func(n *node) {
		for _, child := range n.children {
			add(child)
		}
		if n.children == nil {
			c.leaves = append(c.leaves, &leaf{node: n, loader: shared})
		}
	}
	for _, column := range s.columns {
		add(column)
		if column.children == nil {
			c.fillers = append(c.fillers, c.leaves[column.first].fill)
			continue
		}
		n := newNest(column, c.leaves)
		c.nests, c.fillers = append(c.nests, n), append(c.fillers, n.fill)
	}
	return c
}

func (c *cursor) open(g *rowGroup) {
	c.group = g
	for i, l := range c.leaves {
		l.open(&g.Columns[i].MetaData)
	}
	for _, n := range c.nests {
		n.row = 0
	}
}

// fill is the Filler of a column that is not nested, whose entries are its rows.
func (l *leaf) fill(c *columnar.Cells, rows []int) error {
	if rows[0] >= l.upto {
		if err := l.seek(rows[0]); err != nil {
			return err
		}
	}
	rows = rows[:before(rows, l.upto)]
	if len(l.defs) > 0 {
		return l.fillSparse(c, rows)
	}
	if l.from > 0 {
		l.wanted = append(l.wanted[:0], rows...)
		rows = l.wanted
		for i := range rows {
			rows[i] -= l.from
		}
	}
	return l.values(c, rows)
}

// fillSparse is fill for a page with NULLs, which have no values. Its levels
// are 0 or 1, so its loops can count with them and need not branch.
func (l *leaf) fillSparse(c *columnar.Cells, rows []int) error {
	defs, from, one := l.defs, l.from, []byte{1}
	l.taken += bytes.Count(defs[l.entry:rows[0]-from], one)
	l.entry = rows[0] - from
	if last := rows[len(rows)-1] - from; last-l.entry < len(rows) {
		l.wanted = columnar.Count(l.wanted, l.taken, bytes.Count(defs[l.entry:last+1], one))
	} else {
		l.wanted = l.wanted[:0]
		entry, taken := l.entry, l.taken
		for _, r := range rows {
			entry, taken = r-from, taken+bytes.Count(defs[entry:r-from], one)
			if defs[entry] == 1 {
				l.wanted = append(l.wanted, taken)
			}
		}
	}
	if len(l.wanted) == 0 {
		clear(c.Resize(len(rows)))
		return nil
	}
	if err := l.values(&l.cells, l.wanted); err != nil {
		if cell := (*columnar.CellError)(nil); errors.As(err, &cell) {
			cell.Index = l.holder(rows, cell.Index)
		}
		return err
	}
	if got := len(l.cells.Spans); got < len(l.wanted) {
		rows = rows[:l.holder(rows, got)]
	}
	c.Data, l.cells.Spans = l.cells.Data, append(l.cells.Spans, 0)
	spans, values, next := c.Resize(len(rows)), l.cells.Spans, 0
	for i, r := range rows {
		def := defs[r-from]
		spans[i] = values[next] & -columnar.Span(def)
		next += int(def)
	}
	return nil
}

// holder returns the index in rows of the nth that has a value.
func (l *leaf) holder(rows []int, nth int) int {
	for i, r := range rows {
		nth -= int(l.defs[r-l.from])
		if nth < 0 {
			return i
		}
	}
	return len(rows)
}
