package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/database"
)

// guard keeps a foreign key's action from firing on a delete, or on an update.
type guard struct {
	onDelete bool
	// link is set if the rows that it reaches are the table's own.
	link bool
	// An update fires it by changing one of columns, which are written, or one of
	// observed, whose new values only the server knows.
	columns, observed []int
	// fires is the condition that row t has rows for the action to reach. It is
	// empty if those cannot be seen.
	fires string
	// allowed is set if the run may fire it, for a row that goes for good.
	allowed bool
	cause   error
}

func (b *binding) mayCascade() bool { return slices.Contains(b.layout.Allow, engine.GuardCascade) }

// reflexive reports whether an update may set off an action on the table's own rows,
// which changes them after the statement has returned them.
func (b *binding) reflexive() bool {
	return slices.ContainsFunc(b.guards, func(g guard) bool { return g.link && !g.onDelete })
}

// columnOf returns the table's column for one as its homes name it.
func (b *binding) columnOf(name string) (database.Column, bool) {
	at := slices.IndexFunc(b.table.Columns, func(c database.Column) bool { return c.Origin == name })
	if at < 0 {
		return database.Column{}, false
	}
	return b.table.Columns[at], true
}

func (b *binding) bindGuards(s database.Session, r database.Reference) {
	if !b.isHome(r.Parent) || b.isHome(r.Child) && !b.isLink(r) {
		return
	}
	var columns, observed []int
	visible := !r.Hidden
	for _, name := range r.To {
		at := b.slotOf(name)
		c, known := b.columnOf(name)
		visible = visible && known
		switch {
		case !known: // a view may have it under a name that could not be traced
			columns = append(columns, slices.DeleteFunc(slices.Clone(b.Written), func(at int) bool { return b.Columns[at].Origin != "" })...)
		case at >= 0 && b.slots[at].verified:
			columns = append(columns, at)
		case at >= 0 || c.Generated || b.table.Triggered || b.table.Veiled:
			observed = append(observed, b.observe(c))
		}
	}
	fires := ""
	if visible {
		fires = b.fires(s, r)
	}
	b.addGuard(r, true, guard{onDelete: true, fires: fires})
	for _, place := range b.table.Place { // a row leaves a partition by a delete
		b.addGuard(r, true, guard{observed: []int{b.observe(place)}, fires: fires})
	}
	if visible && b.table.Collated && observed == nil && columns != nil {
		same := make([]string, len(columns))
		for i, at := range columns {
			same[i] = "t." + b.SQL(s, at) + " IS " + s.Given(at)
		}
		fires += " AND NOT (" + strings.Join(same, " AND ") + ")"
	}
	if len(columns)+len(observed) > 0 {
		b.addGuard(r, false, guard{columns: slices.Compact(slices.Sorted(slices.Values(columns))), observed: observed, fires: fires})
	}
}

// observe returns the position of a column that is read before and after updates.
func (b *binding) observe(c database.Column) int {
	for _, at := range b.observed {
		if b.Columns[at].Name == c.Name {
			return at
		}
	}
	b.observed, b.Columns = append(b.observed, len(b.Columns)), append(b.Columns, c)
	return len(b.Columns) - 1
}

// addGuard completes a guard against a foreign key's action for a delete or an
// update, if it has one.
func (b *binding) addGuard(r database.Reference, ofDelete bool, g guard) {
	action := actionOf(r, ofDelete)
	if action == database.Restrict {
		return
	}
	event, mood, effect, doubt := "changing", "would", "change", ""
	if g.onDelete {
		event = "deleting"
	}
	if ofDelete && action == database.Cascade {
		effect = "delete"
	}
	if g.fires == "" {
		mood, doubt = "could", ", which this role or view cannot look up"
	}
	harm := fmt.Sprintf("%s its row %s %s rows of %s that refer to it by %s%s", event, mood, effect, r.Child, strings.Join(r.From, ", "), doubt)
	returns := b.returns(r, ofDelete, map[*database.Reference]uint8{})
	g.link, g.allowed = b.isLink(r), b.mayCascade() && !returns
	g.cause = fmt.Errorf("%s; pass --allow %s if they should follow", harm, engine.GuardCascade)
	if returns && (len(b.layout.Scope) == 0 || b.mayCascade()) {
		g.cause = fmt.Errorf("%s, and so rows of this table that the source still has", harm)
	}
	sameAs := func(h guard) bool { // as the copies of a key for partitions are
		return h.cause.Error() == g.cause.Error() && slices.Equal(h.observed, g.observed)
	}
	if !slices.ContainsFunc(b.guards, sameAs) {
		b.guards = append(b.guards, g)
	}
}

// bindBlindGuards stands in for the foreign keys that the role is not shown. Those
// could refer to any unique index.
func (b *binding) bindBlindGuards() {
	referable := b.table.View || slices.ContainsFunc(b.table.Indexes, func(index database.Index) bool { return index.Unique })
	if !b.table.Blind || !referable {
		return
	}
	g := guard{allowed: b.mayCascade(), cause: fmt.Errorf("this role is not shown all the tables that may refer to its row; "+
		"grant it SELECT on the whole database, or pass --allow %s", engine.GuardCascade)}
	for _, u := range b.uniques {
		g.columns = append(g.columns, u.columns...)
	}
	if b.table.View {
		g.columns = b.Written
	}
	b.guards = append(b.guards, g, guard{onDelete: true, allowed: g.allowed, cause: g.cause})
}

func actionOf(r database.Reference, onDelete bool) database.Action {
	if onDelete {
		return r.OnDelete
	}
	return r.OnUpdate
}

// returns reports whether an action, or one that it sets off, could reach what the
// run writes. No option allows that, since the table would not equal its source.
func (b *binding) returns(r database.Reference, onDelete bool, seen map[*database.Reference]uint8) bool {
	action := actionOf(r, onDelete)
	deletes := onDelete && action == database.Cascade
	if action == database.Restrict {
		return false
	}
	if written, _ := b.slotsOf(r.From); b.isHome(r.Child) && (deletes || len(written) > 0) {
		return true
	}
	visit := uint8(1)
	if deletes {
		visit = 2
	}
	for i := range b.table.References {
		next := &b.table.References[i]
		touched := deletes || slices.ContainsFunc(next.To, func(name string) bool { return slices.Contains(r.From, name) })
		if next.Parent != r.Child || !touched || seen[next]&visit != 0 {
			continue
		}
		seen[next] |= visit
		if b.returns(*next, deletes, seen) {
			return true
		}
	}
	return false
}

// fires returns the condition that rows refer to row t, other than itself. Where
// cascades are allowed, another scope's row counts only if more rows hang on it.
func (b *binding) fires(s database.Session, r database.Reference) string {
	join := func(parent string, columns []string, child string) string {
		terms := make([]string, len(columns))
		for i, name := range r.To {
			if c, _ := b.columnOf(name); parent == "t" {
				name = c.Name
			}
			terms[i] = parent + "." + s.Quote(name) + " = " + child + "." + s.Quote(columns[i])
		}
		return strings.Join(terms, " AND ")
	}
	condition := join("t", r.From, "c")
	if b.isLink(r) {
		condition += " AND CASE WHEN " + join("t", r.To, "c") + " THEN 0 ELSE 1 END = 1"
		if scope := b.inScope(s, "c"); scope != "" && b.mayCascade() && !b.table.View {
			condition += " AND (" + scope + " OR EXISTS (SELECT 1 FROM " + r.Child + " g WHERE " + join("c", r.From, "g") + "))"
		}
	}
	return "EXISTS (SELECT 1 FROM " + r.Child + " c WHERE " + condition + ")"
}
