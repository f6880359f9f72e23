// Package engine compares a dump with a hash list and delivers the keys that
// were added, changed or deleted. It knows no file format or database driver:
// rows come from any Arrow record reader and go to any Target.
//
// Open a List and call Sync for the whole job, or Compare to look at the
// Changes first. Diff compares two sources without a list.
package engine

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/keydiff/keydiff/internal/columnar"
)

// Source is a table of rows in any order. Any Arrow record reader will do; the
// sources of package ingest and FromBatches are read in parallel. The caller
// keeps a source open until it is done with the changes, and then releases it.
type Source = array.RecordReader

// FromBatches returns a source over batches that are already in memory. Unlike
// other readers it needs no spool, and can be compared more than once.
func FromBatches(schema *arrow.Schema, batches ...arrow.RecordBatch) Source {
	return columnar.FromBatches(schema, batches)
}
