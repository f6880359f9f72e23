package compare

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/excerpt"
)

// By default a loss is refused beyond both of these.
const (
	defaultCount   = 10
	defaultPercent = 2
)

// limit is a count or a share.
type limit struct {
	given   bool
	count   int64
	percent float64
}

func (o Limits) deletes() (limit, error) {
	if o.MaxDeletes == "" {
		return limit{count: defaultCount, percent: defaultPercent}, nil
	}
	return parseLimit("--max-deletes", o.MaxDeletes, 100)
}

// changes has a share past 100%, since added keys count too.
func (o Limits) changes() (limit, error) {
	if o.MaxChanges == "" {
		return limit{count: math.MaxInt64}, nil
	}
	return parseLimit("--max-changes", o.MaxChanges, math.MaxInt32)
}

func parseLimit(flag, text string, mostPercent float64) (limit, error) {
	l := limit{given: true}
	var err error
	if number, share := strings.CutSuffix(text, "%"); share {
		l.percent, err = strconv.ParseFloat(number, 64)
	} else {
		l.count, err = strconv.ParseInt(number, 10, 64)
	}
	if inRange := l.count >= 0 && l.percent >= 0 && l.percent <= mostPercent; err != nil || !inRange {
		return l, fmt.Errorf("%s takes a count such as 500 or a share such as 5%%, not %q", flag, text)
	}
	return l, nil
}

func (l limit) allows(lost, of int64) bool {
	return lost <= l.count || 100*float64(lost) <= l.percent*float64(of)
}

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

// Limits are the options of the guards, as engine.Options describes them.
type Limits struct {
	MaxDeletes, MaxChanges string
	ExpectRows             *int64
	Unique                 bool
	Allow                  []string
}

// Check refuses limits that cannot be read.
func (o Limits) Check() error {
	_, deletes := o.deletes()
	_, changes := o.changes()
	return cmp.Or(deletes, changes)
}

// CheckRows refuses a source with another number of rows than was expected.
func (o Limits) CheckRows(read int64) error {
	if o.ExpectRows == nil || *o.ExpectRows == read {
		return nil
	}
	return &fault.GuardError{
		Reason: fmt.Sprintf("the source has %s, and %s were expected", excerpt.Count(read, "row"), humanize.Comma(*o.ExpectRows)),
		Remedy: "check that the dump is complete, or correct --expect-rows",
	}
}

// Findings are what the guards know of a comparison.
type Findings struct {
	Tally
	// Read is the rows of the source, before any filter.
	Read int64
	// Partial is set if the source holds only some keys, and Chosen if the user
	// said so, in which case it may be a file that is cut off.
	Partial, Chosen bool
	// Adopted is set if the old keys were found in the target.
	Adopted bool
	// Uncounted is set if the old side does not know its keys' rows.
	Uncounted bool
}

// Guard refuses a comparison that must not be delivered.
func (o Limits) Guard(g Findings) error {
	return cmp.Or(o.CheckRows(g.Read), o.guardLosses(g), o.guardRepeats(g), o.guardChanges(g.Tally))
}

func (o Limits) guardRepeats(g Findings) error {
	keys := g.Added + g.Changed + g.Unchanged
	switch {
	case o.Unique && g.NewRows > keys:
		return &fault.GuardError{Reason: fmt.Sprintf("the source has %s for %s", excerpt.Count(g.NewRows, "row"), excerpt.Count(keys, "key")), Remedy: uniqueRemedy}
	case g.Doubled > fewKeys && 2*g.Doubled > keys && !g.Partial && !g.Uncounted && !o.Lifts(Doubled):
		return suspect(Doubled, "%s of %s have twice the rows that they had, as when one export is appended to another", humanize.Comma(g.Doubled), excerpt.Count(keys, "key"))
	}
	return nil
}

// guardChanges lets a first run pass any share, since there is nothing to take it of.
func (o Limits) guardChanges(t Tally) error {
	l, err := o.changes()
	changes := t.Added + t.Changed + t.Deleted
	if err != nil || l.allows(changes, t.OldKeys) || t.OldKeys == 0 && l.percent > 0 {
		return err
	}
	return &fault.GuardError{
		Reason: fmt.Sprintf("refusing to add, change or delete %s, with %s in the list: the limit is %s", excerpt.Count(changes, "key"), humanize.Comma(t.OldKeys), o.MaxChanges),
		Remedy: fmt.Sprintf("if the dump is right, pass --max-changes %d", changes),
	}
}

func (o Limits) guardLosses(g Findings) error {
	l, err := o.deletes()
	if err != nil || l.percent == 100 {
		return err
	}
	if g.Read == 0 && g.OldKeys > 0 && !g.Partial {
		return &fault.GuardError{
			Reason: fmt.Sprintf("refusing to delete all %s: the source has no rows", excerpt.Count(g.OldKeys, "key")),
			Remedy: "if it is meant to be empty, pass --max-deletes 100%",
		}
	}

	lost, of := g.HeldRows+g.DeletedRows-g.NewRows, g.OldRows
	if g.Chosen {
		lost, of = g.HeldRows-g.NewRows, g.HeldRows
	} else if l.given && l.percent == 0 {
		lost -= g.DeletedRows // a count allows that many keys, whatever their rows
	}
	if g.Uncounted {
		lost = 0
	}
	enough := math.Floor(max(percent(g.Deleted, g.OldKeys), percent(lost, of))) + 1
	remedy := fmt.Sprintf("if the dump is complete, pass --max-deletes %.0f%%", min(enough, 100))
	switch {
	case g.Adopted && !l.given && g.Deleted > 0:
		return &fault.GuardError{
			Reason: fmt.Sprintf("refusing to delete %s that the target has and the source lacks, since those rows may be someone else's", excerpt.Count(g.Deleted, "key")),
			Remedy: fmt.Sprintf("if they should go, pass --max-deletes %d", g.Deleted),
		}
	case !l.allows(g.Deleted, g.OldKeys):
		return &fault.GuardError{Reason: fmt.Sprintf("refusing to delete %s of %s (%.3g%%)",
			humanize.Comma(g.Deleted), excerpt.Count(g.OldKeys, "key"), percent(g.Deleted, g.OldKeys)), Remedy: remedy}
	case !l.allows(lost, of):
		return &fault.GuardError{Reason: fmt.Sprintf("refusing to lose %s of %s (%.3g%%)",
			humanize.Comma(lost), excerpt.Count(of, "row"), percent(lost, of)), Remedy: remedy}
	}
	return nil
}
