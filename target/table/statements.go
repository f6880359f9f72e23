package table

import (
	"context"
	"iter"
	"slices"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/slab"
	"github.com/keydiff/keydiff/row"
)

// statementSize bounds the rows of one statement, far below what a server takes.
const statementSize = 64 << 20

// split yields a statement in parts, each with the positions of its rows. The rows
// of a part are NULL in the same Match columns, which come first in them. Matching
// those with IS NULL and the others with = lets every database use its index.
func split(s database.Statement) iter.Seq2[database.Statement, []int] {
	return func(yield func(database.Statement, []int) bool) {
		lead := 0
		if len(s.Match) > 0 {
			lead = slices.Index(s.Columns, s.Match[len(s.Match)-1]) + 1
		}
		type group struct {
			null    string
			members []int
			size    int
		}
		var groups []*group
		open := map[string]*group{}
		null := make([]byte, lead)
		for i, r := range s.Rows {
			size := len(r)
			for column := range null {
				null[column] = r[0] / row.End // 1 only for a NULL cell
				_, r = r.Cut()
			}
			g := open[string(null)]
			if g == nil || g.size > statementSize {
				g = &group{null: string(null)}
				open[g.null], groups = g, append(groups, g)
			}
			g.members, g.size = append(g.members, i), g.size+size
		}
		for _, g := range groups {
			part := s
			part.Match = nil
			for _, at := range s.Match {
				if g.null[slices.Index(s.Columns, at)] == 1 {
					part.Null = append(part.Null, at)
				} else {
					part.Match = append(part.Match, at)
				}
			}
			if len(groups) > 1 {
				part.Rows = make([]row.Row, len(g.members))
				for i, member := range g.members {
					part.Rows[i] = s.Rows[member]
				}
			}
			if !yield(part, g.members) {
				return
			}
		}
	}
}

// operation is a Session's Select, Update or Delete.
type operation func(context.Context, database.Statement, func(given int, cells [][]byte)) error

// run passes each the rows that match, with the position of their given row.
func run(ctx context.Context, do operation, s database.Statement, each func(given int, cells [][]byte)) error {
	for part, members := range split(s) {
		if err := do(ctx, part, func(i int, cells [][]byte) { each(members[i], cells) }); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) query(ctx context.Context, s database.Statement, each func(given int, cells [][]byte)) error {
	return run(ctx, w.session.Select, s, each)
}

// soughtOf returns those of a key's columns that a lookup compares.
func (w *writer) soughtOf(key []int) (columns []int) {
	for part, at := range key {
		if w.sought[part] {
			columns = append(columns, at)
		}
	}
	return columns
}

// eachRow passes each the cells, in some columns, of the rows that the table has for
// items. The server compares as its index does, and this by value.
func (w *writer) eachRow(ctx context.Context, items []*item, more []int, each func(it *item, cells [][]byte)) error {
	s := database.Statement{Columns: w.Key, Match: w.soughtOf(w.Key), Seeks: w.Indexed, List: slices.Concat(w.Written, more)}
	s.Rows = make([]row.Row, 0, len(items))
	owners := make([]*item, 0, len(items))
	for _, it := range items {
		for _, key := range it.keys {
			s.Rows, owners = append(s.Rows, key), append(owners, it)
		}
	}
	return w.query(ctx, s, func(i int, cells [][]byte) {
		if w.holdsKey(cells, s.Rows[i]) {
			each(owners[i], cells)
		}
	})
}

func (w *writer) holdsKey(cells [][]byte, key row.Row) bool {
	for _, at := range w.Key {
		var cell []byte
		cell, key = key.Cut()
		if !w.slots[at].equal(cell, cells[at], false) {
			return false
		}
	}
	return true
}

// look reads the rows that the table has for items.
func (w *writer) look(ctx context.Context, items []*item, into *slab.Arena) error {
	for _, it := range items {
		it.old = nil
	}
	return w.eachRow(ctx, items, w.id, func(it *item, cells [][]byte) {
		it.old = append(it.old, stored{w.encode(into, cells[:len(w.Written)]), w.encode(into, cells[len(w.Written):])})
	})
}

func (w *writer) encode(into *slab.Arena, cells [][]byte) row.Row {
	w.line = w.line[:0]
	for _, cell := range cells {
		w.line = row.AppendCell(w.line, cell)
	}
	return into.Hold(w.line)
}

// pick returns a row's cells in some columns.
func (w *writer) pick(r row.Row, columns []int) row.Row {
	w.line = w.appendCells(w.line[:0], r, columns)
	return w.try.Hold(w.line)
}

func (w *writer) appendCells(dst, r row.Row, columns []int) row.Row {
	if len(columns) == 0 {
		return dst
	}
	w.cells = w.cells[:0]
	for range slices.Max(columns) + 1 {
		var cell []byte
		cell, r = r.Cut()
		w.cells = append(w.cells, cell)
	}
	for _, at := range columns {
		dst = row.AppendCell(dst, w.cells[at])
	}
	return dst
}

// locate returns the statement that matches the old rows of edits. It also gives the
// cells of their new rows in some columns.
func (w *writer) locate(edits []edit, given []int) database.Statement {
	s := database.Statement{Columns: slices.Concat(w.oldKey, w.id, given), Match: slices.Concat(w.soughtOf(w.oldKey), w.id),
		Seeks: w.Indexed || w.table.IDSeeks, Rows: make([]row.Row, len(edits))}
	for i, e := range edits {
		w.line = append(w.appendCells(w.line[:0], e.old.cells, w.Key), e.old.id...)
		w.line = w.appendCells(w.line, e.next, given)
		s.Rows[i] = w.try.Hold(w.line)
	}
	return s
}

// exists reports for each of some values of indexed columns whether a row has it.
func (w *writer) exists(ctx context.Context, columns []int, values []row.Row) ([]bool, error) {
	found := make([]bool, len(values))
	s := database.Statement{Columns: columns, Rows: values, Match: columns, Seeks: true}
	return found, w.query(ctx, s, func(i int, _ [][]byte) { found[i] = true })
}
