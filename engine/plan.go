package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// plan is the settings of one run, and how they differ from those of its list.
type plan struct {
	settings
	// stored is nil if there is no list.
	stored *settings
	// added and removed are columns.
	added, removed []string
	otherKey       bool
	allow          []Guard
	dryRun         bool
}

// newPlan fits the options, and what a list remembers, to a source's columns.
func newPlan(stored *settings, o Options, have []string) (*plan, error) {
	if len(have) > row.MaxColumns {
		return nil, fmt.Errorf("%d columns pass the limit of %d", len(have), row.MaxColumns)
	}
	if err := names.Distinct(have); err != nil {
		return nil, err
	}
	if _, err := names.Find(o.Unverified, have); err != nil {
		return nil, fmt.Errorf("--unverified: %w", err)
	}
	p := &plan{stored: stored, allow: o.Allow, dryRun: o.DryRun}
	if stored != nil {
		p.settings = *stored
	}
	p.settings = p.with(o)
	key, err := p.findKey(o, have)
	if err != nil {
		return nil, err
	}
	compared, err := p.findCompared(o, have, key)
	if err != nil {
		return nil, err
	}
	p.setColumns(pick(have, compared))
	p.Key = pick(p.Names(), names.Match(pick(have, key), p.Names()))
	return p, p.declareTypes(o.Rules.Types, have)
}

func pick(list []string, positions []int) []string {
	out := make([]string, 0, len(positions))
	for _, at := range positions {
		if at >= 0 {
			out = append(out, list[at])
		}
	}
	return out
}

// unmatched returns those of list that others lacks. It is never nil.
func unmatched(list, others []string) []string {
	out := []string{}
	for i, at := range names.Match(list, others) {
		if at < 0 {
			out = append(out, list[i])
		}
	}
	return out
}

func (p *plan) findKey(o Options, have []string) ([]int, error) {
	if len(o.Key) > 0 {
		given, err := names.Find(o.Key, have)
		if p.otherKey = len(o.Key) != len(p.Key) || len(unmatched(o.Key, p.Key)) > 0; err != nil || p.otherKey {
			return given, err
		}
	}
	if len(p.Key) == 0 {
		return nil, ErrNoKey
	}
	if missing := unmatched(p.Key, have); len(missing) > 0 {
		return nil, &GuardError{
			Reason: fmt.Sprintf("the source lacks the list's key column %s; it has %s", names.List(missing), names.List(have)),
			Remedy: "check that this is the right dump, and that it has a header",
		}
	}
	return names.Match(p.Key, have), nil
}

func (p *plan) findCompared(o Options, have []string, key []int) ([]int, error) {
	chosen, err := names.Find(o.Columns, have)
	if err != nil {
		return nil, err
	}
	if _, err := names.Find(o.Ignore, have); err != nil {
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
	if p.stored != nil { // a target has the columns of its scope, and its source need not
		for _, at := range names.Match(unmatched(slices.Collect(maps.Keys(p.Scope)), p.Names()), have) {
			if at >= 0 {
				ignored[at] = true
			}
		}
	}
	chosen = slices.DeleteFunc(chosen, func(at int) bool { return at < 0 || ignored[at] })
	return append(slices.DeleteFunc(slices.Clone(key), func(at int) bool { return slices.Contains(chosen, at) }), chosen...), nil
}

// setColumns keeps the list's order and names if it has just these columns.
func (p *plan) setColumns(compared []string) {
	known := slices.Clone(p.Columns)
	p.added, p.removed = []string{}, []string{}
	if p.stored != nil {
		p.added, p.removed = unmatched(compared, p.Names()), unmatched(p.Names(), compared)
		if len(p.added)+len(p.removed) == 0 {
			p.Columns = known
			return
		}
	}
	columns := make([]digest.Column, len(compared))
	for i, at := range names.Match(compared, p.Names()) {
		if at >= 0 {
			columns[i] = known[at]
		}
		columns[i].Name = compared[i]
	}
	p.Columns = columns
}

func (p *plan) declareTypes(types map[string]string, have []string) error {
	given := slices.Sorted(maps.Keys(types))
	if _, err := names.Find(given, have); err != nil {
		return err
	}
	for i, at := range names.Match(given, p.Names()) {
		t, err := value.ParseType(types[given[i]])
		if err != nil {
			return fmt.Errorf("the type of column %q: %w", given[i], err)
		}
		if at >= 0 {
			p.Columns[at].Type, p.Columns[at].From = typeName(t), digest.Declared
		}
	}
	return nil
}

func typeName(t value.Type) string {
	if t == (value.Type{}) {
		return ""
	}
	return t.String()
}

// inferTypes gives each column that has no declared type the one that suits both
// the source and the other side, which may be nil.
func (p *plan) inferTypes(source, other *arrow.Schema, from digest.From) {
	own, others := fieldsIn(source, p.Names()), fieldsIn(other, p.Names())
	for i := range p.Columns {
		c := &p.Columns[i]
		if declared(*c) {
			continue
		}
		kind := value.Common(value.KindOf(own[i]), value.KindOf(others[i]))
		if c.From = from; value.KindOf(others[i]) == value.Text || kind == value.Text && from == digest.FromTarget {
			kind, c.From = value.KindOf(own[i]), digest.FromSource
		}
		if c.Type = typeName(value.TypeFor(kind, own[i], others[i])); c.Type == "" {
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

// mismatch says why the list's digests or records do not suit the plan, or is
// empty if they do.
func (p *plan) mismatch() string {
	s := p.stored
	var faults []string
	note := func(differs bool, format string, args ...any) {
		if differs {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	note(p.otherKey, "the list's key is %s, not %s", names.List(s.Key), names.List(p.Key))
	note(len(p.added) > 0, "the list lacks the columns %s", names.List(p.added))
	note(len(p.removed) > 0, "the list also compares the columns %s", names.List(p.removed))
	note(p.Trim != s.Trim, "--trim differs")
	note(p.IgnoreCase != s.IgnoreCase, "--ignore-case differs")
	note(p.EmptyIsNull != s.EmptyIsNull, "--empty-is-null differs")
	note(!slices.Equal(p.Null, s.Null), "--null differs")
	for i, at := range names.Match(p.Names(), s.Names()) {
		if at >= 0 {
			was, now := s.Columns[at], p.Columns[i]
			note(was.Type != now.Type, "the list compares %q as %s, not %s", was.Name, orText(was.Type), orText(now.Type))
		}
	}
	return strings.Join(faults, "; ")
}

func orText(typ string) string {
	if typ == "" {
		return value.Text.String()
	}
	return typ
}

// inSource names the source in an error about its columns.
func inSource(src Source, err error) error {
	if _, unknown := errors.AsType[*names.UnknownError](err); unknown {
		return &InputError{Place: nameOf(src), Err: err}
	}
	return err
}
