package parquetscan

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// nest assembles a nested column's JSON from the levels of its leaves.
type nest struct {
	column  *node
	leaves  []*leaf // of the whole file, as far as this column's
	embed   []value.Normalizer
	objects value.Objects
	row     int
	key     []byte
}

func newNest(column *node, leaves []*leaf) *nest {
	n := &nest{column: column, leaves: leaves}
	for _, l := range leaves[column.first:column.end] {
		n.embed = append(n.embed, value.Embedder(value.KindOf(l.field)))
	}
	return n
}

func (n *nest) fill(c *columnar.Cells, rows []int) error {
	return c.Build(len(rows), func(dst []byte, i int) ([]byte, bool, error) {
		for _, l := range n.leaves[n.column.first:n.column.end] {
			if err := l.skipRows(rows[i] - n.row); err != nil {
				return nil, false, err
			}
		}
		n.row = rows[i] + 1
		out, err := n.append(dst, n.column)
		return out, err == nil && out[len(dst)] == 'n', err
	})
}

// append takes one value of a node from its leaves.
func (n *nest) append(dst []byte, at *node) ([]byte, error) {
	lead := n.leaves[at.first]
	def, _, err := lead.peek()
	shape := at.field.Type.ID()
	switch {
	case err != nil:
		return nil, err
	case len(dst) > 2*row.MaxSize:
		return nil, columnar.ErrTooLarge
	case def < at.def:
		return append(dst, "null"...), n.pass(at)
	case at.children == nil:
		cell, err := lead.value()
		if err != nil {
			return nil, err
		}
		return n.embed[at.first-n.column.first](dst, cell)
	case shape == arrow.STRUCT:
		dst, mark := append(dst, '{'), n.objects.Begin()
		for _, child := range at.children {
			dst, err = n.append(columnar.AppendName(dst, &n.objects, []byte(child.field.Name)), child)
			if err != nil {
				return nil, err
			}
			dst = append(dst, ',')
		}
		return columnar.CloseObject(dst, &n.objects, mark), nil
	case def == at.def && shape == arrow.LIST:
		return append(dst, "[]"...), n.pass(at)
	case def == at.def:
		return append(dst, "{}"...), n.pass(at)
	}
	return n.items(dst, at)
}

// items takes a list or a map that is not empty.
func (n *nest) items(dst []byte, at *node) (_ []byte, err error) {
	isMap, mark := len(at.children) == 2, n.objects.Begin()
	dst = append(dst, '[')
	if isMap {
		dst[len(dst)-1] = '{'
	}
	for rep := at.rep; rep == at.rep; {
		if isMap {
			start := len(dst)
			dst, err = n.append(dst, at.children[0])
			if err != nil {
				return nil, err
			}
			n.key = append(n.key[:0], value.Unembed(dst[start:], value.Text)...)
			dst = columnar.AppendName(dst[:start], &n.objects, n.key)
		}
		dst, err = n.append(dst, at.children[len(at.children)-1])
		if err != nil {
			return nil, err
		}
		dst = append(dst, ',')
		_, rep, err = n.leaves[at.first].peek()
		if err != nil {
			return nil, err
		}
	}
	if isMap {
		return columnar.CloseObject(dst, &n.objects, mark), nil
	}
	return columnar.Close(dst, ']'), nil
}

// pass takes the entry that each leaf has for a NULL or empty node.
func (n *nest) pass(at *node) error {
	for _, l := range n.leaves[at.first:at.end] {
		if _, _, err := l.peek(); err != nil {
			return err
		}
		if err := l.take(0); err != nil {
			return err
		}
	}
	return nil
}

// peek returns the levels of the next entry, which are 0 at the end.
func (l *leaf) peek() (def, rep uint8, err error) {
	if l.from+l.entry == l.upto {
		if int64(l.upto) == l.entries {
			return 0, 0, nil
		}
		if err := l.seek(l.upto); err != nil {
			return 0, 0, err
		}
	}
	def = l.def
	if len(l.defs) > 0 {
		def = l.defs[l.entry]
	}
	if l.rep > 0 {
		rep = l.reps[l.entry]
	}
	return def, rep, nil
}

// take passes the entry that peek saw, which has so many values.
func (l *leaf) take(values int) error {
	if l.from+l.entry == l.upto {
		return damaged("a column has fewer values than its row group")
	}
	l.entry, l.taken = l.entry+1, l.taken+values
	return nil
}

// value takes the entry that peek saw, which has a value. It formats those
// after it too, as far as reading has been in order.
func (l *leaf) value() ([]byte, error) {
	if ahead := len(l.cells.Spans); ahead == 0 || l.taken >= l.cellsFrom+ahead {
		if l.taken > l.cellsFrom+ahead {
			ahead = 0
		}
		n := min(2*ahead+1, 256, l.upto-l.from-l.entry)
		if len(l.defs) > 0 {
			n = bytes.Count(l.defs[l.entry:l.entry+n], []byte{l.def})
		}
		l.cellsFrom, l.wanted = l.taken, columnar.Count(l.wanted, l.taken, n)
		if err := l.values(&l.cells, l.wanted); err != nil {
			return nil, err
		}
	}
	return l.cells.Cell(l.taken - l.cellsFrom), l.take(1)
}

// skipRows passes the entries of n rows.
func (l *leaf) skipRows(n int) error {
	for first := true; ; first = false {
		def, rep, err := l.peek()
		if err != nil || rep == 0 && n == 0 {
			return err
		}
		if first && rep != 0 {
			return damaged("the parts of a nested value do not match")
		}
		if rep == 0 {
			n--
		}
		values := 0
		if def == l.def {
			values = 1
		}
		if err := l.take(values); err != nil {
			return err
		}
	}
}
