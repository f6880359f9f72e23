package model

import (
	"maps"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// indexed returns a row's cells as the table's constraints compare them, without the
// columns' names, so that a reference equals what it refers to.
func (s *scenario) indexed(r record, columns []*column) string {
	return strings.Join(each(columns, func(c *column) string {
		if !s.table.folds {
			return r[c.name]
		}
		if s.db.Product == dbtest.ProductMariaDB {
			return strings.ToLower(strings.TrimRight(r[c.name], " "))
		}
		return strings.ToLower(r[c.name])
	}), "\x01")
}

func (s *scenario) refers(k *foreignKey, from, to record) bool {
	return !from.hasNull(k.from) && s.indexed(from, k.from) == s.indexed(to, k.to)
}

// unfitColumn returns a column whose type cannot hold the row's cell, or nil.
func (s *scenario) unfitColumn(r record) *column {
	if s.table == nil || s.table.created || s.db.Scheme == "sqlite" {
		return nil
	}
	for _, c := range s.columns {
		if c.kind.unfit != "" && strings.EqualFold(r[c.name], c.kind.unfit) {
			return c
		}
	}
	return nil
}

// invalid reports whether the table refuses a row whatever else it holds.
func (s *scenario) invalid(r record) bool {
	return s.unfitColumn(r) != nil || s.table.checked && strings.HasPrefix(r["qty"], "-") ||
		r.hasNull(filter(s.columns, func(c *column) bool { return c.notNull }))
}

// clashes reports whether a row, which is among all, shares a unique value with
// another or refers to none.
func (s *scenario) clashes(r record, all []record) bool {
	for _, unique := range s.table.uniques {
		same := func(other record) bool { return s.indexed(other, unique) == s.indexed(r, unique) }
		if unique[0] != s.table.own && !r.hasNull(unique) && len(filter(all, same)) > 1 {
			return true
		}
	}
	k := s.table.self
	return k != nil && !r.hasNull(k.from) && !slices.ContainsFunc(all, func(to record) bool { return s.refers(k, r, to) })
}

// serverErred reports whether MySQL let a row refer to the very value that its update
// gave up, as 9.6 does. The table then breaks its own constraint, and the model no
// longer applies.
func (c *check) serverErred() bool {
	if c.db.Product != dbtest.ProductMySQL || c.table == nil || c.table.self == nil {
		return false
	}
	all := records(slices.Concat(c.after.rows, c.after.others))
	return slices.ContainsFunc(records(c.after.rows), func(r record) bool {
		wasItself := func(old record) bool {
			return c.keyOf(old) == c.keyOf(r) && c.refers(c.table.self, r, old)
		}
		return c.clashes(r, all) && slices.ContainsFunc(records(c.before.rows), wasItself)
	})
}

// fired returns the action that a row's change sets off, if any. A deleted row
// becomes nil.
func (c *check) fired(k *foreignKey, old, now record) (action, bool) {
	if now == nil {
		return k.onDelete, true
	}
	return k.onUpdate, k.to[0] != c.table.own && old.spell(k.to) != now.spell(k.to)
}

func (c *check) allows(a action) bool { return c.run.cascades && a.acts() }

// strands reports whether a row's change would leave a referring row behind, or do
// to it what is not allowed. future is the table's rows by key, after the change.
func (c *check) strands(old, now record, future map[string][]record) bool {
	for i, k := range c.table.children {
		a, fires := c.fired(k, old, now)
		if fires && !c.allows(a) && slices.ContainsFunc(c.after.children[i], func(child record) bool { return c.refers(k, child, old) }) {
			return true
		}
	}
	k := c.table.self
	if k == nil {
		return false
	}
	if _, fires := c.fired(k, old, now); !fires {
		return false
	}
	refers := func(r record) bool { return c.refers(k, r, old) }
	// In MySQL a row that refers to itself must first refer to another, which stays.
	stays := func(r record) bool {
		return r.spell(k.to) != old.spell(k.to) && slices.ContainsFunc(future[c.keyOf(r)], func(later record) bool { return later.spell(k.to) == r.spell(k.to) })
	}
	if c.db.Scheme == "mysql" && refers(old) && k.from[len(k.from)-1].notNull && !slices.ContainsFunc(records(c.after.rows), stays) {
		return true
	}
	for key, rows := range c.present() {
		if slices.ContainsFunc(rows, refers) && slices.ContainsFunc(future[key], refers) {
			return true
		}
	}
	return false
}

// present returns the rows after the run by key. Those of other scopes have the key "".
func (c *check) present() map[string][]record {
	rows := groupBy(records(c.after.rows), c.keyOf)
	rows[""] = records(c.after.others)
	return rows
}

// deliverable returns those of some undelivered keys that the table would take
// together. It drops every party to a conflict, so what it returns is beyond dispute.
func (c *check) deliverable(keys []string) []string {
	keys = filter(keys, func(key string) bool { return !slices.ContainsFunc(c.wanted[key], c.invalid) })
	present := c.present()
	for {
		future := maps.Clone(present)
		for _, key := range keys {
			future[key] = c.wanted[key]
		}
		all := slices.Concat(slices.Collect(maps.Values(future))...)
		free := filter(keys, func(key string) bool {
			return !slices.ContainsFunc(future[key], func(r record) bool { return c.clashes(r, all) }) && !c.mayStrand(present[key], future[key], future)
		})
		if len(free) == len(keys) {
			return keys
		}
		keys = free
	}
}

func (c *check) mayStrand(old, now []record, future map[string][]record) bool {
	for _, p := range c.pairings(old, now) {
		for o, r := range old {
			var successor record
			if n := slices.Index(p, o); n >= 0 {
				successor = now[n]
			}
			if c.strands(r, successor, future) {
				return true
			}
		}
	}
	return false
}

func records(rows []stored) []record { return each(rows, func(r stored) record { return r.record }) }
