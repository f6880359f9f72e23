package model

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

const (
	exitDone        = 0
	exitError       = 2
	exitRefused     = 3
	exitStopped     = 4
	exitInterrupted = 130
	// exitSignalled is what os/exec gives for a process that a signal ended.
	exitSignalled = -1
)

// outcome is what a run said.
type outcome struct {
	code    int
	stderr  string
	summary struct{ Added, Changed, Deleted, Delivered, Rejected int }
	// rejects are the lines of the file of --rejects.
	rejects []record
}

// check judges one run by the target's state before and after it. It does not
// predict the run: where several results are right, it accepts each.
type check struct {
	*scenario
	run *run
	outcome
	before, after state
	// doubtful keys may be delivered though they seem unchanged, since the list may
	// not know what the target has for them.
	doubtful map[string]bool

	// old, now and wanted are each key's rows before the run, after it, and in the dump.
	old, now map[string][]stored
	wanted   map[string][]record
	// keys are all those of the three, in order.
	keys []string
	// pending keys differed before the run, and left ones still do.
	pending, left []string
}

// promises are what every run must keep, however it ends.
var promises = []func(*check) error{
	(*check).keysAreWhole,
	(*check).rowsChangeInPlace,
	(*check).othersAreUntouched,
	(*check).childrenSurvive,
	(*check).constraintsHold,
	(*check).exitCodeIsTrue,
	(*check).rejectionsAreNeeded,
	(*check).rejectsAreListed,
	(*check).countsAreTrue,
}

// judge returns the first broken promise, and updates the doubtful keys.
func (c *check) judge() error {
	byKey := func(r stored) string { return c.keyOf(r.record) }
	c.old, c.now = groupBy(c.before.rows, byKey), groupBy(c.after.rows, byKey)
	c.want()
	c.keys = slices.Concat(slices.Collect(maps.Keys(c.wanted)), slices.Collect(maps.Keys(c.old)), slices.Collect(maps.Keys(c.now)))
	slices.Sort(c.keys)
	c.keys = slices.Compact(c.keys)
	c.pending = filter(c.keys, func(key string) bool { return c.differs(key, c.old[key]) })
	c.left = filter(c.keys, func(key string) bool { return c.differs(key, c.now[key]) })
	// A list that is built from the table has the triggers' values.
	if c.run.resends || c.hasUnverified() && (c.run.losesList || c.run.flags.has("--rebuild")) {
		c.doubt(c.keys)
	}
	for _, promise := range promises {
		if err := promise(c); err != nil {
			return err
		}
	}
	switch {
	case c.idle():
	case c.killed():
		c.doubt(c.pending)
	case c.code == exitDone:
		maps.DeleteFunc(c.doubtful, func(key string, _ bool) bool { return c.covers(key) })
	default:
		c.doubt(c.left)
	}
	return nil
}

func (c *check) doubt(keys []string) {
	for _, key := range keys {
		c.doubtful[key] = true
	}
}

// keyOf follows the rules of the run, which may not be those of the last one.
func (c *check) keyOf(r record) string { return r.convert(c.key, c.run.rules.compared).spell(c.key) }

func (c *check) want() {
	c.wanted = map[string][]record{}
	for _, r := range c.run.dump {
		if r[scopeName] == otherScope {
			continue
		}
		rows := c.wanted[c.keyOf(r)]
		if c.run.rules.keeps(r) {
			rows = append(rows, r.convert(c.columns, c.held).with(scopeName, ownScope))
		}
		c.wanted[c.keyOf(r)] = rows
	}
}

// covers reports whether the run is to settle a key.
func (c *check) covers(key string) bool {
	_, named := c.wanted[key]
	return named || !c.run.partial
}

// differs reports whether a key must be delivered to a target that has these rows.
func (c *check) differs(key string, rows []stored) bool {
	compared := filter(c.columns, func(col *column) bool { return !col.ignored })
	spell := func(r record) string { return r.convert(compared, c.run.rules.compared).spell(compared) }
	return c.covers(key) && !sameItems(each(records(rows), spell), each(c.wanted[key], spell))
}

func (c *check) killed() bool {
	return c.run.kill != nil && (c.code == exitSignalled || c.code == exitInterrupted && c.run.kill.signal == os.Interrupt)
}

// idle reports whether the run must have changed nothing.
func (c *check) idle() bool { return c.run.dry || c.code == exitRefused }

// complete reports whether the run tried every key.
func (c *check) complete() bool {
	return !c.idle() && !c.killed() && (c.code == exitDone || !c.run.stops)
}

func (s *scenario) spellStored(r stored) string {
	if s.table != nil {
		return r.spell(s.table.all()) + " @" + r.version
	}
	return r.spell(s.columns) + " @" + r.version
}

func (c *check) untouched(key string) bool {
	return sameItems(each(c.old[key], c.spellStored), each(c.now[key], c.spellStored))
}

// hasWanted reports whether a key has the dump's rows, to the letter.
func (c *check) hasWanted(key string) bool {
	spell := func(r record) string { return r.spell(c.columns) }
	return sameItems(each(records(c.now[key]), spell), each(c.wanted[key], spell))
}

func (c *check) keysAreWhole() error {
	for _, key := range c.keys {
		switch {
		case c.untouched(key):
		case c.idle():
			return fmt.Errorf("key %s was written by a run that must change nothing", key)
		case !slices.Contains(c.pending, key) && (!c.doubtful[key] || !c.covers(key)):
			return fmt.Errorf("key %s was written, though it had not changed", key)
		case c.hasWanted(key), c.awaitsNewSpelling(key):
		default:
			return fmt.Errorf("key %s has neither its old rows, untouched, nor its new ones", key)
		}
	}
	return nil
}

// awaitsNewSpelling reports whether a command has had only the delete of a key's old
// spelling, which comes in an earlier batch than its rows.
func (c *check) awaitsNewSpelling(key string) bool {
	if c.table != nil || !c.target.commitsBatches() || c.complete() {
		return false
	}
	spellings := each(c.wanted[key], func(r record) string { return r.spell(c.key) })
	kept := filter(c.old[key], func(r stored) bool { return slices.Contains(spellings, r.spell(c.key)) })
	return sameItems(each(kept, c.spellStored), each(c.now[key], c.spellStored))
}

func (c *check) rowsChangeInPlace() error {
	if c.table == nil {
		return nil
	}
	for _, key := range c.keys {
		old, now := c.old[key], c.now[key]
		explains := func(p pairing) bool {
			for n, o := range p {
				if c.table.own != nil && o != slices.IndexFunc(old, func(r stored) bool { return r.record["own"] == now[n].record["own"] }) {
					return false
				}
				if o >= 0 && c.equalRows(old[o].record, now[n].record) == must && old[o].version != now[n].version {
					return false
				}
			}
			return true
		}
		if !c.untouched(key) && !slices.ContainsFunc(c.pairings(records(old), records(now)), explains) {
			return fmt.Errorf("key %s has its new rows, but an equal row was written, or rows did not pair as they should", key)
		}
	}
	return nil
}

func (c *check) othersAreUntouched() error {
	if !sameItems(each(c.before.others, c.spellStored), each(c.after.others, c.spellStored)) {
		return errors.New("rows of another scope were written")
	}
	return nil
}

// childrenSurvive lets a value change hands under a foreign key that has no action:
// the child is not written, and still refers to the value.
func (c *check) childrenSurvive() error {
	if c.table == nil {
		return nil
	}
	before, after := records(slices.Concat(c.before.rows, c.before.others)), records(slices.Concat(c.after.rows, c.after.others))
	for i, k := range c.table.children {
		var want []record
		for _, child := range c.before.children[i] {
			parents := filter(before, func(r record) bool { return c.refers(k, child, r) })
			if len(parents) == 0 {
				want = append(want, child)
				continue
			}
			var successor record
			if n := slices.IndexFunc(after, func(r record) bool { return r["own"] == parents[0]["own"] }); n >= 0 {
				successor = after[n]
			}
			switch a, fires := c.fired(k, parents[0], successor); {
			case !fires, !a.acts() && slices.ContainsFunc(after, func(r record) bool { return c.refers(k, child, r) }):
				want = append(want, child)
			case !c.allows(a):
				return fmt.Errorf("row %s was deleted or lost its value, though %s refers to it with %s", parents[0].spell(k.to), k.table, a)
			case a.setsNull():
				want = append(want, child.convert(k.from, func(*column, string) string { return null }).with("night", child["night"]))
			case successor != nil:
				want = append(want, successor.with("night", child["night"]))
			}
		}
		spell := func(r record) string { return r.spell(k.columns()) }
		if !sameItems(each(want, spell), each(c.after.children[i], spell)) {
			return fmt.Errorf("%s should have these rows:\n%s", k.table, strings.Join(each(want, spell), "\n"))
		}
	}
	return nil
}

// constraintsHold would catch a writer that turned the database's checks off.
func (c *check) constraintsHold() error {
	all := records(slices.Concat(c.after.rows, c.after.others))
	for _, r := range all {
		if c.table != nil && (c.invalid(r) || c.clashes(r, all)) {
			return fmt.Errorf("row %s breaks a constraint", r.spell(c.columns))
		}
	}
	return nil
}

// tried returns the keys that the run may have tried to deliver.
func (c *check) tried() []string {
	return filter(c.keys, func(key string) bool { return slices.Contains(c.pending, key) || c.doubtful[key] && c.covers(key) })
}

// rejectable returns the keys that the run may have tried, and that lack their new rows.
func (c *check) rejectable() []string {
	return filter(c.tried(), func(key string) bool { return !c.hasWanted(key) })
}

func (c *check) exitCodeIsTrue() error {
	var right bool
	switch sure := len(c.doubtful) == 0; {
	case c.killed():
		right = true
	case c.run.refused:
		right = c.code == exitRefused
	case c.run.frozen && (c.code == exitRefused || sure && len(c.pending) > 0):
		right = c.code == exitRefused && (!sure || len(c.pending) > 0)
	case c.run.guarded && (c.code == exitRefused || sure && c.count().deleted > 0):
		right = c.code == exitRefused && (!sure || c.losesRows())
	case c.run.dry:
		return c.dryRunIsTrue()
	case c.code == exitDone:
		right = len(c.left) == 0
	case c.code == exitStopped:
		dropped := func(key string) bool { return !c.untouched(key) && c.awaitsNewSpelling(key) }
		right = c.run.stops && (c.summary.Delivered > 0 || slices.ContainsFunc(c.keys, dropped)) && (len(c.left) > 0 || !sure)
	case c.code == exitError:
		right = c.table != nil && c.summary.Rejected > 0 && c.summary.Rejected <= len(c.rejectable())
	}
	if !right {
		return fmt.Errorf("exit code %d is wrong; keys that differ from the dump: %v", c.code, c.left)
	}
	return nil
}

func (c *check) losesRows() bool {
	lost := 0
	for _, key := range c.pending {
		lost += len(c.old[key]) - len(c.wanted[key])
	}
	return lost > 0 || c.count().deleted > 0
}

// dryRunIsTrue requires a word on each cell that a type would reject, and allows one
// on other rows that are invalid by themselves.
func (c *check) dryRunIsTrue() error {
	for _, key := range c.pending {
		for _, r := range c.wanted[key] {
			col := c.unfitColumn(r)
			if col != nil && (c.code != exitError || !strings.Contains(c.stderr, `"`+col.name+`"`) && !strings.Contains(c.stderr, `"`+col.sqlName+`"`)) {
				return fmt.Errorf("the dry run does not name column %s of key %s, with exit code 2", col.name, key)
			}
		}
	}
	hasInvalid := func(key string) bool { return c.table != nil && slices.ContainsFunc(c.wanted[key], c.invalid) }
	if c.code != exitDone && (c.code != exitError || !slices.ContainsFunc(c.tried(), hasInvalid)) {
		return fmt.Errorf("exit code %d is wrong for this dry run", c.code)
	}
	return nil
}

func (c *check) rejectionsAreNeeded() error {
	if !c.complete() || c.code == exitDone {
		return nil
	}
	if keys := c.deliverable(c.left); len(keys) > 0 {
		return fmt.Errorf("the table would take these keys together, but they were not delivered: %v", keys)
	}
	for _, key := range c.left {
		if len(c.deliverable([]string{key})) > 0 {
			return fmt.Errorf("the table would take key %s, but it was not delivered", key)
		}
	}
	if c.summary.Rejected < len(c.left) {
		return fmt.Errorf("the summary has %d rejected keys, but these were not delivered: %v", c.summary.Rejected, c.left)
	}
	return nil
}

func (c *check) rejectsAreListed() error {
	if c.run.rejects == "" || c.idle() || c.killed() {
		return nil
	}
	listed := groupBy(c.rejects, c.keyOf)
	for key, lines := range listed {
		if !slices.Contains(c.rejectable(), key) || lines[0]["_cause"] == null || lines[0]["_cause"] == "" {
			return fmt.Errorf("%s has key %s, which was not rejected or has no cause", c.run.rejects, key)
		}
	}
	for _, key := range c.left {
		if c.complete() && listed[key] == nil {
			return fmt.Errorf("%s lacks key %s", c.run.rejects, key)
		}
	}
	if len(listed) != c.summary.Rejected {
		return fmt.Errorf("%s has %d keys, and the summary %d", c.run.rejects, len(listed), c.summary.Rejected)
	}
	return nil
}

type counts struct{ added, changed, deleted int }

func (c *check) count() (n counts) {
	for _, key := range c.pending {
		switch {
		case len(c.old[key]) == 0:
			n.added++
		case len(c.wanted[key]) == 0:
			n.deleted++
		default:
			n.changed++
		}
	}
	return n
}

func (c *check) countsAreTrue() error {
	if c.killed() || c.code == exitRefused || len(c.doubtful) > 0 {
		return nil
	}
	if got := (counts{c.summary.Added, c.summary.Changed, c.summary.Deleted}); got != c.count() {
		return fmt.Errorf("the summary counts %+v, want %+v", got, c.count())
	}
	if want := len(c.pending) - len(c.left); c.summary.Delivered != want {
		return fmt.Errorf("the summary has %d delivered keys, want %d", c.summary.Delivered, want)
	}
	return nil
}
