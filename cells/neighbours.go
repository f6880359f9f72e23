package cells

import (
	"cmp"
	"math/bits"
	"slices"
)

// telling returns the columns in which the two sides share a value, those with
// the most shared values first.
func (m *matcher) telling() []int {
	// An open-addressed set of the old side's cells, at most half full. A slot
	// holds a cell and, above it, a flag for each side that has it.
	const inOld, inNew = 1 << 32, 1 << 33
	size := 2 << bits.Len(uint(m.went))
	m.seen = slices.Grow(m.seen[:0], size)[:size]
	shared := make([]int, m.width)
	var order []int
	for c := range m.width {
		clear(m.seen)
		var distinct uint64
		for i := range m.partner {
			cell := m.cells[i*m.width+c]
			at := int(cell) & (size - 1)
			for m.seen[at] != 0 && uint32(m.seen[at]) != cell {
				at = (at + 1) & (size - 1)
			}
			if i < m.went && m.seen[at] == 0 {
				distinct++
				m.seen[at] = inOld | uint64(cell)
			} else if i >= m.went && m.seen[at]&(inOld|inNew) == inOld {
				m.seen[at] |= inNew
				shared[c]++
			}
		}
		// Among millions of distinct cells, some hashes agree by chance.
		if chance := distinct * uint64(len(m.partner)-m.went) >> 32; uint64(shared[c]) > 2*chance {
			order = append(order, c)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return shared[b] - shared[a] })
	return order
}

// promising reports whether sorting by these columns is likely to pair rows. It
// tries a sample taken by the leading cell, which such partners share.
func (m *matcher) promising(order []int, limit int) bool {
	if len(m.free) < manyRows || len(order) == 0 {
		return true
	}
	var sample []entry
	for _, e := range m.free {
		if m.row(e.row)[order[0]]%probeShare == 0 {
			sample = append(sample, e)
		}
	}
	all, tried := m.free, slices.Clone(sample)
	m.free = sample
	m.sort(order)
	m.pairNeighbours(limit)
	paired := len(tried) - len(m.free)
	for _, e := range tried {
		m.partner[e.row] = none
	}
	m.free = all
	return len(tried) < fewPairs || paired*fruitless >= len(tried)
}

// sort orders the free rows by the given columns.
func (m *matcher) sort(order []int) {
	if len(order) > 0 {
		for i, e := range m.free {
			m.free[i].lead = m.row(e.row)[order[0]]
		}
	}
	slices.SortFunc(m.free, func(x, y entry) int {
		if x.lead != y.lead {
			return cmp.Compare(x.lead, y.lead)
		}
		a, b := m.row(x.row), m.row(y.row)
		for _, c := range order {
			if a[c] != b[c] {
				return cmp.Compare(a[c], b[c])
			}
		}
		// Old rows ascend and new ones descend, since pairNeighbours works outwards
		// from where they meet. So rows that tie keep their order.
		if m.side(x.row) == newSide && m.side(y.row) == newSide {
			return int(y.row - x.row)
		}
		return int(x.row - y.row)
	})
}

// pairNeighbours walks the sorted rows, and pairs each with the nearest of the
// last few unpaired rows of the other side, if it is within limit.
func (m *matcher) pairNeighbours(limit int) {
	for s := range m.waiting {
		m.waiting[s] = m.waiting[s][:0]
	}
	for _, e := range m.free {
		s := m.side(e.row)
		others := m.waiting[1-s]
		best, within := none, limit
		for i := len(others) - 1; i >= max(0, len(others)-reach) && within >= 0; i-- {
			if d := m.distance(e.row, others[i], within); d <= within {
				best, within = i, d-1
			}
		}
		if best == none {
			m.waiting[s] = append(m.waiting[s], e.row)
			continue
		}
		m.partner[e.row], m.partner[others[best]] = others[best], e.row
		m.waiting[1-s] = slices.Delete(others, best, best+1)
	}
	m.free = slices.DeleteFunc(m.free, func(e entry) bool { return m.partner[e.row] != none })
}
