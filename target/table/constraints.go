package table

import (
	"slices"

	"github.com/keydiff/keydiff/internal/database"
)

// constraints are the table's, in terms of the written columns. They tell how to
// pair rows and in which order to write them. The server has the last word, so one
// that is missing here costs only tries.
type constraints struct {
	uniques []unique
	links   []link
	guards  []guard
	// pairings are the columns by which a key's old and new rows pair, best first.
	pairings []pairing
	// sought says of each part of the key whether a lookup compares it. One that
	// the best index lacks is left to the client, lest the server pick another.
	sought []bool
	// single is set if a key without NULL parts can have only one row.
	single bool
}

// unique is the written part of a unique index. It is exact if that is all there
// is to the index.
type unique struct {
	columns []int
	exact   bool
}

// link is a foreign key from the table to itself.
type link struct{ from, to []int }

// pairing makes rows that agree in some columns the same row.
type pairing struct {
	columns []int
	// nulls is set if NULLs agree, ruled if cells agree that the list calls equal,
	// and sole if no third row may agree with the two.
	nulls, ruled, sole bool
}

func (b *binding) bindConstraints(s database.Session) {
	b.pairings = []pairing{{columns: b.Written, nulls: true}}
	b.sought = slices.Repeat([]bool{true}, len(b.Key))
	for _, index := range b.table.Indexes {
		b.bindIndex(index)
	}
	compared := slices.DeleteFunc(slices.Clone(b.Written), func(at int) bool { return !b.slots[at].compared || b.isKey(at) })
	verified := slices.DeleteFunc(slices.Clone(compared), func(at int) bool { return !b.slots[at].verified })
	b.pairings = append(b.pairings, pairing{columns: compared, nulls: true}, pairing{columns: compared, nulls: true, ruled: true},
		pairing{columns: verified, nulls: true, ruled: true, sole: true})

	for _, r := range b.table.References {
		from, wholeFrom := b.slotsOf(r.From)
		to, wholeTo := b.slotsOf(r.To)
		known := slices.ContainsFunc(b.links, func(l link) bool { return slices.Equal(l.from, from) && slices.Equal(l.to, to) })
		if b.isLink(r) && wholeFrom && wholeTo && !known {
			b.links = append(b.links, link{from, to})
		}
		b.bindGuards(s, r)
	}
	b.bindBlindGuards()
}

func (b *binding) bindIndex(index database.Index) {
	columns, whole := b.slotsOf(index.Columns)
	for _, c := range b.table.Columns {
		for at := 0; c.Formula != "" && slices.Contains(index.Columns, c.Origin) && at < len(b.slots); at++ {
			if database.Mentions(c.Formula, b.Columns[at].Name) && !slices.Contains(columns, at) {
				columns = append(columns, at)
			}
		}
	}
	exact := whole && !index.Loose
	if index.Unique && len(columns) > 0 {
		b.uniques = append(b.uniques, unique{columns, exact})
	}
	others := slices.DeleteFunc(slices.Clone(columns), b.isKey)
	if index.Unique && exact {
		b.single = b.single || len(others) == 0
		b.pairings = append(b.pairings, pairing{columns: columns})
		if len(others) > 0 && len(others) < len(columns) { // for a key that is respelt
			b.pairings = append(b.pairings, pairing{columns: others})
		}
	}

	var lead []int
	for _, name := range index.Columns {
		at := b.slotOf(name)
		if !b.isKey(at) {
			break
		}
		lead = append(lead, at)
	}
	// Only the first parts of Key tell rows apart; the scope is the same in all.
	covers := !slices.ContainsFunc(b.Key[:len(b.layout.Key)], func(at int) bool { return !slices.Contains(lead, at) })
	if b.Indexed || index.Loose || len(lead) == 0 || !covers && (!index.Unique || len(lead) < len(index.Columns)) {
		return
	}
	b.Indexed = true
	for part := len(b.layout.Key); part < len(b.Key); part++ {
		b.sought[part] = slices.Contains(lead, b.Key[part])
	}
}

// slotsOf returns the slots of those columns that have one, and whether all do.
func (b *binding) slotsOf(columns []string) (slots []int, all bool) {
	for _, name := range columns {
		if at := b.slotOf(name); at >= 0 {
			slots = append(slots, at)
		}
	}
	return slots, len(slots) == len(columns)
}

func (b *binding) isKey(at int) bool { return slices.Contains(b.Key, at) }

func (b *binding) isHome(table string) bool { return slices.Contains(b.table.Homes, table) }

// isLink reports whether a foreign key leads from the table to itself. One between
// two tables of a view is merely what joins them.
func (b *binding) isLink(r database.Reference) bool {
	return b.isHome(r.Child) && b.isHome(r.Parent) && (!b.table.View || r.Child == r.Parent)
}
