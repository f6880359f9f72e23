// Package fault has the errors that every layer of keydiff shares. Package engine
// gives them under the same names, so a program seldom needs to import this one.
package fault

import (
	"errors"
	"fmt"
)

var (
	// ErrNoList means that a state folder holds no hash list.
	ErrNoList = errors.New("no hash list")
	// ErrNoKey means that neither the options nor the hash list name a key.
	ErrNoKey = errors.New("no key columns; name them with --key")
	// ErrKeyTooLarge means that the rows of one key do not fit the memory budget.
	ErrKeyTooLarge = errors.New("a key's rows are delivered together; pass a larger --memory")
	// ErrSourceChanged means that a source changed while it was being read.
	ErrSourceChanged = errors.New("it changed while it was being read; run again when it is complete")
)

// InputError is a fault in a source.
type InputError struct {
	// Place names the source and, where there is one, the line or row.
	Place string
	Err   error
}

func (e *InputError) Error() string { return e.Place + ": " + e.Err.Error() }

func (e *InputError) Unwrap() error { return e.Err }

// GuardError is a refusal to run. Nothing was changed.
type GuardError struct {
	// Reason says what was refused, and Remedy how to go on.
	Reason, Remedy string
}

func (e *GuardError) Error() string { return e.Reason + "; " + e.Remedy }

// LockedError means that another run is writing a hash list.
type LockedError struct{ Dir string }

func (e *LockedError) Error() string {
	return fmt.Sprintf("the hash list in %s is locked by another run; wait for that one to end", e.Dir)
}

// DamagedError means that a hash list is not as it was written.
type DamagedError struct {
	Dir string
	Err error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("the hash list in %s is damaged: %v; restore the folder, or make the list again with sync --rebuild or snapshot --overwrite", e.Dir, e.Err)
}

func (e *DamagedError) Unwrap() error { return e.Err }
