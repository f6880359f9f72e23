package engine

import (
	"context"
	"time"
)

// Options configures a list and its runs. The zero value of every field is a
// safe default, and a new list needs only Key.
type Options struct {
	// Key names the key columns. A stored list remembers them, as it does
	// Columns, Ignore and Rules, so later runs may leave all four out.
	Key []string
	// Columns limits the comparison to these columns, in this order, and Ignore
	// to all but these. Key columns are always compared. Delivered rows stay
	// whole.
	Columns, Ignore []string
	// Rules says which cells count as equal.
	Rules Rules

	// Partial says that the source holds only some keys, each with all its rows.
	// A key that it lacks is left as it is.
	Partial bool
	// Where keeps only the rows that match an expr-lang condition, and DeletedWhen
	// drops those that match one. A key with no row left is deleted. A list
	// remembers both; "true" and "false" undo them.
	Where, DeletedWhen string
	// Scope limits a run to the part of a target in which each of these columns
	// has its value. A list remembers it.
	Scope map[string]string
	// FullEvery is the age at which the last full comparison makes the next run
	// from an IncrementalSource a full one. The default is 24 hours, and a
	// negative value is never.
	FullEvery time.Duration
	// Collapse delivers one record for each key, in which a cell with several
	// values is their sorted list. Lists implies it, and names the columns that
	// are always lists; the others must then have one value. A list remembers
	// both for its target.
	Collapse bool
	Lists    []string
	// HashColumn makes Diff read its old side as keys with their digests, which
	// are in this column.
	HashColumn string

	// MaxDeletes is how many keys a run may delete, and how many rows it may
	// lose in net: a count such as "500" or a share of the list such as "5%".
	// By default a run is refused beyond both 10 and 2%, or if the source is
	// empty. "100%" lifts these guards.
	MaxDeletes string
	// ExpectRows, if not nil, is the number of rows that the source must have.
	ExpectRows *int64

	// AcceptSchema takes a source whose columns, or options whose rules, differ
	// from the list's. Every key is then delivered again.
	AcceptSchema bool
	// Overwrite lets Snapshot replace a list, even a damaged one.
	Overwrite bool
	// Retarget lets a list deliver to a target other than its own.
	Retarget bool
	// Init starts a list for a target that may hold data but cannot be read.
	Init bool
	// Rebuild makes Sync build the list anew from a ReadableTarget first.
	Rebuild bool
	// Allow lifts these guards for one run.
	Allow []Guard
	// Unverified names the columns that a table's own triggers set, so that they
	// are not read back. A list remembers them.
	Unverified []string
	// Rejects, if set, gets a row for each rejected key: the key columns and
	// "_cause". It is committed once, at the end, also if there are none.
	Rejects Target
	// DryRun takes no lock and changes neither the list nor the target. Sync
	// stops after counting, and changes can be read without putting their keys
	// in doubt.
	DryRun bool

	// BatchSize is the number of keys in a batch. By default it adapts, so that
	// a target commits about once a second.
	BatchSize int
	// MaxBatches, if positive, ends a delivery with ErrStopped after this many.
	MaxBatches int
	// FromKey leaves keys that sort before it undelivered. It has a cell for
	// each of the first one or more key columns.
	FromKey []string
	// OldRows makes Diff fill Change.Old.
	OldRows bool

	// Workers is the size of the worker pool. The default is GOMAXPROCS.
	Workers int
	// Shards is the number of partitions of a new list, a power of two up to
	// 4,096. The default is 256. Results do not depend on it.
	Shards int
	// Memory is the budget in bytes for a run, at least 64 MiB. What does not fit
	// goes to TempDir. The default is half of the machine's or container's memory.
	Memory int64
	// TempDir holds private, unnamed files: the rows of a source that reads
	// only once, and whatever outgrows Memory. The default is os.TempDir.
	TempDir string
	// Progress, if set, is called a few times a second and after each committed
	// batch, never concurrently.
	Progress func(Progress)
	// Inspect, if set, is called by Sync once the guards have passed and before
	// anything is delivered, also in a DryRun. It may read the changes, which
	// puts no key in doubt. An error ends the run.
	Inspect func(context.Context, *Changes) error

	// shares, if set, replaces what Memory would give.
	shares *budget
}

// Rules change what is compared, never what is delivered. They apply to key
// columns too.
type Rules struct {
	// Null lists texts that count as NULL.
	Null []string `json:"null,omitempty"`
	// EmptyIsNull makes the empty string equal to NULL.
	EmptyIsNull bool `json:"empty_is_null,omitempty"`
	// Trim ignores white space around a cell.
	Trim bool `json:"trim,omitempty"`
	// IgnoreCase compares text by Unicode simple case folding.
	IgnoreCase bool `json:"ignore_case,omitempty"`
	// Types maps a column to "int", "decimal", "float", "bool", "date" or
	// "timestamp", which makes the spellings of one value equal. A layout may
	// follow a colon, as in "date:DD/MM/YYYY". A cell that is not of its
	// column's type is an error.
	Types map[string]string `json:"types,omitempty"`
}
