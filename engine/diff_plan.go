package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/names"
)

func (d *diffing) plan() (*plan, error) {
	o := d.run.options
	switch {
	case o.HashColumn != "" && d.old.list != nil:
		return nil, errors.New("--hash-column reads digests from the old side, which is a hash list already")
	case d.old.list != nil && d.new.list != nil:
		return planLists(d.old.list, d.new.list, o)
	case d.old.list != nil:
		return planAgainst(d.old.list, d.new.src, o)
	case o.HashColumn != "" && d.new.list != nil:
		return planAgainst(d.new.list, d.new.src, o)
	case o.HashColumn != "":
		p, err := planDumps(d.new.src, d.new.src, o)
		if err == nil { // the digests were made under the types of the table that keeps them
			p.inferTypes(d.new.src.Schema(), d.old.src.Schema(), digest.FromTarget)
		}
		return p, err
	case d.new.list != nil:
		return planAgainst(d.new.list, d.old.src, o)
	}
	return planDumps(d.old.src, d.new.src, o)
}

// planAgainst plans the comparison of a list with a source, on either side.
func planAgainst(list *openList, src Source, o Options) (*plan, error) {
	stored := *list.settings
	stored.Collapse, stored.Lists = false, nil // those are for the list's target
	have := names.Of(src.Schema())
	if _, isList := src.(listSource); isList {
		have = slices.Concat(have, unmatched(o.Ignore, have))
	}
	p, err := newPlan(&stored, o, have)
	if err != nil {
		return nil, inSource(src, err)
	}
	if mismatch := p.mismatch(); mismatch != "" {
		return nil, &GuardError{
			Reason: fmt.Sprintf("the hash list in %s cannot be compared with %s: %s", list.owner.dir, nameOf(src), mismatch),
			Remedy: "a digest covers just the columns and rules that it was made with, so --ignore any extra column, or make a new snapshot",
		}
	}
	return p, nil
}

func planLists(before, after *openList, o Options) (*plan, error) {
	a, b := before.settings, after.settings
	p := &plan{settings: *b, stored: a, added: unmatched(b.Names(), a.Names()), removed: unmatched(a.Names(), b.Names())}
	p.otherKey = !slices.EqualFunc(a.Key, b.Key, func(x, y string) bool { return names.Fold(x) == names.Fold(y) })
	mismatch := p.mismatch()
	switch {
	case mismatch != "":
	case a.Fingerprint() != b.Fingerprint():
		mismatch = "their columns are in another order"
	case before.PartitionBits() != after.PartitionBits():
		mismatch = fmt.Sprintf("they have %d and %d shards", before.PartitionBits().Shards(), after.PartitionBits().Shards())
	case o.Where != "" && (o.Where != a.Where || o.Where != b.Where):
		return nil, errors.New("--where needs rows, and hash lists have none")
	default:
		return planAgainst(before, after.owner.Source(), o)
	}
	return nil, &GuardError{
		Reason: fmt.Sprintf("the hash lists in %s and %s cannot be compared: %s", before.owner.dir, after.owner.dir, mismatch),
		Remedy: fmt.Sprintf("snapshot the second again with the settings of the first: %s", a.flags()),
	}
}

func planDumps(before, after Source, o Options) (*plan, error) {
	oldNames, newNames := names.Of(before.Schema()), names.Of(after.Schema())
	for _, src := range []Source{before, after} {
		have := names.Of(src.Schema())
		if err := names.Distinct(have); err != nil {
			return nil, &InputError{Place: nameOf(src), Err: err}
		}
		for _, needed := range [][]string{o.Key, o.Columns} {
			if _, err := names.Find(needed, have); err != nil {
				return nil, inSource(src, err)
			}
		}
	}
	// The plan is made for the columns of both, with the lone ones ignored.
	added, removed := unmatched(newNames, oldNames), unmatched(oldNames, newNames)
	all := slices.Concat(newNames, removed)
	if _, err := names.Find(o.Ignore, all); err != nil {
		return nil, err
	}
	added, removed = unmatched(added, o.Ignore), unmatched(removed, o.Ignore)
	o.Ignore = slices.Concat(o.Ignore, added, removed)
	p, err := newPlan(nil, o, all)
	if err != nil {
		return nil, err
	}
	if len(o.Columns) == 0 {
		p.added, p.removed = added, removed
	}
	p.inferTypes(after.Schema(), before.Schema(), digest.FromSource)
	return p, nil
}
