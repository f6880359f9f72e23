package settings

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

// Bind finds the plan's columns in a source's schema, and compiles its filter.
func (p *Plan) Bind(schema *arrow.Schema) (*digest.Binding, error) {
	b, err := p.Spec.Bind(schema)
	if err != nil {
		return nil, err
	}
	tests := scopeTests(p.Scope, schema)
	b.InScope = allOf(tests)
	for _, c := range []struct {
		flag, text string
		want       bool
	}{{"--where", p.Where, true}, {"--deleted-when", p.DeletedWhen, false}} {
		if c.text == "" {
			continue
		}
		f, err := filter.Compile(c.text, schema, b.Types)
		if _, unknown := errors.AsType[*names.UnknownError](err); unknown && !c.want && p.Given.DeletedWhen == "" {
			continue // a source without the remembered column has no tombstones
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.flag, err)
		}
		if !c.want {
			b.Markers = slices.DeleteFunc(slices.Clone(f.Reads()), func(at int) bool { return slices.Contains(b.Compared, at) })
		}
		b.Volatile = b.Volatile || f.Volatile()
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

// CheckScope is for a run in which nothing but these columns can apply a scope.
// Only a table can fill in one that its source lacks.
func CheckScope(scope map[string]string, have []string) error {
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

// TypesOf names the type of each compared column that is not text, under the
// source's names, which may not be the list's.
func TypesOf(b *digest.Binding) map[string]string {
	types := map[string]string{}
	for _, at := range b.Compared {
		if t := typeName(b.Types[at]); t != "" {
			types[b.Schema.Field(at).Name] = t
		}
	}
	return types
}
