package table

import (
	"cmp"
	"math"
	"slices"
)

// graph has a node for each of some members, and then one for each fact. A node
// leads to those that it waits for.
type graph struct {
	members int
	waits   [][]int
}

// graph joins the members that the edits belong to.
func (t *ties) graph(members int, memberOf func(edit int) int) graph {
	g := graph{members, make([][]int, members+len(t.facts))}
	for _, need := range t.needs {
		m := memberOf(need.edit)
		g.waits[m] = append(g.waits[m], members+need.fact)
	}
	for _, give := range t.gives {
		g.waits[members+give.fact] = append(g.waits[members+give.fact], memberOf(give.edit))
	}
	return g
}

// components passes each the sets of nodes that all wait for each other, with a set
// after those that it waits for, and otherwise in the order of the members. This is
// Tarjan's algorithm. The set is valid until each returns.
func (g graph) components(each func(nodes []int)) {
	const done = math.MaxInt
	// low is 0 for a node that has not been visited.
	low := make([]int, len(g.waits))
	var open []int
	type frame struct{ node, depth, next int }
	var path []frame
	enter := func(node int) {
		open = append(open, node)
		low[node] = len(open)
		path = append(path, frame{node: node, depth: len(open)})
	}
	for root := range g.members {
		if low[root] == 0 {
			enter(root)
		}
		for len(path) > 0 {
			f := &path[len(path)-1]
			if f.next < len(g.waits[f.node]) {
				if other := g.waits[f.node][f.next]; low[other] == 0 {
					enter(other)
				} else {
					low[f.node] = min(low[f.node], low[other])
					f.next++
				}
				continue
			}
			if low[f.node] == f.depth {
				each(open[f.depth-1:])
				for _, node := range open[f.depth-1:] {
					low[node] = done
				}
				open = open[:f.depth-1]
			}
			path = path[:len(path)-1]
		}
	}
}

// schedule is edits in an order that meets their needs.
type schedule struct {
	edits []edit
	// cycle has a number above 0 for the edits that wait for each other, by their
	// positions in the ties, and then for the facts that tie them. It is nil if
	// there are none. Such edits go together.
	cycle []int
	// chained is set if an update or a delete shares a step with one that it needs.
	chained bool
}

// schedule uses as few steps as it can. A statement inserts rows in their order, and
// with chain it is trusted to update and delete them so too.
func (t *ties) schedule(chain bool) schedule {
	var cycle []int
	chained := false
	const kinds = int32(editKinds)
	g := t.graph(len(t.edits), func(i int) int { return i })
	// after has the last step that a node stands for, plus one.
	after, cycles := make([]int32, len(g.waits)), 0
	ordered := make([]edit, 0, len(t.edits))
	g.components(func(nodes []int) {
		var ready int32
		for _, node := range nodes {
			for _, other := range g.waits[node] {
				ready = max(ready, after[other])
			}
		}
		if len(nodes) > 1 && cycle == nil {
			cycle = make([]int, len(g.waits))
		}
		last := ready
		for _, node := range nodes {
			if node >= g.members {
				continue
			}
			e, from := t.edits[node], ready
			switch {
			case len(nodes) > 1:
				from = (ready + kinds - 1) / kinds * kinds
				if e.kind == deleteKey {
					e.kind = deleteRow
				}
			case e.kind == insertRow:
				from = max(ready-1, 0)
			case chain && ready > 0 && (ready-1)%kinds == int32(e.kind):
				from, chained = ready-1, true
			}
			e.step = from + (int32(e.kind)-from%kinds+kinds)%kinds
			ordered, last = append(ordered, e), max(last, e.step+1)
		}
		cycles++
		for _, node := range nodes {
			after[node] = last
			if len(nodes) > 1 {
				cycle[node] = cycles
			}
		}
	})
	slices.SortStableFunc(ordered, func(a, b edit) int {
		if a.step != b.step || a.kind == insertRow {
			return cmp.Compare(a.step, b.step)
		}
		return cmp.Compare(a.variant(), b.variant())
	})
	return schedule{ordered, cycle, chained}
}

// variant numbers the statements that one step may need.
func (f form) variant() (n int) {
	for _, set := range [...]bool{f.one, f.detour} {
		n *= 2
		if set {
			n++
		}
	}
	return n
}

// units returns items in sets that must be written together, each after those that
// it needs.
func (t *ties) units(items []*item) (units [][]*item) {
	position := make(map[*item]int, len(items))
	for i, it := range items {
		position[it] = i
	}
	t.graph(len(items), func(i int) int { return position[t.edits[i].item] }).components(func(nodes []int) {
		var unit []*item
		for _, node := range nodes {
			if node < len(items) {
				unit = append(unit, items[node])
			}
		}
		if unit != nil {
			units = append(units, unit)
		}
	})
	return units
}
