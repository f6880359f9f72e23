package cells

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/keydiff/keydiff/internal/flagtext"
)

// MostChanged returns the positions of the columns that changed in any key, the
// most changed first.
func (r *Result) MostChanged() (columns []int) {
	for i, c := range r.Columns {
		if c.Changed > 0 {
			columns = append(columns, i)
		}
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(r.Columns[b].Changed, r.Columns[a].Changed) })
	return columns
}

// String states the cause in a sentence. It does not escape column names.
func (c Cause) String() string {
	const named = 4
	columns := slices.Clone(c.Columns[:min(named, len(c.Columns))])
	if more := len(c.Columns) - named; more > 0 {
		columns = append(columns, fmt.Sprint(more, " more"))
	}
	where := english.WordSeries(columns, "and")
	keys := humanize.Comma(c.Keys) + " " + english.PluralWord(int(min(c.Keys, 2)), "key", "")
	if c.Reason == Everywhere {
		return fmt.Sprintf("%s changed in nearly every key (%s).", where, keys)
	}

	var how string
	switch c.Reason {
	case EmptyOrNull:
		how = "NULL against the empty string"
	case NullText:
		how = "NULL against the text " + c.Flags[1]
	case Spaces:
		how = "surrounding spaces"
	case BlankOrNull:
		how = "NULL against nothing but spaces"
	case LetterCase:
		how = "letter case"
	case SpacesAndCase:
		how = "surrounding spaces and letter case"
	case NumberForm:
		how = "the spelling of a number"
	case BoolForm:
		how = "the spelling of true and false"
	case DateForm:
		how = "the spelling of a date or time"
	case DecimalMark:
		how = "a decimal comma against a decimal point"
	case LineEndings:
		how = "CRLF against LF"
	case Composition:
		how = "composed against combining Unicode characters"
	}
	if c.Estimated {
		keys = "About " + keys
	}
	verbs := [2]string{"differ", "count"}
	if c.Keys == 1 {
		verbs = [2]string{"differs", "counts"}
	}
	if c.InKey {
		return fmt.Sprintf("%s %s as both deleted and added because of %s in %s.", keys, verbs[1], how, where)
	}
	return fmt.Sprintf("%s %s by %s in %s.", keys, verbs[0], how, where)
}

// Remedy returns the flags as they would be typed in a POSIX shell, and the
// rest of a sentence that says what they would do. Without flags, the sentence
// is whole.
func (c Cause) Remedy() (flags, effect string) {
	switch {
	case len(c.Flags) == 0:
		effect = "No flag settles that; export both dumps in the same way."
	case c.InKey:
		effect = "matches them up."
	case c.Settled == c.Keys:
		effect = "settles " + english.PluralWord(int(min(c.Keys, 2)), "it", "them all") + "."
	case c.Settled == 0:
		effect = "hides that, though other differences remain."
	default:
		effect = "settles " + humanize.Comma(c.Settled) + " of them; the rest have other differences too."
	}
	return flagtext.Shell(c.Flags...), effect
}
