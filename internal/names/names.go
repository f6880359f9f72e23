// Package names matches column names the way people expect: exactly if
// possible, and otherwise ignoring letter case and surrounding spaces where
// that is unambiguous.
package names

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/apache/arrow-go/v18/arrow"
)

// Fold returns the form in which loosely equal names are the same.
func Fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Of returns the names of a schema's columns.
func Of(schema *arrow.Schema) []string {
	out := make([]string, schema.NumFields())
	for i := range out {
		out[i] = schema.Field(i).Name
	}
	return out
}

// Match returns, for each of want, its position in have or -1. No position is
// given twice.
func Match(want, have []string) []int {
	found := make([]int, len(want))
	for i := range found {
		found[i] = -1
	}
	taken := make([]bool, len(have))
	for _, form := range []func(string) string{func(s string) string { return s }, Fold} {
		free := make(map[string][]int, len(have))
		for j, name := range have {
			if !taken[j] {
				free[form(name)] = append(free[form(name)], j)
			}
		}
		askers := make(map[string]int, len(want))
		for i, name := range want {
			if found[i] < 0 {
				askers[form(name)]++
			}
		}
		for i, name := range want {
			if at := free[form(name)]; found[i] < 0 && len(at) == 1 && askers[form(name)] == 1 {
				found[i], taken[at[0]] = at[0], true
			}
		}
	}
	return found
}

// Find is Match for names that must all be there. It returns an *UnknownError
// for the first that is not.
func Find(want, have []string) ([]int, error) {
	if err := Distinct(want); err != nil {
		return nil, err
	}
	found := Match(want, have)
	for i, at := range found {
		if at < 0 {
			return nil, &UnknownError{Name: want[i], Columns: have}
		}
	}
	return found, nil
}

// Distinct returns an error if a name is repeated.
func Distinct(list []string) error {
	seen := make(map[string]bool, len(list))
	for _, name := range list {
		if seen[name] {
			return fmt.Errorf("the column name %q is repeated", name)
		}
		seen[name] = true
	}
	return nil
}

// UnknownError is a name that matches none of Columns, or more than one.
type UnknownError struct {
	Name    string
	Columns []string
}

func (e *UnknownError) Error() string {
	text := fmt.Sprintf("unknown column %q; ", e.Name)
	if near, ok := Nearest(e.Name, e.Columns); ok {
		text += fmt.Sprintf("did you mean %q? The", near)
	} else {
		text += "the"
	}
	return text + " columns are " + List(e.Columns)
}

// Nearest returns the candidate that name is most likely a misspelling of.
func Nearest(name string, candidates []string) (nearest string, ok bool) {
	const longest = 256 // edit distance is quadratic, and nobody types more
	if len(name) > longest {
		return "", false
	}
	limit := min(len(name), len(name)/3+2)
	for _, c := range candidates {
		if len(c) > longest {
			continue
		}
		if d := levenshtein.ComputeDistance(Fold(name), Fold(c)); d < limit {
			nearest, ok, limit = c, true, d
		}
	}
	return nearest, ok
}

// List quotes names for a message, and cuts a long list short.
func List(list []string) string {
	const most, widest = 30, 80
	quoted := make([]string, 0, most+1)
	for _, name := range list[:min(most, len(list))] {
		if len(name) > widest {
			name = strings.ToValidUTF8(name[:widest], "") + "…"
		}
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(list) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(list)-most))
	}
	return strings.Join(quoted, ", ")
}
