package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/cutoff"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// Plan is the settings of one run, and how they differ from those of its list.
type Plan struct {
	Settings
	// Stored is nil if there is no list.
	Stored *Settings
	// Given is what the run itself asked for.
	Given Values
	// Added columns are compared now and are not the list's, and Removed ones the
	// other way round. Neither is nil.
	Added, Removed []string
	otherKey       bool
	// recognized is the shape of a target's digests, once they are known to be the plan's.
	recognized *uint32
	// Listed, if set, has the types of the list, which Recognize tries too.
	Listed *digest.Spec
}

// NewPlan fits the given values, and what a list remembers, to a source's columns.
func NewPlan(stored *Settings, given Values, have []string) (*Plan, error) {
	if len(have) > row.MaxColumns {
		return nil, fmt.Errorf("%d columns pass the limit of %d", len(have), row.MaxColumns)
	}
	if err := names.Distinct(have); err != nil {
		return nil, err
	}
	if _, err := names.Find(given.Unverified, have); err != nil {
		return nil, fmt.Errorf("--unverified: %w", err)
	}
	p := &Plan{Stored: stored, Given: given}
	if stored != nil {
		p.Settings = *stored
	}
	merged := p.Values().with(given)
	p.Rules, p.Options, p.Only, p.Ignore = merged.Rules, merged.Options, len(merged.Columns) > 0, merged.Ignore
	key, err := p.findKey(have)
	if err != nil {
		return nil, err
	}
	compared, err := p.findCompared(have, key)
	if err != nil {
		return nil, err
	}
	p.setColumns(names.Pick(have, compared))
	p.Key = names.Pick(p.Names(), names.Match(names.Pick(have, key), p.Names()))
	return p, p.declareTypes(have)
}

// Restart makes the plan that of a new list, which has had no target and no run.
func (p *Plan) Restart() {
	p.Stored, p.Added, p.Removed = nil, []string{}, []string{}
	p.Target, p.KeysInTarget, p.Cutoffs, p.Runs = "", false, cutoff.State{}, nil
	p.History = History{}
}

func (p *Plan) findKey(have []string) ([]int, error) {
	if len(p.Given.Key) > 0 {
		given, err := names.Find(p.Given.Key, have)
		p.otherKey = len(p.Given.Key) != len(p.Key) || len(names.Unmatched(p.Given.Key, p.Key)) > 0
		if err != nil || p.otherKey {
			return given, err
		}
	}
	if len(p.Key) == 0 {
		return nil, fault.ErrNoKey
	}
	if missing := names.Unmatched(p.Key, have); len(missing) > 0 {
		return nil, &fault.GuardError{
			Reason: fmt.Sprintf("the source lacks the list's key column %s; it has %s", names.List(missing), names.List(have)),
			Remedy: "check that this is the right dump, and that it has a header",
		}
	}
	return names.Match(p.Key, have), nil
}

func (p *Plan) findCompared(have []string, key []int) ([]int, error) {
	chosen, err := names.Find(p.Given.Columns, have)
	if err != nil {
		return nil, err
	}
	if _, err := names.Find(p.Given.Ignore, have); err != nil {
		return nil, err
	}
	switch {
	case !p.Only:
		chosen = names.Match(have, have)
	case len(chosen) == 0:
		chosen = names.Match(p.Names(), have)
	}
	ignored := make([]bool, len(have))
	for _, at := range names.Match(p.Ignore, have) {
		if slices.Contains(key, at) {
			return nil, fmt.Errorf("the key column %q cannot be ignored", have[at])
		}
		if at >= 0 {
			ignored[at] = true
		}
	}
	if len(p.Columns) > 0 { // a target has the columns of its scope, and its source need not
		for _, at := range names.Match(names.Unmatched(slices.Collect(maps.Keys(p.Scope)), p.Names()), have) {
			if at >= 0 {
				ignored[at] = true
			}
		}
	}
	chosen = slices.DeleteFunc(chosen, func(at int) bool { return at < 0 || ignored[at] })
	return append(slices.DeleteFunc(slices.Clone(key), func(at int) bool { return slices.Contains(chosen, at) }), chosen...), nil
}

// setColumns keeps the list's order and names if it has just these columns.
func (p *Plan) setColumns(compared []string) {
	known := slices.Clone(p.Columns)
	p.Added, p.Removed = []string{}, []string{}
	if p.Stored != nil {
		p.Added, p.Removed = names.Unmatched(compared, p.Names()), names.Unmatched(p.Names(), compared)
		if p.onlyNewMembers() {
			for _, name := range p.Added {
				known = append(known, digest.Column{Name: name, Late: true})
			}
			p.Added = []string{}
		}
		if len(p.Added)+len(p.Removed) == 0 {
			p.Columns = known
			return
		}
	}
	columns := make([]digest.Column, len(compared))
	for i, at := range names.Match(compared, p.Names()) {
		if at >= 0 {
			columns[i] = known[at]
		}
		columns[i].Name, columns[i].Late = compared[i], false
	}
	p.Columns = columns
}

// onlyNewMembers reports whether the list lacks only members that it has never met.
func (p *Plan) onlyNewMembers() bool {
	return p.Given.Members && len(p.Removed) == 0 && !p.Stored.Only && len(names.Unmatched(p.Added, p.Stored.Ignore)) == len(p.Added)
}

func (p *Plan) declareTypes(have []string) error {
	for i, c := range p.Columns {
		if c.From == digest.Declared && p.Given.forgets(Named("type")) {
			p.Columns[i] = digest.Column{Name: c.Name, Late: c.Late}
		}
	}
	types := p.Given.Types
	given := slices.Sorted(maps.Keys(types))
	if _, err := names.Find(given, have); err != nil {
		return err
	}
	for i, at := range names.Match(given, p.Names()) {
		t, err := value.ParseType(types[given[i]])
		if err != nil {
			return fmt.Errorf("the type of column %q: %w", given[i], err)
		}
		if at < 0 {
			return fmt.Errorf("--type has no effect on the column %q, which is not compared", given[i])
		}
		p.Columns[at].Type, p.Columns[at].From = typeName(t), digest.Declared
	}
	return nil
}

func typeName(t value.Type) string {
	if t == (value.Type{}) {
		return ""
	}
	return t.String()
}

// InferTypes gives each column that has no declared type the one that suits both
// the source and the other side, which may be nil.
func (p *Plan) InferTypes(source, other *arrow.Schema, from digest.From) {
	p.Columns = slices.Clone(p.Columns)
	own, others := fieldsIn(source, p.Names()), fieldsIn(other, p.Names())
	for i := range p.Columns {
		c := &p.Columns[i]
		if c.From == digest.Declared {
			continue
		}
		kind := value.Common(value.KindOf(own[i]), value.KindOf(others[i]))
		c.From = from
		if value.KindOf(others[i]) == value.Text || kind == value.Text && from == digest.FromTarget {
			kind, c.From = value.KindOf(own[i]), digest.FromSource
		}
		c.Type = typeName(value.TypeFor(kind, own[i], others[i]))
		if c.Type == "" {
			c.From = ""
		}
	}
}

// fieldsIn returns the field of each column, which is text if schema has none.
func fieldsIn(schema *arrow.Schema, columns []string) []arrow.Field {
	fields := slices.Repeat([]arrow.Field{value.Field("", value.Text)}, len(columns))
	if schema == nil {
		return fields
	}
	for i, at := range names.Match(columns, names.Of(schema)) {
		if at >= 0 {
			fields[i] = schema.Field(at)
		}
	}
	return fields
}

// InSource names the source in an error about its columns.
func InSource(name string, err error) error {
	if _, unknown := errors.AsType[*names.UnknownError](err); unknown {
		return &fault.InputError{Place: name, Err: err}
	}
	return err
}
