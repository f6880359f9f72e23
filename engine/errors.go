package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keydiff/keydiff/internal/feed"
)

var (
	// ErrStopped ends a delivery that reached Options.MaxBatches with work left.
	ErrStopped = errors.New("stopped with keys left to deliver; run again to continue")
	// ErrTransient, in the chain of a target's error, asks for another try.
	ErrTransient = errors.New("temporary failure")
	// ErrNoList means that a state folder holds no hash list.
	ErrNoList = errors.New("no hash list")
	// ErrNoKey means that neither the options nor the list name a key.
	ErrNoKey = errors.New("no key columns; name them with --key")
	// ErrKeyTooLarge means that the rows of one key do not fit Options.Memory.
	ErrKeyTooLarge = errors.New("a key's rows are delivered together; pass a larger --memory")
	// ErrSourceChanged means that a source changed while it was being read.
	ErrSourceChanged = feed.ErrChanged
)

// InputError is a fault in a source, with its Place and its cause, Err.
type InputError = feed.InputError

// GuardError is a refusal to run. Nothing was changed.
type GuardError struct {
	// Reason says what was refused, and Remedy how to go on.
	Reason, Remedy string
}

func (e *GuardError) Error() string { return e.Reason + "; " + e.Remedy }

// LockedError means that another run is writing a list.
type LockedError struct{ Dir string }

func (e *LockedError) Error() string {
	return fmt.Sprintf("the hash list in %s is locked by another run; wait for that one to end", e.Dir)
}

// DamagedError means that a list is not as it was written.
type DamagedError struct {
	Dir string
	Err error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("the hash list in %s is damaged: %v; restore the folder, or make the list again with sync --rebuild or snapshot --overwrite", e.Dir, e.Err)
}

func (e *DamagedError) Unwrap() error { return e.Err }

// RejectedError ends a delivery in which the target took all but some keys.
type RejectedError struct {
	Count int64
	// Keys holds the first 1,000 of them.
	Keys []RejectedKey
	// DryRun is set if the keys were only checked.
	DryRun bool
}

// RejectedKey is a key that stays undelivered.
type RejectedKey struct {
	Key   Row
	Cause error
}

func (e *RejectedError) Error() string {
	const shown = 20
	var b strings.Builder
	if e.DryRun {
		fmt.Fprintf(&b, "the target would reject %s:", count(e.Count, "key"))
	} else {
		fmt.Fprintf(&b, "the target rejected %s, which the next run will try again:", count(e.Count, "key"))
	}
	for _, k := range e.Keys[:min(shown, len(e.Keys))] {
		fmt.Fprintf(&b, "\n  key %v: %v", k.Key, k.Cause)
	}
	if e.Count > shown {
		fmt.Fprintf(&b, "\n  and %s more", humanize.Comma(e.Count-shown))
	}
	return b.String()
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
