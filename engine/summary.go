package engine

import "time"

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
}

// Differing returns the number of added, changed and deleted keys.
func (s Summary) Differing() int64 { return s.Added + s.Changed + s.Deleted }

// Phase is a stage of a run. It is also the value of the "stage" label in
// CPU profiles.
type Phase string

// The phases, in the order in which a run may pass through them.
const (
	PhaseReadOld Phase = "read old" // the old side of a Diff, or a target's rows
	PhaseRead    Phase = "read"
	PhaseCompare Phase = "compare"
	PhaseGather  Phase = "gather"
	PhaseDeliver Phase = "deliver"
	PhaseStore   Phase = "store"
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

// Status describes a stored list.
type Status struct {
	FormatVersion int      `json:"format_version"`
	Key           []string `json:"key"`
	// Columns are the compared columns, in the order in which they are hashed.
	Columns []string `json:"columns"`
	Ignore  []string `json:"ignore"`
	// Types names the type of each column that is not compared as text.
	Types  map[string]string `json:"types"`
	Rules  Rules             `json:"rules"`
	Target string            `json:"target"`
	// Rename is the target's TargetInfo.Rename.
	Rename map[string]string `json:"rename,omitempty"`
	// Where, DeletedWhen and Scope are the remembered options of those names.
	Where       string            `json:"where,omitempty"`
	DeletedWhen string            `json:"deleted_when,omitempty"`
	Scope       map[string]string `json:"scope,omitempty"`
	Cutoffs     Cutoffs           `json:"cutoffs,omitzero"`
	// Collapse and Lists are the remembered options of those names.
	Collapse bool     `json:"collapse,omitempty"`
	Lists    []string `json:"lists,omitempty"`

	Keys    int64 `json:"keys"`
	Rows    int64 `json:"rows"`
	InDoubt int64 `json:"in_doubt"`
	Bytes   int64 `json:"bytes"`
	// Runs are the most recent runs, oldest first.
	Runs []Run `json:"runs"`
}

// Run is a list's record of a snapshot or a delivery.
type Run struct {
	// Kind is "snapshot", "rebuild" or "sync".
	Kind    string    `json:"kind"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Summary Summary   `json:"summary"`
}
