package engine

import (
	"time"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/settings"
)

// Summary counts what a run found and did.
type Summary struct {
	// Rows were read from the new side. Skipped rows, all NULL, are not among
	// them.
	Rows    int64 `json:"rows"`
	Skipped int64 `json:"skipped_rows"`
	// Filtered of the Rows were left out by Where, DeletedWhen or Scope.
	Filtered int64 `json:"filtered_rows"`
	// Partial is set if only some keys were read. The others are not counted.
	Partial bool `json:"partial"`

	// These count keys.
	Added     int64 `json:"added"`
	Changed   int64 `json:"changed"`
	Deleted   int64 `json:"deleted"`
	Unchanged int64 `json:"unchanged"`

	// ColumnsAdded are only on the new side, and ColumnsRemoved only on the old.
	// Neither is nil.
	ColumnsAdded   []string `json:"columns_added"`
	ColumnsRemoved []string `json:"columns_removed"`

	// ComparedAsText, when many keys have changed, names the columns that the
	// source has typed and a list has as text. Their values may only be spelt
	// otherwise, since a list's digests cannot be read as a type afterwards.
	ComparedAsText []string `json:"compared_as_text,omitempty"`

	// Delivered keys were committed, in Batches batches. Remaining keys, which
	// include the Rejected ones, are left for the next run.
	Delivered int64 `json:"delivered"`
	Batches   int64 `json:"batches"`
	Rejected  int64 `json:"rejected"`
	Remaining int64 `json:"remaining"`

	// Warnings tell of trouble that cost the run nothing, such as a list that could
	// not be compacted.
	Warnings []string `json:"warnings,omitempty"`
}

// summarize counts what a comparison found. read is nil if the new side is a list.
func summarize(p *settings.Plan, t compare.Tally, read *compare.Dump, partial bool) Summary {
	s := Summary{Rows: t.NewRows, Partial: partial, Added: t.Added, Changed: t.Changed, Deleted: t.Deleted, Unchanged: t.Unchanged,
		ColumnsAdded: p.Added, ColumnsRemoved: p.Removed}
	s.Remaining = s.Differing()
	if read != nil {
		s.Rows, s.Skipped, s.Filtered = read.Rows, read.Skipped, read.Filtered
	}
	return s
}

// comparedAsText returns the field of that name, for a source and a list.
func (s Summary) comparedAsText(source *digest.Binding) []string {
	if 20*s.Changed <= s.Unchanged {
		return nil
	}
	return source.Untyped()
}

// Differing returns the number of added, changed and deleted keys.
func (s Summary) Differing() int64 { return s.Added + s.Changed + s.Deleted }

// Phase is a stage of a run. It is also the value of the "stage" label in
// CPU profiles.
type Phase string

// The phases, in the order in which a run may pass through them.
const (
	PhaseReadOld Phase = compare.PhaseReadOld // the old side of a Diff, or a target's rows
	PhaseRead    Phase = compare.PhaseRead
	PhaseCompare Phase = compare.PhaseCompare
	PhaseGather  Phase = compare.PhaseGather
	PhaseDeliver Phase = "deliver"
	PhaseStore   Phase = compare.PhaseStore
)

// Progress is a report on the current phase.
type Progress struct {
	Phase Phase
	// Done and Total measure the phase in units of its own. Total is 0 if it is
	// unknown. In PhaseDeliver they count keys.
	Done, Total int64
	// Rows counts the rows that the phase has handled.
	Rows    int64
	Elapsed time.Duration
	// Finished is set in a phase's last report.
	Finished bool
	// Batch is set just after a target that is not atomic commits one.
	Batch *BatchReport
}

// BatchReport describes a committed batch.
type BatchReport struct {
	Number    int64
	Keys      int
	FirstKey  Row
	Took      time.Duration
	Remaining int64
}
