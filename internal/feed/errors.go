package feed

import "github.com/keydiff/keydiff/fault"

// ErrChanged reports a source that changed while it was being read.
var ErrChanged = fault.ErrSourceChanged

// InputError is a fault in a source.
type InputError = fault.InputError
