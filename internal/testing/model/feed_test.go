package model

import (
	"fmt"
	"slices"
)

// changes are what happens to the feed between nights. They mostly keep it fit for
// the table, but need not: the checks work out what must be rejected. None changes
// a record in place, since earlier dumps share them.
var changes = []weighted[func(*scenario)]{
	{5, (*scenario).addKey},
	{3, (*scenario).addRow},
	{6, (*scenario).changeCell},
	{4, (*scenario).deleteKey},
	{2, (*scenario).deleteRow},
	{1, (*scenario).duplicateRow},
	{1, (*scenario).moveRow},
	{4, (*scenario).respell},
	{2, (*scenario).respellKey},
	{4, (*scenario).rotate},
	{2, (*scenario).handOver},
	{3, (*scenario).reparent},
	{2, (*scenario).makeCycle},
}

// spoilers turn a row into one that a table may have to reject, for one night.
var spoilers = []func(s *scenario, r record) record{
	func(_ *scenario, r record) record { return r.with("qty", "-1") },
	func(s *scenario, r record) record {
		c := pick(s.dice, s.drawn()...)
		if c.kind.unfit == "" {
			return r
		}
		return r.with(c.name, c.kind.unfit)
	},
	func(s *scenario, r record) record {
		c := pick(s.dice, s.drawn()...)
		if c.name == "qty" || len(s.feed) < 4 { // JSON Lines has no type for a column of NULLs
			return r
		}
		return r.with(c.name, null)
	},
	func(s *scenario, r record) record {
		if s.unique == nil {
			return r
		}
		return r.with(s.unique.name, pick(s.dice, s.feed...)[s.unique.name])
	},
	func(s *scenario, r record) record {
		if s.parent == nil {
			return r
		}
		return r.with(s.parent.name, s.unused(s.referenced))
	},
}

// advance takes the feed to the next night.
func (s *scenario) advance(earlier [][]record) {
	switch {
	case len(earlier) > 1 && s.chance(10):
		s.feed = slices.Clone(pick(s.dice, earlier[:len(earlier)-1]...))
	case len(earlier) > 0 && s.chance(3):
		s.feed = nil
	case len(s.feed) == 0:
		for range 3 + s.IntN(6) {
			s.addKey()
		}
		fallthrough
	default:
		for range 1 + s.IntN(7) {
			if len(s.feed) > 0 {
				pickWeighted(s.dice, changes)(s)
			}
		}
	}
	for len(s.feed) == 0 && s.source.needsRows {
		s.addKey()
	}
}

func (s *scenario) spoil(feed []record) []record {
	dump := slices.Clone(feed)
	for n := 0; n < 2 && len(dump) > 0 && s.chance(30); n++ {
		i := s.IntN(len(dump))
		dump[i] = pick(s.dice, spoilers...)(s, dump[i])
	}
	return dump
}

// drawn returns the columns whose cells are drawn at random.
func (s *scenario) drawn() []*column {
	return filter(s.columns, func(c *column) bool { return !c.managed })
}

// anyCell draws from few values, so that rows often return to what they were.
func (s *scenario) anyCell(c *column) string {
	switch {
	case c == s.scope:
		return ownScope
	case c.unverified:
		return fmt.Sprint("s", s.IntN(3))
	case c.optional && s.chance(20):
		return null
	case c == s.unique:
		return s.unused(c)
	case c.name == "qty":
		return c.kind.value(s.IntN(quantityLimit))
	case slices.Contains(s.key, c):
		return c.kind.value(s.IntN([]int{16, 5, 3}[len(s.key)-1]))
	}
	return c.kind.value(s.IntN(4))
}

// unused returns a value that no row has now, though one may just have lost it.
func (s *scenario) unused(c *column) string {
	for n := s.IntN(8); ; n++ {
		value := c.kind.value(n)
		taken := func(r record) bool { return s.rules.compared(c, r[c.name]) == s.rules.compared(c, value) }
		if !slices.ContainsFunc(s.feed, taken) {
			return value
		}
	}
}

func (s *scenario) keyOf(r record) string { return r.convert(s.key, s.rules.compared).spell(s.key) }

// rowsOf returns the places in the feed of the rows that share a row's key.
func (s *scenario) rowsOf(r record) (places []int) {
	for i, other := range s.feed {
		if s.keyOf(other) == s.keyOf(r) {
			places = append(places, i)
		}
	}
	return places
}

func (s *scenario) newRow() record {
	return record{}.convert(s.columns, func(c *column, _ string) string { return s.anyCell(c) })
}

// withKeyOf returns a row as the next line of another row's key.
func (s *scenario) withKeyOf(r, other record) record {
	for _, c := range s.key {
		r = r.with(c.name, other[c.name])
	}
	if !s.manyRows {
		return r
	}
	lines := each(s.rowsOf(other), func(i int) string { return canonicalNumber(s.feed[i]["line"]) })
	line := 0
	for slices.Contains(lines, fmt.Sprint(line)) {
		line++
	}
	return r.with("line", fmt.Sprint(line))
}

func (s *scenario) add(r record) {
	s.feed = append(s.feed, r)
	s.pointAnywhere(len(s.feed) - 1)
}

func (s *scenario) addKey() {
	r := s.newRow()
	if len(s.rowsOf(r)) > 0 {
		return
	}
	s.add(r)
	for n := s.IntN(3); n > 0 && s.manyRows; n-- {
		s.add(s.withKeyOf(s.newRow(), r))
	}
}

func (s *scenario) addRow() {
	if r := pick(s.dice, s.feed...); s.manyRows && len(s.rowsOf(r)) < 4 {
		s.add(s.withKeyOf(s.newRow(), r))
	}
}

// set changes a cell. The rows that referred to it mostly follow.
func (s *scenario) set(i int, c *column, cell string) {
	old := s.feed[i][c.name]
	s.feed[i] = s.feed[i].with(c.name, cell)
	if c == s.referenced && s.chance(85) {
		for _, child := range s.referringTo(old) {
			s.feed[child] = s.feed[child].with(s.parent.name, s.parent.byValue(cell))
		}
	}
}

func (s *scenario) changeCell() {
	c := pick(s.dice, filter(s.columns, func(c *column) bool {
		return !slices.Contains(s.key, c) && c != s.parent && c.name != "line"
	})...)
	s.set(s.IntN(len(s.feed)), c, s.anyCell(c))
}

// remove deletes a row. The rows that referred to it mostly move off.
func (s *scenario) remove(i int) {
	gone := s.feed[i]
	s.feed = slices.Delete(s.feed, i, i+1)
	if s.parent != nil && s.chance(85) {
		for _, child := range s.referringTo(gone[s.referenced.name]) {
			s.pointAnywhere(child)
		}
	}
}

func (s *scenario) deleteRow() { s.remove(s.IntN(len(s.feed))) }

func (s *scenario) deleteKey() {
	for _, i := range slices.Backward(s.rowsOf(pick(s.dice, s.feed...))) {
		s.remove(i)
	}
}

func (s *scenario) duplicateRow() {
	if r := pick(s.dice, s.feed...); len(s.rowsOf(r)) < 4 && (s.table == nil || len(s.table.uniques) == 0 || s.chance(20)) {
		s.feed = append(s.feed, r)
	}
}

// moveRow gives a row another key, with its unique value.
func (s *scenario) moveRow() {
	i, other := s.IntN(len(s.feed)), s.newRow()
	if n := len(s.rowsOf(other)); n == 0 || s.manyRows && n < 4 {
		s.feed[i] = s.withKeyOf(s.feed[i], other)
	}
}

func (s *scenario) respell() {
	i, c := s.IntN(len(s.feed)), pick(s.dice, s.columns...)
	if spellings := s.spellings(c, s.feed[i][c.name]); len(spellings) > 0 {
		s.set(i, c, pick(s.dice, spellings...))
	}
}

// respellKey also changes a cell, without which the key would not be delivered.
func (s *scenario) respellKey() {
	r, c := pick(s.dice, s.feed...), pick(s.dice, s.key...)
	spellings := s.spellings(c, r[c.name])
	if len(spellings) == 0 {
		return
	}
	spelling, places := pick(s.dice, spellings...), s.rowsOf(r)
	for _, i := range places {
		s.set(i, c, spelling)
	}
	s.set(places[0], s.column("qty"), s.anyCell(s.column("qty")))
}

// some returns the places of up to four rows.
func (s *scenario) some() []int { return s.Perm(len(s.feed))[:min(len(s.feed), 2+s.IntN(3))] }

// rotate passes unique values round some rows, or line numbers round a key's rows.
func (s *scenario) rotate() {
	c, places := s.unique, s.some()
	if s.manyRows && (c == nil || s.chance(30)) {
		c, places = s.column("line"), s.rowsOf(pick(s.dice, s.feed...))
	}
	if c == nil {
		return
	}
	before := slices.Clone(s.feed)
	for n, i := range places {
		s.feed[i] = before[i].with(c.name, before[places[(n+1)%len(places)]][c.name])
	}
}

// handOver passes unique values along a chain of rows, the first of which takes a
// new one.
func (s *scenario) handOver() {
	if s.unique == nil {
		return
	}
	value := s.unused(s.unique)
	for _, i := range s.some() {
		next := s.feed[i][s.unique.name]
		s.set(i, s.unique, value)
		value = next
	}
}

func (s *scenario) referringTo(cell string) (places []int) {
	for i, r := range s.feed {
		if s.parent != nil && cell != null && s.parent.kind.canonical(r[s.parent.name]) == s.parent.kind.canonical(cell) {
			places = append(places, i)
		}
	}
	return places
}

// point makes one row refer to another, which may come later or be itself.
func (s *scenario) point(from, to int) {
	if s.parent == nil {
		return
	}
	cell := s.feed[to][s.referenced.name]
	if s.rules.compared(s.referenced, cell) == null {
		cell = null
	}
	s.feed[from] = s.feed[from].with(s.parent.name, s.parent.byValue(cell))
}

func (s *scenario) pointAnywhere(i int) {
	if s.parent != nil && s.parent.optional && s.chance(35) {
		s.feed[i] = s.feed[i].with(s.parent.name, null)
		return
	}
	s.point(i, s.IntN(len(s.feed)))
}

func (s *scenario) reparent() { s.pointAnywhere(s.IntN(len(s.feed))) }

func (s *scenario) makeCycle() {
	places := s.some()
	for n, i := range places {
		s.point(i, places[(n+1)%len(places)])
	}
}
