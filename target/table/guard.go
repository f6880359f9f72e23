package table

import (
	"context"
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
	// columns are those whose update fires it.
	columns []int
	// fires is the condition that row t has rows for the action to reach. It is
	// empty if those cannot be seen.
	fires string
	// allowed is set if the run may fire it, for a row that goes for good.
	allowed bool
	cause   error
}

func (b *binding) bindGuard(s database.Session, r database.Reference) {
	if !b.isHome(r.Parent) || b.isHome(r.Child) && !b.isLink(r) {
		return
	}
	columns, _ := b.slotsOf(r.To)
	visible := !r.Hidden && !slices.ContainsFunc(r.To, func(name string) bool { return !slices.Contains(namesOf(b.table.Columns), name) })
	if b.table.View && len(columns) < len(r.To) {
		columns = b.Key // the likeliest to be there under another name
	}
	for _, onDelete := range []bool{true, false} {
		action, event := actionOf(r, onDelete), "changing"
		if action == database.Restrict || !onDelete && len(columns) == 0 {
			continue
		}
		effect := "change"
		if onDelete {
			event = "deleting"
			if action == database.Cascade {
				effect = "delete"
			}
		}
		mayCascade := slices.Contains(b.layout.Allow, engine.GuardCascade)
		returns := b.returns(r, onDelete, map[*database.Reference]uint8{})
		g := guard{onDelete: onDelete, link: b.isLink(r), columns: columns, allowed: mayCascade && !returns}
		harm := fmt.Sprintf("%s its row would %s rows of %s that refer to it by %s", event, effect, r.Child, strings.Join(r.From, ", "))
		if visible {
			g.fires = b.fires(s, r, mayCascade)
		} else {
			harm = strings.Replace(harm, "would", "could", 1) + ", which cannot be looked up from here"
		}
		if visible && !onDelete && b.table.Collated {
			same := make([]string, len(columns))
			for i, at := range columns {
				same[i] = "t." + b.SQL(s, at) + " IS " + s.Given(at)
			}
			g.fires += " AND NOT (" + strings.Join(same, " AND ") + ")"
		}
		g.cause = fmt.Errorf("%s; pass --allow %s if they should follow", harm, engine.GuardCascade)
		if returns && (len(b.layout.Scope) == 0 || mayCascade) {
			g.cause = fmt.Errorf("%s, and so rows of this table that the source still has", harm)
		}
		if !slices.ContainsFunc(b.guards, func(h guard) bool { return h.cause.Error() == g.cause.Error() }) { // a partition's copy
			b.guards = append(b.guards, g)
		}
	}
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
func (b *binding) fires(s database.Session, r database.Reference, mayCascade bool) string {
	join := func(parent string, columns []string, child string) string {
		terms := make([]string, len(columns))
		for i := range columns {
			terms[i] = parent + "." + s.Quote(r.To[i]) + " = " + child + "." + s.Quote(columns[i])
		}
		return strings.Join(terms, " AND ")
	}
	condition := join("t", r.From, "c")
	if b.isLink(r) {
		condition += " AND CASE WHEN " + join("t", r.To, "c") + " THEN 0 ELSE 1 END = 1"
		if scope := b.inScope(s, "c"); scope != "" && mayCascade && !b.table.View {
			condition += " AND (" + scope + " OR EXISTS (SELECT 1 FROM " + r.Child + " g WHERE " + join("c", r.From, "g") + "))"
		}
	}
	return "EXISTS (SELECT 1 FROM " + r.Child + " c WHERE " + condition + ")"
}

// guard blames the keys whose deletes, or updates, would fire an action.
func (w *writer) guard(ctx context.Context, edits []edit) error {
	blamed := blame{}
	for _, g := range w.guards {
		var watched []edit
		for _, e := range edits {
			applies := g.onDelete == e.deletes() && (g.onDelete || w.differ(e.old.cells, e.next, g.columns))
			if applies && (!g.allowed || e.detour) {
				watched = append(watched, e)
			}
		}
		if len(watched) == 0 {
			continue
		}
		if g.fires == "" {
			for _, e := range watched {
				blamed[e.item.index] = refusal{cause: g.cause}
			}
			continue
		}
		// While the rows are locked, no one can make a new one refer to them.
		s := w.locate(watched, nil)
		if !g.onDelete {
			s = w.locate(watched, g.columns)
		}
		s.Lock = true
		if err := w.query(ctx, s, func(int, [][]byte) {}); err != nil {
			return err
		}
		s.Lock, s.Also = false, g.fires
		err := w.query(ctx, s, func(i int, _ [][]byte) {
			blamed[watched[i].item.index] = refusal{cause: g.cause, blocked: true, shared: g.link}
		})
		if err != nil {
			return err
		}
	}
	return blamed.orNil()
}
