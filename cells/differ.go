package cells

import (
	"bytes"
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/row"
)

// pair holds a row's position among those of its key on each side, or none.
type pair [2]int32

const none = -1

func (p pair) whole() bool { return p[oldSide] != none && p[newSide] != none }

// number is Row.Number.
func (p pair) number() int {
	if p[newSide] != none {
		return int(p[newSide]) + 1
	}
	return int(p[oldSide]) + 1
}

// edit is a cell that differs, as each side spells it and as it is compared.
type edit struct {
	column         int
	cell, compared [2][]byte
}

// differ works out how one key differs. What it returns is valid until the
// same method is called again. It serves one goroutine.
type differ struct {
	*table
	normalize [2]func(dst []byte, column int, cell []byte) []byte
	// exact is set if both sides' cells are compared as they are.
	exact bool

	views   [2]view
	pairs   []pair
	edited  []edit
	hashes  []xxh3.Uint128
	surplus map[xxh3.Uint128]int32
	left    [2][]int32
	matcher matcher

	scratch, kept []byte
}

func newDiffer(t *table, changes Changes) *differ {
	before, after := changes.Normalizers()
	return &differ{
		table:     t,
		normalize: [2]func([]byte, int, []byte) []byte{before, after},
		exact:     before == nil && after == nil,
		views:     [2]view{{at: t.at[oldSide]}, {at: t.at[newSide]}},
		scratch:   make([]byte, 0, 1<<10),
	}
}

func rowsOf(c *engine.Change) [2][]row.Row { return [2][]row.Row{c.Old, c.Rows} }

// rows returns the rows of a key that differ, in the order of Key.Rows. They
// mean nothing once ctx has ended.
func (d *differ) rows(ctx context.Context, c *engine.Change) []pair {
	if len(c.Old) == 1 && len(c.Rows) == 1 {
		d.pairs = append(d.pairs[:0], pair{0, 0})
		return d.pairs
	}
	d.cancel(c)
	went, came := d.left[oldSide], d.left[newSide]
	d.matcher.reset(len(went), len(came), len(d.values))
	if len(went) > 0 && len(came) > 0 {
		for s, rows := range rowsOf(c) {
			for _, i := range d.left[s] {
				d.views[s].set(rows[i])
				for _, column := range d.values {
					d.matcher.addCell(d.compared(side(s), column))
				}
			}
		}
		d.matcher.match(ctx)
	}

	d.pairs = d.pairs[:0]
	for i, at := range went {
		if d.matcher.partner[i] == none {
			d.pairs = append(d.pairs, pair{at, none})
		}
	}
	for i, at := range came {
		p := pair{none, at}
		if partner := d.matcher.partner[len(went)+i]; partner != none {
			p[oldSide] = went[partner]
		}
		d.pairs = append(d.pairs, p)
	}
	return d.pairs
}

// cancel sets d.left to the rows of each side that have no equal on the other.
// Repeats count, and the earliest ones cancel.
func (d *differ) cancel(c *engine.Change) {
	went, came := d.left[oldSide][:0], d.left[newSide][:0]
	if len(c.Old) == 0 || len(c.Rows) == 0 {
		d.left = [2][]int32{appendRange(went, len(c.Old)), appendRange(came, len(c.Rows))}
		return
	}
	// Clearing a map costs as much as the largest key that it has held.
	if len(c.Old) > 512 || len(d.hashes) > 512 || d.surplus == nil {
		d.surplus = make(map[xxh3.Uint128]int32, len(c.Old))
	}
	clear(d.surplus)
	d.hashes = d.hashes[:0]
	for _, r := range c.Old {
		h := d.hash(oldSide, r)
		d.hashes = append(d.hashes, h)
		d.surplus[h]++
	}
	for i, r := range c.Rows {
		if h := d.hash(newSide, r); d.surplus[h] > 0 {
			d.surplus[h]--
		} else {
			came = append(came, int32(i))
		}
	}
	for i, h := range slices.Backward(d.hashes) {
		if d.surplus[h] > 0 {
			d.surplus[h]--
			went = append(went, int32(i))
		}
	}
	slices.Reverse(went)
	d.left = [2][]int32{went, came}
}

func appendRange(dst []int32, n int) []int32 {
	for i := range int32(n) {
		dst = append(dst, i)
	}
	return dst
}

// hash is equal for rows of one key that are equal under the rules.
func (d *differ) hash(s side, r row.Row) xxh3.Uint128 {
	if d.aligned && d.exact {
		return xxh3.Hash128(r)
	}
	d.views[s].set(r)
	d.kept = d.kept[:0]
	for _, column := range d.values {
		d.kept = row.AppendCell(d.kept, d.compared(s, column))
	}
	return xxh3.Hash128(d.kept)
}

// compared returns a cell of the row in a side's view under the rules. It is
// valid until the next call.
func (d *differ) compared(s side, column int) []byte {
	cell := row.Text(d.views[s].encoded(column))
	if d.normalize[s] == nil {
		return cell
	}
	return d.normalize[s](d.scratch, d.at[s][column], cell)
}

// edits returns the cells in which the rows of a whole pair differ.
func (d *differ) edits(c *engine.Change, p pair) []edit {
	if !p.whole() {
		return nil
	}
	before, after := &d.views[oldSide], &d.views[newSide]
	before.set(c.Old[p[oldSide]])
	after.set(c.Rows[p[newSide]])
	d.edited, d.kept = d.edited[:0], d.kept[:0]
	for _, column := range d.values {
		a, b := before.encoded(column), after.encoded(column)
		if bytes.Equal(a, b) {
			continue
		}
		e := edit{column: column, cell: [2][]byte{row.Text(a), row.Text(b)}}
		e.compared = e.cell
		if !d.exact {
			a, b = d.keep(oldSide, column), d.keep(newSide, column)
			if bytes.Equal(a, b) {
				continue
			}
			e.compared = [2][]byte{row.Text(a), row.Text(b)}
		}
		d.edited = append(d.edited, e)
	}
	return d.edited
}

// keep returns a cell under the rules, encoded, and valid as long as the edits.
func (d *differ) keep(s side, column int) []byte {
	start := len(d.kept)
	d.kept = row.AppendCell(d.kept, d.compared(s, column))
	return d.kept[start : len(d.kept)-1]
}
