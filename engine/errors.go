package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/excerpt"
)

var (
	// ErrStopped ends a delivery that reached Options.MaxBatches with work left.
	ErrStopped = errors.New("stopped with keys left to deliver; run again to continue")
	// ErrTransient, in the chain of a target's error, asks for another try.
	ErrTransient = errors.New("temporary failure")
	// ErrNoList means that a state folder holds no hash list.
	ErrNoList = fault.ErrNoList
	// ErrNoKey means that neither the options nor the list name a key.
	ErrNoKey = fault.ErrNoKey
	// ErrKeyTooLarge means that the rows of one key do not fit Options.Memory.
	ErrKeyTooLarge = fault.ErrKeyTooLarge
	// ErrSourceChanged means that a source changed while it was being read.
	ErrSourceChanged = fault.ErrSourceChanged
)

// InputError is a fault in a source, with its Place and its cause, Err.
type InputError = fault.InputError

// GuardError is a refusal to run, with its Reason and its Remedy. Nothing was changed.
type GuardError = fault.GuardError

// LockedError means that another run is writing the list in Dir.
type LockedError = fault.LockedError

// DamagedError means that the list in Dir is not as it was written.
type DamagedError = fault.DamagedError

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
		fmt.Fprintf(&b, "the target would reject %s:", excerpt.Count(e.Count, "key"))
	} else {
		fmt.Fprintf(&b, "the target rejected %s, which the next run will try again:", excerpt.Count(e.Count, "key"))
	}
	for _, k := range e.Keys[:min(shown, len(e.Keys))] {
		fmt.Fprintf(&b, "\n  key %v: %v", k.Key, k.Cause)
	}
	if e.Count > shown {
		fmt.Fprintf(&b, "\n  and %s more", humanize.Comma(e.Count-shown))
	}
	return b.String()
}
