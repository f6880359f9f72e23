package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/state"
)

// Options configures a list and its runs. The zero value of every field is a
// safe default, and a new list needs only Key.
//
// A list remembers the fields from Key to Unverified, so later runs may leave them
// out. A field with the tag "for" suits only the operations that it names, and the
// others refuse it. List.SetOptions changes the options between operations.
type Options struct {
	// Key names the key columns.
	Key []string
	// Columns limits the comparison to these columns, in this order, and Ignore
	// to all but these. Key columns are always compared. Delivered rows stay
	// whole.
	Columns, Ignore []string
	// Rules says which cells count as equal.
	Rules Rules
	// Where keeps only the rows that match an expr-lang condition, and DeletedWhen
	// drops those that match one. A key with no row left is deleted. "true" and
	// "false" turn them off.
	Where, DeletedWhen string
	// Scope limits a run to the part of a target in which each of these columns
	// has its value.
	Scope map[string]string
	// Collapse delivers one record for each key, in which a cell with several
	// values is their sorted list. Lists implies it, and names the columns that
	// are always lists; the others must then have one value.
	Collapse bool
	Lists    []string
	// Rename maps a source's columns to a table's names for them.
	Rename map[string]string
	// Unverified names the columns that a table's own triggers set, so that they
	// are not read back.
	Unverified []string
	// Forget turns off settings that the list remembers, by the names of their
	// flags, such as "ignore-case" or "rename". The fields above then apply.
	Forget []string

	// Partial says that the source holds only some keys, each with all its rows.
	// A key that it lacks is left as it is.
	Partial bool `for:"Sync Compare Diff"`
	// FullEvery is the age at which the last full comparison makes the next run
	// from an IncrementalSource a full one. The default is 24 hours, and a
	// negative value is never.
	FullEvery time.Duration `for:"Sync Compare"`
	// HashColumn makes Diff read its old side as keys with their digests, which
	// are in this column. Sync passes it to the target, which must keep them there.
	HashColumn string `for:"Sync Diff"`

	// MaxDeletes is how many keys a run may delete, and how many rows it may
	// lose in net: a count such as "500" or a share of the list such as "5%".
	// By default a run is refused beyond both 10 and 2%, or if the source is
	// empty. "100%" lifts these guards.
	MaxDeletes string `for:"Sync Compare"`
	// MaxChanges, if set, is how many keys a run may add, change and delete in all, in the
	// same forms.
	MaxChanges string `for:"Sync Compare"`
	// Unique refuses a source in which a key has several rows.
	Unique bool
	// ExpectRows, if not nil, is the number of rows that the source must have.
	ExpectRows *int64
	// AcceptSchema takes a source whose columns, or options whose settings, differ
	// from the list's. Every key is then delivered again.
	AcceptSchema bool `for:"Sync Compare"`
	// Overwrite lets Snapshot replace a list, even a damaged one.
	Overwrite bool `for:"Snapshot"`
	// Retarget lets a list deliver to a target other than its own.
	Retarget bool `for:"Sync Compare"`
	// Init starts a list for a target that may hold data but cannot be read, or from a
	// Partial source.
	Init bool `for:"Sync Compare"`
	// Allow lifts these guards. A table as a source takes its own when it is opened.
	Allow []Guard

	// Rebuild makes Sync build the list anew from a ReadableTarget first.
	Rebuild bool `for:"Sync"`
	// Rejects, if set, gets a row for each rejected key: the key columns and
	// "_cause". It is committed once, at the end, also if there are none.
	Rejects Target `for:"Sync Compare Diff"`
	// DryRun takes no lock and changes neither the list nor the target. Sync and
	// Apply only ask a CheckingTarget what it would reject, and changes can be read
	// without putting their keys in doubt.
	DryRun bool

	// BatchSize is the number of keys in a batch. By default it adapts, so that
	// a target commits about once a second.
	BatchSize int `for:"Sync Compare Diff"`
	// MaxBatches, if positive, ends a delivery with ErrStopped after this many.
	MaxBatches int `for:"Sync Compare Diff"`
	// FromKey leaves keys that sort before it undelivered. It has a cell for
	// each of the first one or more key columns.
	FromKey []string `for:"Sync Compare Diff"`
	// OldRows makes Diff fill Change.Old.
	OldRows bool `for:"Diff"`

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
	Inspect func(context.Context, *Changes) error `for:"Sync"`

	// budget, if set, replaces what Memory would give.
	budget *compare.Budget
	// firstPause, if set, replaces the constant of that name.
	firstPause time.Duration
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
	// Types maps a column to a type such as "int", "decimal", "float", "bool", "date" or
	// "timestamp", which makes the spellings of one value equal. A layout may
	// follow a colon, as in "date:DD/MM/YYYY". A cell that is not of its
	// column's type is an error.
	Types map[string]string `json:"types,omitempty"`
}

// check refuses bad values, and any field that none of the operations would use.
func (o Options) check(operations ...string) error {
	for field, v := range reflect.ValueOf(o).Fields() {
		users, limited := field.Tag.Lookup("for")
		given := !v.IsZero() && (v.Kind() != reflect.Slice || v.Len() > 0)
		if limited && given && !slices.ContainsFunc(strings.Fields(users), func(user string) bool { return slices.Contains(operations, user) }) {
			return fmt.Errorf("engine.Options.%s has no effect on %s", field.Name, strings.Join(operations, ", "))
		}
	}
	if o.BatchSize < 0 || o.MaxBatches < 0 {
		return errors.New("the size and the number of batches cannot be negative")
	}
	return cmp.Or(o.checkAllowed(operations), o.given().Check(), o.limits().Check(), o.config().Check())
}

func (o Options) given() settings.Values {
	v := settings.Values{Forget: o.Forget}
	settings.Copy(&v, &o)
	return v
}

// optionsOf is the inverse of given.
func optionsOf(v settings.Values) (o Options) {
	settings.Copy(&o, &v)
	return o
}

func (o Options) config() compare.Config {
	c := compare.Config{Workers: o.Workers, Shards: o.Shards, Memory: o.Memory, TempDir: o.TempDir, OldRows: o.OldRows, Budget: o.budget}
	if o.Progress != nil {
		c.Progress = func(r compare.Report) {
			batch, _ := r.Event.(*BatchReport)
			o.Progress(Progress{Phase(r.Phase), r.Done, r.Total, r.Rows, r.Elapsed, r.Finished, batch})
		}
	}
	return c
}

// newRun returns a run that must be closed. It has the shards of the list whose
// keys it will load, if that is not nil.
func (o Options) newRun(list *state.List) *compare.Run {
	c := o.config()
	if list != nil {
		c.Shards = list.PartitionBits().Shards()
	}
	return compare.NewRun(c)
}
