package cells

import (
	"cmp"
	"context"
	"slices"

	"github.com/zeebo/xxh3"
)

const (
	// fewPairs is how many pairs of rows are worth comparing one by one.
	fewPairs = 256
	// reach is how many neighbours of the other side a row is compared with.
	reach = 8
	// leads is how many columns get a turn at leading the sort.
	leads = 4
	// manyRows is how many unpaired rows make a sort worth trying first on one in
	// probeShare of them. It is skipped if it pairs under one in fruitless.
	manyRows, probeShare, fruitless = 1 << 16, 32, 100
)

// matcher pairs the rows that a key lost with those that it gained. Two rows
// are alike if at most half of their cells, rounded up, differ in more than
// spaces, letter case or being NULL, and the nearest are paired first.
//
// Comparing every pair is quadratic, so many rows are sorted a few times by
// their most telling columns, and each is compared only with its neighbours.
type matcher struct {
	// Rows are numbered from 0: first the went old ones, then the new.
	went, width int
	// cells holds a hash of each cell, row by row.
	cells []uint32
	// partner holds the number of each row's partner, or none.
	partner []int32

	free    []entry
	waiting [2][]int32
	options []option
	seen    []uint64
	text    []byte
}

// entry is an unpaired row, with the cell by which it is sorted first.
type entry struct {
	lead uint32
	row  int32
}

type option struct {
	distance int
	a, b     int32
}

func (m *matcher) reset(went, came, width int) {
	m.went, m.width, m.cells = went, width, m.cells[:0]
	m.partner = slices.Grow(m.partner[:0], went+came)[:went+came]
	for i := range m.partner {
		m.partner[i] = none
	}
	if went > 0 && came > 0 {
		m.cells = slices.Grow(m.cells, (went+came)*width)
	}
}

func (m *matcher) addCell(cell []byte) {
	m.text = appendLoose(m.text[:0], cell)
	m.cells = append(m.cells, uint32(xxh3.Hash(m.text)))
}

func (m *matcher) row(i int32) []uint32 { return m.cells[int(i)*m.width:][:m.width] }

func (m *matcher) side(i int32) side {
	if int(i) < m.went {
		return oldSide
	}
	return newSide
}

// distance counts the cells in which two rows differ, and stops past limit.
func (m *matcher) distance(i, j int32, limit int) (n int) {
	b := m.row(j)
	for c, cell := range m.row(i) {
		if cell != b[c] {
			n++
			if n > limit {
				break
			}
		}
	}
	return n
}

// match leaves rows unpaired if ctx ends.
func (m *matcher) match(ctx context.Context) {
	m.free = m.free[:0]
	for i := range m.partner {
		m.free = append(m.free, entry{row: int32(i)})
	}
	alike := (m.width + 1) / 2
	if m.finish(alike) {
		return
	}
	order := m.telling()
	// No two rows agree in the other columns.
	least := m.width - len(order)
	if least > alike {
		return
	}
	for _, ceiling := range []int{min(least+1, alike), alike} {
		for lead := range min(leads, max(1, len(order))) {
			columns := slices.Concat(order[lead:], order[:lead])
			if ctx.Err() != nil || !m.promising(columns, ceiling) {
				continue
			}
			m.sort(columns)
			for slack, limit := 0, -1; limit < ceiling; slack = max(1, 2*slack) {
				limit = min(least+slack, ceiling)
				m.pairNeighbours(limit)
				if m.finish(alike) || ctx.Err() != nil {
					return
				}
			}
		}
	}
}

// finish compares every pair of the free rows, if they are few.
func (m *matcher) finish(limit int) bool {
	for s := range m.waiting {
		m.waiting[s] = m.waiting[s][:0]
	}
	for _, e := range m.free {
		m.waiting[m.side(e.row)] = append(m.waiting[m.side(e.row)], e.row)
	}
	went, came := m.waiting[oldSide], m.waiting[newSide]
	if min(len(went), len(came)) > reach && len(went)*len(came) > fewPairs {
		return false
	}
	m.options = m.options[:0]
	for _, a := range went {
		for _, b := range came {
			if d := m.distance(a, b, limit); d <= limit {
				m.options = append(m.options, option{d, a, b})
			}
		}
	}
	slices.SortFunc(m.options, func(x, y option) int {
		return cmp.Or(x.distance-y.distance, int(x.a-y.a), int(x.b-y.b))
	})
	for _, o := range m.options {
		if m.partner[o.a] == none && m.partner[o.b] == none {
			m.partner[o.a], m.partner[o.b] = o.b, o.a
		}
	}
	return true
}
