// Package table keeps a database table equal to a source. The packages postgres,
// mysql and sqlite beside it each make a Target from a URL.
//
// Every batch proves itself: its keys' rows are read, paired with the new rows,
// written where they differ, and read back before the commit. A key that does not
// come back as it was sent is rejected, and keeps its old rows.
package table

import "time"

// Options configures a database target.
type Options struct {
	// Rename maps a source's column to the table's name for it. If it is nil, the
	// names that the list remembers apply.
	Rename map[string]string
	// HashColumn names a text column in which each row keeps its key's digest,
	// so that the table is its own hash list. The default is engine.Options.HashColumn.
	HashColumn string
	// LockTimeout is how long to wait for a lock. The default is 10 minutes.
	LockTimeout time.Duration
	// OnWait, if set, is told now and then what a long wait is for. It is called
	// from another goroutine.
	OnWait func(string)
}
