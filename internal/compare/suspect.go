package compare

import (
	"context"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/excerpt"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/settings"
)

// The guards against a dump that looks broken, by the names that lift them.
const (
	Unfinished = "unfinished"
	Stale      = "stale"
	Blanked    = "blanked"
	Doubled    = "doubled"
)

const (
	// fewKeys may differ in any way without making a dump suspect.
	fewKeys = 10
	// A column can be blank by chance in fewer than blankRows.
	blankRows = 100
)

// Lifts reports whether the run lifts a guard.
func (o Limits) Lifts(guard string) bool { return slices.Contains(o.Allow, guard) }

func suspect(guard, format string, args ...any) error {
	return &fault.GuardError{Reason: fmt.Sprintf(format, args...), Remedy: "if the dump is right, pass --allow " + guard}
}

// CheckFinished refuses, before it is read, a dump that a job is still writing in a folder.
func (o Limits) CheckFinished(folder string) error {
	if folder != "" && !o.Lifts(Unfinished) {
		return suspect(Unfinished, "the folder %s shows that the job which writes the dump has not finished", folder)
	}
	return nil
}

// WatchesTail reports whether a run must look at the Tail of a whole dump.
func (o Limits) WatchesTail(src any) bool {
	deletes, _ := o.deletes()
	return feed.TraitsOf(src).File && !o.Lifts(Unfinished) && deletes.percent != 100
}

// Suspect refuses a dump that looks broken beside the list's earlier ones. tail may be nil.
func (o Limits) Suspect(ctx context.Context, t Tally, d *Dump, tail *Tail, past settings.History) error {
	traits, name, differing := feed.TraitsOf(d.Source), feed.NameOf(d.Source), t.Added+t.Changed+t.Deleted
	switch age := past.Age(d.Census.Content); {
	case !o.Lifts(Unfinished) && traits.Unterminated != "" && past.Terminated && differing > 0:
		return suspect(Unfinished, "%s looks cut off: its last line has no line break, and the last dump's had one", traits.Unterminated)
	case !o.Lifts(Unfinished) && traits.EmptyPart != "" && t.Deleted > 0:
		return suspect(Unfinished, "the part %s has no byte, and %s would be deleted", traits.EmptyPart, excerpt.Count(t.Deleted, "key"))
	case !o.Lifts(Stale) && traits.File && age > 0 && differing > fewKeys:
		return suspect(Stale, "%s looks stale: it has the content of an earlier run's dump, and would undo %s in %s",
			name, excerpt.Count(int64(age), "later dump"), excerpt.Count(differing, "key"))
	case len(d.Census.Blank) > 0 && t.NewRows >= blankRows:
		return suspect(Blanked, "%s has no value for %s in any of its %s, and most rows of the last dump had one",
			name, names.List(d.Census.Blank), excerpt.Count(t.NewRows, "row"))
	}
	lost, err := tail.lost(ctx, fewKeys)
	if err != nil || lost == 0 {
		return err
	}
	return suspect(Unfinished, "%s looks cut off: it ends at its greatest key, %v, and %s after that one would be deleted", name, tail.Last, excerpt.Count(lost, "key"))
}

// Remember returns a list's history once it has taken a dump.
func Remember(past settings.History, d *Dump, whole bool) settings.History {
	traits := feed.TraitsOf(d.Source)
	if traits.File {
		past = past.With(d.Census.Content)
	}
	if traits.Lines {
		past.Terminated = traits.Unterminated == ""
	}
	if whole {
		past.Filled = d.Census.Filled
	}
	return past
}
