package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/feed"
)

// Guard names a refusal that Options.Allow can lift.
type Guard string

const (
	// GuardCascade rejects a key whose foreign-key action would remove or change
	// rows that the run does not own.
	GuardCascade Guard = "cascade"
	// GuardRowSecurity refuses to read a table whose row security may hide rows.
	GuardRowSecurity Guard = "row-security"
	// GuardUnfinished refuses a dump in files that looks cut off or half written.
	GuardUnfinished Guard = compare.Unfinished
	// GuardStale refuses a dump in files that has the content of an earlier run's.
	GuardStale Guard = compare.Stale
	// GuardBlanked refuses a source in which a column has lost all its values.
	GuardBlanked Guard = compare.Blanked
	// GuardDoubled refuses a source in which most keys have twice their rows.
	GuardDoubled Guard = compare.Doubled
)

// Guards returns all the guards that have a name.
func Guards() []Guard {
	return []Guard{GuardCascade, GuardRowSecurity, GuardUnfinished, GuardStale, GuardBlanked, GuardDoubled}
}

// checkAllowed refuses to lift a guard that none of the operations has.
func (o Options) checkAllowed(operations []string) error {
	advances := slices.Contains(operations, "Sync") || slices.Contains(operations, "Compare")
	for _, guard := range o.Allow {
		switch {
		case !slices.Contains(Guards(), guard):
			return fmt.Errorf("--allow takes the names %q, not %q", Guards(), guard)
		case !advances && (guard == GuardStale || guard == GuardBlanked || guard == GuardDoubled):
			return fmt.Errorf("--allow %s has no effect except on sync", guard)
		}
	}
	return nil
}

// read hashes a source's rows under the guards that need no list.
func (o Options) read(ctx context.Context, run *compare.Run, how compare.Reading) (*compare.Dump, error) {
	if err := o.limits().CheckFinished(feed.TraitsOf(how.Source).Temporary); err != nil {
		return nil, err
	}
	dump, err := run.Read(ctx, how)
	if err == nil && o.Unique {
		err = run.CheckUnique(ctx, dump)
	}
	return dump, err
}

func (o Options) limits() compare.Limits {
	l := compare.Limits{MaxDeletes: o.MaxDeletes, MaxChanges: o.MaxChanges, ExpectRows: o.ExpectRows, Unique: o.Unique}
	for _, guard := range o.Allow {
		l.Allow = append(l.Allow, string(guard))
	}
	return l
}

// bothRefusals makes one refusal of two, so that a user need not meet them in turn.
func bothRefusals(first, second error) error {
	a, isGuard := errors.AsType[*GuardError](first)
	b, alsoGuard := errors.AsType[*GuardError](second)
	if !isGuard || !alsoGuard {
		return cmp.Or(first, second)
	}
	return &GuardError{Reason: a.Reason + ", and " + b.Reason, Remedy: a.Remedy + "; " + b.Remedy}
}
