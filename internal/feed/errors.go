package feed

import "errors"

// ErrChanged reports a source that changed while it was being read.
var ErrChanged = errors.New("it changed while it was being read; run again when it is complete")

// InputError is a fault in a source.
type InputError struct {
	// Place names the source and, where there is one, the line or row.
	Place string
	Err   error
}

func (e *InputError) Error() string { return e.Place + ": " + e.Err.Error() }

func (e *InputError) Unwrap() error { return e.Err }
