// Package table has the options of every database source. The packages postgres,
// mysql, sqlite, sqlserver and oracle beside it each open one from a URL.
package table

import (
	"time"

	"github.com/keydiff/keydiff/engine"
)

// Options configures a database source. The zero value reads a whole table.
type Options struct {
	// Query is read instead of a table.
	Query string
	// SinceColumn is a number, date or time column that grows whenever a row is
	// written. With it, a list reads only the keys touched since its last run.
	SinceColumn string
	// Overlap is how far before the last cutoff such a run starts, so that it
	// sees late commits: a duration for a time column, by default "5m", or a
	// count for a number column, by default "1000".
	Overlap string
	// Rename undoes a target's option of that name: it maps the name under which
	// to read a column to the table's name for it. A column that would then have
	// the same name gets the prefix "table.". It cannot go with SinceColumn.
	Rename map[string]string
	// Allow may hold engine.GuardRowSecurity, to read just the rows that policies show.
	Allow []engine.Guard
	// LockTimeout is how long to wait for a lock. The default is 10 minutes.
	LockTimeout time.Duration
	// OnWait, if set, is told now and then what a long wait is for. It is called
	// from another goroutine.
	OnWait func(string)
}
