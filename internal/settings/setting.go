package settings

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/internal/flagtext"
	"github.com/keydiff/keydiff/internal/names"
)

// Effect is what a change of a setting outdates. Effects combine as bits.
type Effect uint8

const (
	// Columns settings choose the compared columns and their types. They outdate
	// the digests only if they come to other columns than the list's.
	Columns Effect = 1 << iota
	// Cells settings are the rules. They outdate every digest.
	Cells
	// Records settings outdate the records that a target keeps.
	Records
	// Places settings say where a table keeps the columns, and so outdate all that a
	// list knows of the table.
	Places
	// Filter settings choose rows, so a change needs a whole source.
	Filter
	// Tombstones settings mark rows of the source at hand, so a partial one will do.
	Tombstones

	// Digests are the effects that a digest depends on.
	Digests = Columns | Cells
)

// Setting declares a rule or a remembered option. It is a bool, a string, a list
// of strings or a map of them.
type Setting struct {
	// Field is its name in Values, and in engine.Options or engine.Rules.
	Field  string
	Effect Effect

	// Adds makes a value join the remembered one, and not replace it.
	Adds bool
	// Replaces names a setting that is forgotten when this one is given.
	Replaces string
	// Needs names a bool that this one turns on, and with which it is forgotten.
	Needs string
	// Off, if set, is a value that turns it off.
	Off string
	// Required settings cannot be turned off.
	Required bool

	Flag, Short, Group, Usage string
	// Literal makes a flag's text one item, and not items between commas.
	Literal bool
	// Label starts its line of a status, in which On stands for true.
	Label, On string
}

// In returns the setting's field of the struct that holder points to, or of that
// struct's Rules.
func (s Setting) In(holder any) reflect.Value {
	fields := reflect.ValueOf(holder).Elem()
	if field := fields.FieldByName(s.Field); field.IsValid() {
		return field
	}
	return fields.FieldByName("Rules").FieldByName(s.Field)
}

// Items returns the setting's value in holder as texts: none if it is off, and
// NAME=VALUE for each entry of a map.
func (s Setting) Items(holder any) (items []string) {
	switch v := s.In(holder).Interface().(type) {
	case bool:
		if v {
			return []string{"true"}
		}
	case string:
		if v != "" {
			return []string{v}
		}
	case []string:
		return v
	case map[string]string:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			items = append(items, name+"="+v[name])
		}
	}
	return items
}

func (s Setting) isBool() bool { return s.In(&Values{}).Kind() == reflect.Bool }

// Copy copies every setting between two structs that have a field for each.
func Copy(to, from any) {
	for _, s := range All {
		s.In(to).Set(s.In(from))
	}
}

// Forgettable returns the flags of the settings that can be turned off.
func Forgettable() (flags []string) {
	for _, s := range All {
		if !s.Required {
			flags = append(flags, s.Flag)
		}
	}
	return flags
}

// Check refuses to forget what is no setting.
func (v Values) Check() error {
	for _, flag := range v.Forget {
		if !slices.Contains(Forgettable(), flag) {
			return fmt.Errorf("--forget takes the names %s, not %q", strings.Join(Forgettable(), ", "), flag)
		}
	}
	return nil
}

// forgets reports whether given values drop what a list remembers of a setting.
func (v *Values) forgets(s Setting) bool {
	return slices.Contains(v.Forget, s.Flag) || slices.Contains(v.Forget, s.Needs) ||
		slices.ContainsFunc(All, func(other Setting) bool { return other.Replaces == s.Flag && len(other.Items(v)) > 0 })
}

// with returns remembered values under given ones.
func (v Values) with(given Values) Values {
	for _, s := range All {
		field, items := s.In(&v), s.Items(&given)
		if given.forgets(s) {
			field.SetZero()
		}
		switch {
		case len(items) == 0:
		case s.Off != "" && items[0] == s.Off:
			field.SetZero()
		case s.Adds:
			field.Set(union(field, s.In(&given)))
		default:
			field.Set(s.In(&given))
		}
	}
	for _, s := range All {
		if s.Needs != "" && len(s.Items(&v)) > 0 {
			Named(s.Needs).In(&v).SetBool(true)
		}
	}
	return v
}

// Named returns the setting that has a flag.
func Named(flag string) Setting {
	return All[slices.IndexFunc(All, func(s Setting) bool { return s.Flag == flag })]
}

// union joins two lists or two maps, and changes neither.
func union(a, b reflect.Value) reflect.Value {
	if first, isList := a.Interface().([]string); isList {
		both := slices.Concat(first, b.Interface().([]string))
		slices.Sort(both)
		return reflect.ValueOf(slices.Compact(both))
	}
	both := map[string]string{}
	maps.Copy(both, a.Interface().(map[string]string))
	maps.Copy(both, b.Interface().(map[string]string))
	return reflect.ValueOf(both)
}

// same reports whether a setting is equal in a and b. Names of columns match
// loosely and in any order, as they do everywhere.
func (s Setting) same(a, b *Values) bool {
	first, second := s.Items(a), s.Items(b)
	if s.Literal || s.In(a).Kind() == reflect.String {
		return slices.Equal(first, second)
	}
	return len(first) == len(second) && len(names.Unmatched(first, second)) == 0
}

// words returns the flags that give the setting its value in v, as for a shell.
func (s Setting) words(v *Values) (words []string) {
	items := s.Items(v)
	switch {
	case len(items) == 0:
		return nil
	case s.isBool():
		return []string{"--" + s.Flag}
	case s.In(v).Kind() == reflect.Slice && !s.Literal:
		items = []string{flagtext.List(items...)}
	}
	for _, item := range items {
		word := flagtext.Shell(item)
		if s.Literal && word == item {
			word = "'" + item + "'" // to show that it is the user's own text
		}
		words = append(words, "--"+s.Flag, word)
	}
	return words
}

// Flags spells the settings that have one of these effects as flags.
func (v Values) Flags(effects Effect) string {
	var words []string
	for _, s := range All {
		if s.Effect&effects != 0 {
			words = append(words, s.words(&v)...)
		}
	}
	return strings.Join(words, " ")
}
