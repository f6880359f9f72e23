package engine

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/filter"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// binding is a plan applied to one source.
type binding struct {
	*digest.Binding
	// volatile is set if the filter depends on the time.
	volatile bool
}

// bind finds the plan's columns in a source and compiles its filter.
func (p *plan) bind(src Source, o Options) (binding, error) {
	bound, err := p.Bind(src.Schema())
	if err != nil {
		return binding{}, inSource(src, err)
	}
	b := binding{Binding: bound}
	tests := scopeTests(p.Scope, src.Schema())
	for _, c := range []struct {
		flag, text string
		want       bool
	}{{"--where", p.Where, true}, {"--deleted-when", p.DeletedWhen, false}} {
		if c.text == "" {
			continue
		}
		f, err := filter.Compile(c.text, src.Schema(), b.Types)
		if _, unknown := errors.AsType[*names.UnknownError](err); unknown && !c.want && o.DeletedWhen == "" {
			continue // a source without the remembered column has no tombstones
		}
		if err != nil {
			return b, fmt.Errorf("%s: %w", c.flag, err)
		}
		if !c.want {
			b.Markers = slices.DeleteFunc(slices.Clone(f.Reads()), func(at int) bool { return slices.Contains(b.Compared, at) })
		}
		b.volatile = b.volatile || f.Volatile()
		tests = append(tests, func() digest.Test {
			match := f.Matcher()
			return func(r row.Row, ends []int32) (bool, error) {
				matched, err := match(r, ends)
				if err != nil {
					return false, fmt.Errorf("%s: %w", c.flag, err)
				}
				return matched == c.want, nil
			}
		})
	}
	b.Keep = allOf(tests)
	return b, nil
}

func allOf(makers []func() digest.Test) func() digest.Test {
	switch len(makers) {
	case 0:
		return nil
	case 1:
		return makers[0]
	}
	return func() digest.Test {
		first, rest := makers[0](), allOf(makers[1:])()
		return func(r row.Row, ends []int32) (bool, error) {
			if ok, err := first(r, ends); !ok {
				return false, err
			}
			return rest(r, ends)
		}
	}
}

// checkScope is for a run in which nothing but these columns can apply a scope.
// Only a table can fill in one that its source lacks.
func checkScope(scope map[string]string, have []string) error {
	_, err := names.Find(slices.Sorted(maps.Keys(scope)), have)
	if err != nil {
		return fmt.Errorf("--scope: %w", err)
	}
	return nil
}

// scopeTests keep the rows in scope, by those of its columns that a source has.
func scopeTests(scope map[string]string, schema *arrow.Schema) (tests []func() digest.Test) {
	columns := slices.Sorted(maps.Keys(scope))
	for i, at := range names.Match(columns, names.Of(schema)) {
		if at < 0 {
			continue
		}
		tests = append(tests, func() digest.Test {
			normalize := value.Type{Kind: value.KindOf(schema.Field(at))}.Normalizer()
			form := func(dst, text []byte) []byte {
				if normalize != nil {
					if typed, err := normalize(dst, text); err == nil {
						return typed
					}
				}
				return append(dst, text...)
			}
			want := form(nil, []byte(scope[columns[i]]))
			var got []byte
			return func(r row.Row, ends []int32) (bool, error) {
				cell := row.Text(r[ends[at]-ends[0] : ends[at+1]-ends[0]-1])
				got = form(got[:0], cell)
				return cell != nil && bytes.Equal(got, want), nil
			}
		})
	}
	return tests
}

// layout describes a binding's rows to a target, collapsed if the plan says so.
// The collapser is otherwise nil.
func (p *plan) layout(b *digest.Binding, workers int) (Layout, *collapser, error) {
	l := Layout{Schema: b.Schema, Key: b.Keys, Compared: b.Compared, Markers: b.Markers, Rules: p.rules(anyColumn), Scope: p.Scope, Collapsed: p.Collapse}
	l.Memo = p.Memo
	l.Rename, l.Allow, l.DryRun = p.Rename, p.allow, p.dryRun
	l.Unverified = slices.DeleteFunc(names.Match(p.Unverified, names.Of(b.Schema)), func(at int) bool { return at < 0 })
	clear(l.Rules.Types)
	for _, at := range b.Compared { // under the source's names, which may not be the list's
		if t := typeName(b.Types[at]); t != "" {
			l.Rules.Types[b.Schema.Field(at).Name] = t
		}
	}
	if !p.Collapse {
		return l, nil, nil
	}
	c, err := newCollapser(l, p.Lists, workers)
	if err != nil {
		return l, nil, err
	}
	return c.layout(), c, nil
}
