package engine

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// Target is a destination for changes. The engine calls it from one goroutine
// at a time: Open, then Write and Commit for each batch. An atomic target gets
// every Write and then one Commit, even when nothing changed. Whoever made the
// target closes it, which should discard anything uncommitted.
//
// Delivery by key must be idempotent. A Changed key replaces whatever rows the
// target has for it, if any, and a Deleted key may be absent already.
type Target interface {
	// Open inspects the destination before the source is read, and changes
	// nothing in it.
	Open(ctx context.Context, layout Layout) (TargetInfo, error)
	// Write stages a batch, and must not keep it. It may leave out whole keys
	// and return them as rejections: they stay in doubt, and the rest go on.
	Write(ctx context.Context, batch *Batch) ([]Rejection, error)
	// Commit makes everything written so far durable. If Write or Commit fails
	// with ErrTransient in its chain and the target is not atomic, the batch is
	// written again after a pause, with Added keys as Changed.
	Commit(ctx context.Context) error
}

// ReadableTarget is a Target from which a list can be built.
type ReadableTarget interface {
	Target
	// Read streams what the target holds, under the column names of the Layout.
	// If TargetInfo.Digests is set, it gives only the key columns and then the
	// column of digests. The engine releases the source.
	Read(ctx context.Context) (Source, error)
}

// CheckingTarget is a Target that can tell a dry run what it would reject.
type CheckingTarget interface {
	Target
	// Check returns the keys of a batch whose cells the target's types would not
	// keep, and changes nothing.
	Check(ctx context.Context, batch *Batch) ([]Rejection, error)
}

// Layout describes the rows of a run.
type Layout struct {
	// Schema is the source's, with all of its columns.
	Schema *arrow.Schema
	// Key holds the positions of the key columns in Schema.
	Key []int
	// OldSchema describes Change.Old, and is nil if there are no old rows.
	OldSchema *arrow.Schema
	// Compared holds the positions of the compared columns in Schema.
	Compared []int
	// Markers holds the positions of the columns that DeletedWhen reads and that
	// are not compared. A target need not keep them.
	Markers []int
	// Rules are the rules in force, including those that the list remembers. In a
	// batch, Rules.Types has every column that is not compared as text.
	Rules Rules
	// Scope is Options.Scope, or the one that the list remembers.
	Scope map[string]string
	// Collapsed is set if each key has one record.
	Collapsed bool
	// Rename is Options.Rename, or the one that the list remembers.
	Rename map[string]string
	// Memo is the last TargetInfo.Memo that the list was given.
	Memo string
	// HashColumn is Options.HashColumn, in a Sync.
	HashColumn string
	// Unverified holds the positions of the columns that the target may change
	// as it stores them.
	Unverified []int
	// Allow holds the guards that the run lifts.
	Allow []Guard
	// DryRun is set if nothing will be written, so the target need not be locked.
	DryRun bool
	// Workers, in a batch, is how many cores the run may keep busy.
	Workers int
}

// TargetInfo is what a target says of itself.
type TargetInfo struct {
	// ID tells this target from others, and stays the same from run to run. It
	// is stored in the list and shown in errors, so it must hold no secret. Diff
	// takes a source for the list's own table if its Name method gives this ID, less
	// the " column=value" that a table adds for each column of its scope.
	ID string
	// Atomic is set if nothing written has any effect until a single Commit.
	Atomic bool
	// InPlace is set if the target updates the rows that it has, as a table does.
	// Deleted keys then come last, a key that is now spelt otherwise is one change
	// with Change.Was, and a Blocked key is tried again once the others are in.
	InPlace bool
	// Contents says whether the target holds rows.
	Contents Contents
	// Types, if not nil, gives the types in which the target keeps the columns,
	// under the names of the Layout and in the target's order. A new list reads
	// text as these types.
	Types *arrow.Schema
	// JSON is set if the target writes rows as JSON. A column that holds JSON values of
	// several kinds then comes as JSON text, and has that kind in a batch's Layout.
	JSON bool
	// Rename maps columns to the target's names for them, where those differ. The
	// list remembers it, and checks it as it does its other settings.
	Rename map[string]string
	// Memo, if set, is stored in the list before the target commits anything, and
	// comes back in Layout.Memo. It must be short, and hold no secret.
	Memo string
	// Digests is set if every record keeps its Change.Digest. The target must be
	// a ReadableTarget, and Sync reads the list from it on each run.
	Digests bool
	// Documents, with Digests, lets one record stand for all the rows of a key.
	Documents bool
}

// Contents is what is known of a target's rows. It decides whether a list, or
// the lack of one, can be trusted.
type Contents uint8

const (
	// Untracked targets hand rows on, as a changes file does. Any list will do.
	Untracked Contents = iota
	// Empty targets hold no rows, so a list that has keys is refused.
	Empty
	// Occupied targets hold rows, or may. With no list, one is built from a
	// ReadableTarget, and any other target needs Options.Init.
	Occupied
)

// Rejection is a key that a target would not take.
type Rejection struct {
	// Index is the key's position in Batch.Changes.
	Index int
	Cause error
	// Blocked is set if the cause may be another key, which a later batch could
	// put right. It counts only for an InPlace target.
	Blocked bool
}
