package settings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/names"
)

// Side is one side of a diff.
type Side struct {
	Name   string
	Schema *arrow.Schema
	// List is nil, and Shards 0, unless the side is a hash list.
	List   *Settings
	Shards int
	// Members is as in Values.
	Members bool
}

// PlanDiff plans the comparison of two sides, and returns the schemas under which
// to read them. With digests, the old side has only keys and their digests.
func PlanDiff(before, after Side, given Values, digests bool) (p *Plan, schemas [2]*arrow.Schema, err error) {
	switch {
	case digests && before.List != nil:
		err = errors.New("--hash-column reads digests from the old side, which is a hash list already")
	case before.List != nil && after.List != nil:
		p, err = planLists(before, after, given)
	case before.List != nil:
		p, after, err = planListAndRows(before, after, given)
	case digests && after.List != nil:
		p, err = planAgainst(after, after, given)
	case after.List != nil:
		p, before, err = planListAndRows(after, before, given)
	case digests:
		p, err = planDumps(after, after, given)
		if err == nil { // the digests were made under the types of the table that keeps them
			p.InferTypes(after.Schema, before.Schema, digest.FromTarget)
		}
	default:
		p, err = planDumps(before, after, given)
	}
	if err == nil {
		oldNames, newNames := names.Of(before.Schema), names.Of(after.Schema)
		err = CheckScope(given.Scope, append(names.Unmatched(oldNames, newNames), newNames...))
	}
	return p, [2]*arrow.Schema{before.Schema, after.Schema}, err
}

// planListAndRows also returns the side with rows as it is to be read. If that is
// the list's own table, every difference is drift.
func planListAndRows(list, rows Side, given Values) (*Plan, Side, error) {
	if !list.List.DeliversTo(rows.Name) {
		p, err := planAgainst(list, rows, given)
		return p, rows, err
	}
	if list.List.Collapse {
		return nil, rows, &fault.GuardError{
			Reason: "the table holds collapsed records, and the list's digests cover the rows that they were made from",
			Remedy: "sync --rebuild repairs any drift, by delivering every key again",
		}
	}
	rows.Schema = underSourceNames(rows.Schema, list.List.Values().with(given).Rename)
	given.Forget = append(slices.Clip(given.Forget), "where", "deleted-when")
	if len(given.Columns) == 0 {
		own := names.Unmatched(names.Of(rows.Schema), slices.Concat(list.List.Names(), given.Ignore))
		given.Ignore = slices.Concat(given.Ignore, own)
	}
	p, err := planAgainst(list, rows, given)
	return p, rows, err
}

// underSourceNames undoes a rename in a table's schema.
func underSourceNames(table *arrow.Schema, rename map[string]string) *arrow.Schema {
	fields := table.Fields()
	for i, name := range names.Unrename(names.Of(table), rename) {
		fields[i].Name = name
	}
	return arrow.NewSchema(fields, nil)
}

// planAgainst plans the comparison of a list with another side, old or new.
func planAgainst(list, other Side, given Values) (*Plan, error) {
	stored := *list.List
	stored.Collapse, stored.Lists = false, nil // those are for the list's target
	have := names.Of(other.Schema)
	if other.List != nil {
		have = slices.Concat(have, names.Unmatched(given.Ignore, have))
	}
	given.Members = other.Members
	p, err := NewPlan(&stored, given, have)
	if err != nil {
		return nil, InSource(other.Name, err)
	}
	if mismatch := cmp.Or(p.OtherKey(), p.Mismatch(Digests)); mismatch != "" {
		return nil, &fault.GuardError{
			Reason: fmt.Sprintf("the hash list in %s cannot be compared with %s: %s", list.Name, other.Name, mismatch),
			Remedy: "a digest covers just the columns and rules that it was made with, so --ignore any extra column, or make a new snapshot",
		}
	}
	return p, nil
}

func sameName(a, b string) bool { return names.Fold(a) == names.Fold(b) }

func planLists(before, after Side, given Values) (*Plan, error) {
	a, b := before.List, after.List
	p := &Plan{
		Settings: *b, Stored: a, Added: names.Unmatched(b.Names(), a.Names()), Removed: names.Unmatched(a.Names(), b.Names()),
		otherKey: !slices.EqualFunc(a.Key, b.Key, sameName),
	}
	mismatch := cmp.Or(p.OtherKey(), p.Mismatch(Digests))
	switch {
	case mismatch != "":
	case Fingerprint(a.Spec) != Fingerprint(b.Spec), !slices.EqualFunc(a.Names(), b.Names(), sameName):
		mismatch = "their columns are in another order"
	case before.Shards != after.Shards:
		mismatch = fmt.Sprintf("they have %d and %d shards", before.Shards, after.Shards)
	default:
		return planTwoLists(before, after, given)
	}
	return nil, &fault.GuardError{
		Reason: fmt.Sprintf("the hash lists in %s and %s cannot be compared: %s", before.Name, after.Name, mismatch),
		Remedy: "snapshot the second again with the settings of the first: " + a.DigestFlags(),
	}
}

// planTwoLists refuses a filter that the lists were not both made with.
func planTwoLists(before, after Side, given Values) (*Plan, error) {
	for _, s := range All {
		for _, list := range []*Settings{before.List, after.List} {
			stored := list.Values()
			if s.Effect&(Filter|Tombstones) != 0 && len(s.Items(&given)) > 0 && !s.same(&given, &stored) {
				return nil, fmt.Errorf("--%s needs rows, and hash lists have none", s.Flag)
			}
		}
	}
	return planAgainst(before, after, given)
}

func planDumps(before, after Side, given Values) (*Plan, error) {
	for _, side := range []Side{before, after} {
		have := names.Of(side.Schema)
		if err := names.Distinct(have); err != nil {
			return nil, &fault.InputError{Place: side.Name, Err: err}
		}
		for _, needed := range [][]string{given.Key, given.Columns} {
			if _, err := names.Find(needed, have); err != nil {
				return nil, InSource(side.Name, err)
			}
		}
	}
	// The plan is made for the columns of both, with the lone ones ignored.
	oldNames, newNames := names.Of(before.Schema), names.Of(after.Schema)
	added, removed := names.Unmatched(newNames, oldNames), names.Unmatched(oldNames, newNames)
	all := slices.Concat(newNames, removed)
	if _, err := names.Find(given.Ignore, all); err != nil {
		return nil, err
	}
	added, removed = names.Unmatched(added, given.Ignore), names.Unmatched(removed, given.Ignore)
	given.Ignore = slices.Concat(given.Ignore, added, removed)
	p, err := NewPlan(nil, given, all)
	if err != nil {
		return nil, err
	}
	if len(given.Columns) == 0 {
		p.Added, p.Removed = added, removed
	}
	p.InferTypes(after.Schema, before.Schema, digest.FromSource)
	return p, nil
}
