package engine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keydiff/keydiff/internal/digest"
)

// keptRuns is how many runs a list remembers.
const keptRuns = 20

// settings is what a list remembers besides its keys. Its JSON is part of the
// stored format.
type settings struct {
	digest.Spec
	// Only is set if the columns were chosen, so that others make no difference.
	Only   bool     `json:"only,omitempty"`
	Ignore []string `json:"ignore,omitempty"`

	Where       string            `json:"where,omitempty"`
	DeletedWhen string            `json:"deleted_when,omitempty"`
	Scope       map[string]string `json:"scope,omitempty"`

	Target     string            `json:"target,omitempty"`
	Memo       string            `json:"memo,omitempty"`
	Rename     map[string]string `json:"rename,omitempty"`
	Collapse   bool              `json:"collapse,omitempty"`
	Lists      []string          `json:"lists,omitempty"`
	Unverified []string          `json:"unverified,omitempty"`
	Cutoffs    cutoffs           `json:"cutoffs,omitzero"`
	Runs       []Run             `json:"runs,omitempty"`
}

// with returns the settings under options that add to them or replace them. It
// leaves the key and the columns, which depend on the source.
func (s settings) with(o Options) settings {
	s.Null = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Null, o.Rules.Null))))
	s.EmptyIsNull = s.EmptyIsNull || o.Rules.EmptyIsNull
	s.Trim = s.Trim || o.Rules.Trim
	s.IgnoreCase = s.IgnoreCase || o.Rules.IgnoreCase
	if len(o.Columns)+len(o.Ignore) > 0 {
		s.Only, s.Ignore = len(o.Columns) > 0, o.Ignore
	}
	if s.Where = cmp.Or(o.Where, s.Where); s.Where == "true" {
		s.Where = ""
	}
	if s.DeletedWhen = cmp.Or(o.DeletedWhen, s.DeletedWhen); s.DeletedWhen == "false" {
		s.DeletedWhen = ""
	}
	if o.Unverified != nil {
		s.Unverified = o.Unverified
	}
	if len(o.Scope) > 0 {
		s.Scope = o.Scope
	}
	if o.Collapse || len(o.Lists) > 0 || o.Retarget {
		s.Collapse, s.Lists = o.Collapse || len(o.Lists) > 0, o.Lists
	}
	return s
}

// sameFilter reports whether both keep the same rows.
func (s settings) sameFilter(t settings) bool {
	return s.Where == t.Where && s.DeletedWhen == t.DeletedWhen && maps.Equal(s.Scope, t.Scope)
}

// rules returns the rules, with the types of the columns that want accepts.
func (s settings) rules(want func(digest.Column) bool) Rules {
	r := Rules{Null: s.Null, EmptyIsNull: s.EmptyIsNull, Trim: s.Trim, IgnoreCase: s.IgnoreCase, Types: map[string]string{}}
	for _, c := range s.Columns {
		if c.Type != "" && want(c) {
			r.Types[c.Name] = c.Type
		}
	}
	return r
}

func anyColumn(digest.Column) bool { return true }

func declared(c digest.Column) bool { return c.From == digest.Declared }

func (s *settings) addRun(kind string, started time.Time, summary Summary) {
	recent := s.Runs[max(len(s.Runs)+1-keptRuns, 0):]
	seconds := time.Since(started).Round(time.Millisecond).Seconds()
	s.Runs = append(slices.Clone(recent), Run{kind, started.UTC().Truncate(time.Second), seconds, summary})
}

// flags returns the command-line flags that make a list with the same digests.
func (s settings) flags() string {
	words := []string{"--key", strconv.Quote(strings.Join(s.Key, ",")), "--columns", strconv.Quote(strings.Join(s.Names(), ","))}
	for _, c := range s.Columns {
		if c.Type != "" {
			words = append(words, "--type", strconv.Quote(c.Name+"="+c.Type))
		}
	}
	for _, text := range s.Null {
		words = append(words, "--null", strconv.Quote(text))
	}
	for i, on := range []bool{s.EmptyIsNull, s.Trim, s.IgnoreCase} {
		if on {
			words = append(words, []string{"--empty-is-null", "--trim", "--ignore-case"}[i])
		}
	}
	return strings.Join(words, " ")
}
