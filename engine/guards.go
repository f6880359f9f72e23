package engine

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Guard names a refusal that Options.Allow can lift.
type Guard string

const (
	// GuardCascade rejects a key whose foreign-key action would remove or change
	// rows that the run does not own.
	GuardCascade Guard = "cascade"
	// GuardRowSecurity refuses to read a table whose row security may hide rows.
	GuardRowSecurity Guard = "row-security"
)

// Guards returns all the guards that have a name.
func Guards() []Guard { return []Guard{GuardCascade, GuardRowSecurity} }

// By default a loss is refused beyond both of these.
const (
	defaultCount   = 10
	defaultPercent = 2
)

// limit is Options.MaxDeletes.
type limit struct {
	given   bool
	count   int64
	percent float64
}

func parseLimit(text string) (limit, error) {
	if text == "" {
		return limit{count: defaultCount, percent: defaultPercent}, nil
	}
	l := limit{given: true}
	var err error
	if number, share := strings.CutSuffix(text, "%"); share {
		l.percent, err = strconv.ParseFloat(number, 64)
	} else {
		l.count, err = strconv.ParseInt(number, 10, 64)
	}
	if inRange := l.count >= 0 && l.percent >= 0 && l.percent <= 100; err != nil || !inRange {
		return l, fmt.Errorf("--max-deletes takes a count such as 500 or a share such as 5%%, not %q", text)
	}
	return l, nil
}

func (l limit) allows(lost, of int64) bool {
	return lost <= l.count || 100*float64(lost) <= l.percent*float64(of)
}

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

// guards judges a comparison before anything is delivered.
type guards struct {
	tally
	// read is the rows of the source, before any filter.
	read int64
	// partial is set if the source holds only some keys, and chosen if the user
	// said so, in which case it may be a file that is cut off.
	partial, chosen bool
	// adopted is set if the old keys were found in the target.
	adopted bool
	// uncounted is set if the old side does not know its keys' rows.
	uncounted bool
}

func checkRows(o Options, read int64) error {
	if o.ExpectRows == nil || *o.ExpectRows == read {
		return nil
	}
	return &GuardError{
		Reason: fmt.Sprintf("the source has %s, and %s were expected", count(read, "row"), humanize.Comma(*o.ExpectRows)),
		Remedy: "check that the dump is complete, or correct --expect-rows",
	}
}

func (g guards) check(o Options) error {
	l, err := parseLimit(o.MaxDeletes)
	if err == nil {
		err = checkRows(o, g.read)
	}
	if err != nil || l.percent == 100 {
		return err
	}
	if g.read == 0 && g.oldKeys > 0 && !g.partial {
		return &GuardError{
			Reason: fmt.Sprintf("refusing to delete all %s: the source has no rows", count(g.oldKeys, "key")),
			Remedy: "if it is meant to be empty, pass --max-deletes 100%",
		}
	}

	lost, of := g.heldRows+g.deletedRows-g.newRows, g.oldRows
	if g.chosen {
		lost, of = g.heldRows-g.newRows, g.heldRows
	} else if l.given && l.percent == 0 {
		lost -= g.deletedRows // a count allows that many keys, whatever their rows
	}
	if g.uncounted {
		lost = 0
	}
	enough := math.Floor(max(percent(g.deleted, g.oldKeys), percent(lost, of))) + 1
	remedy := fmt.Sprintf("if the dump is complete, pass --max-deletes %.0f%%", min(enough, 100))
	switch {
	case g.adopted && !l.given && g.deleted > 0:
		return &GuardError{
			Reason: fmt.Sprintf("refusing to delete %s that the target has and the source lacks, since those rows may be someone else's", count(g.deleted, "key")),
			Remedy: fmt.Sprintf("if they should go, pass --max-deletes %d", g.deleted),
		}
	case !l.allows(g.deleted, g.oldKeys):
		return &GuardError{Reason: fmt.Sprintf("refusing to delete %s of %s (%.3g%%)",
			humanize.Comma(g.deleted), count(g.oldKeys, "key"), percent(g.deleted, g.oldKeys)), Remedy: remedy}
	case !l.allows(lost, of):
		return &GuardError{Reason: fmt.Sprintf("refusing to lose %s of %s (%.3g%%)",
			humanize.Comma(lost), count(of, "row"), percent(lost, of)), Remedy: remedy}
	}
	return nil
}

// checkTarget decides whether a list, which is nil if there is none, may deliver
// to a target, and whether it must be built from the target first.
func checkTarget(stored *settings, target Target, info TargetInfo, o Options) (rebuild bool, err error) {
	_, readable := target.(ReadableTarget)
	foreign := stored != nil && stored.Target != "" && stored.Target != info.ID
	// A list whose only run failed at once knows no more than none.
	unknown := (stored == nil || stored.Target == "" && len(stored.Runs) == 0) && info.Contents == Occupied
	switch {
	case (o.Rebuild || info.Digests) && !readable:
		return false, fmt.Errorf("a list cannot be built from %s, which cannot be read", info.ID)
	case info.Digests:
		return true, nil
	case foreign && !o.Retarget:
		return false, &GuardError{
			Reason: fmt.Sprintf("the hash list belongs to %s, not %s", stored.Target, info.ID),
			Remedy: "use diff for a preview, or pass --retarget to move the list for good",
		}
	case unknown && !readable && !o.Init:
		return false, &GuardError{
			Reason: fmt.Sprintf("there is no hash list, and %s may already have been sent keys, whose deletes would be lost", info.ID),
			Remedy: "check --state, or pass --init to start a new list",
		}
	}
	return o.Rebuild || readable && (unknown || foreign && info.Contents != Untracked), nil
}

// checkEmptied takes the number of keys that a list is sure of.
func checkEmptied(info TargetInfo, settled int64) error {
	if info.Contents != Empty || settled == 0 {
		return nil
	}
	return &GuardError{
		Reason: fmt.Sprintf("%s is empty or missing, but the hash list says that it has %s", info.ID, count(settled, "key")),
		Remedy: "pass --rebuild to fill it again",
	}
}
