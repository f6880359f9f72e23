package engine

import (
	"iter"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/row"
)

// OpColumn is the name of the first column of changes.
const OpColumn = "_op"

// Op is what happened to a key.
type Op uint8

// The ways in which a key can differ.
const (
	Added   = Op(compare.Added)
	Changed = Op(compare.Changed)
	Deleted = Op(compare.Deleted)
)

// String returns "added", "changed" or "deleted".
func (o Op) String() string {
	return [...]string{"unchanged", "added", "changed", "deleted"}[o]
}

// Row is a row of cells, each NULL or in the text form of its column's type.
// Its Cells method appends them to a slice, with nil for NULL, and its String
// method is safe to print.
type Row = row.Row

// Digest identifies all the rows of a key under one set of columns and rules.
type Digest struct {
	fingerprint uint32
	sum         shard.Sum
}

// AppendText appends the 41 characters that a target keeps: a fingerprint of
// the columns and rules, a hyphen and the sum of the rows' hashes, in hex.
func (d Digest) AppendText(dst []byte) ([]byte, error) {
	return compare.AppendDigest(dst, d.fingerprint, d.sum), nil
}

// String returns the text that AppendText appends.
func (d Digest) String() string {
	text, _ := d.AppendText(nil)
	return string(text)
}

// Change is one key that differs.
type Change struct {
	Op Op
	// Key has a cell for each key column, as the first of Rows spells it, or for
	// a deleted key as it was delivered. Where a rule makes several spellings one
	// key, each of Rows may have its own, and a spelling that the source no
	// longer uses comes earlier as a Deleted change with Respelled set.
	Key       Row
	Respelled bool
	// Was is only for an InPlace target, which gets no Respelled changes. It has
	// the spellings under which the key was delivered, where they may not be Key.
	Was []Row
	// Rows are all the rows of an added or changed key, in the source's order. There
	// are none if the new side is a list.
	Rows []Row
	// Old are the rows that a changed or deleted key had, in Layout.OldSchema.
	Old []Row
	// Digest is that of Rows.
	Digest Digest
}

// Batch is a run of whole keys. Across the batches of a run, deleted keys come
// first and then the rest, each group in key order; for an InPlace target they
// come last. A batch and its rows are valid only until the next one is asked for.
type Batch struct {
	Layout  Layout
	Changes []Change
}

// Rows yields the batch as a changes file holds it: every row of an added or
// changed key, and for a deleted key one row that is NULL outside the key and the
// scope. Each row is valid until the next.
func (b *Batch) Rows() iter.Seq2[Op, Row] {
	return func(yield func(Op, Row) bool) {
		cells := make([][]byte, b.Layout.Schema.NumFields())
		scope := slices.Sorted(maps.Keys(b.Layout.Scope))
		for i, at := range names.Match(scope, names.Of(b.Layout.Schema)) {
			if at >= 0 {
				cells[at] = []byte(b.Layout.Scope[scope[i]])
			}
		}
		var wide Row
		for i := range b.Changes {
			c := &b.Changes[i]
			for _, r := range c.Rows {
				if !yield(c.Op, r) {
					return
				}
			}
			if len(c.Rows) > 0 {
				continue
			}
			key := c.Key
			for _, column := range b.Layout.Key {
				cells[column], key = key.Cut()
			}
			wide = wide[:0]
			for _, cell := range cells {
				wide = row.AppendCell(wide, cell)
			}
			if !yield(c.Op, wide) {
				return
			}
		}
	}
}

// Record returns Rows as an Arrow batch, which stays valid: OpColumn, and then
// the source's columns with their types.
func (b *Batch) Record() (arrow.RecordBatch, error) {
	fields := append([]arrow.Field{{Name: OpColumn, Type: arrow.BinaryTypes.String}}, b.Layout.Schema.Fields()...)
	for i := range fields[1:] {
		fields[1+i].Nullable = true
	}
	return columnar.Decode(arrow.NewSchema(fields, nil), func(yield func(Row) bool) {
		var wide Row
		for op, r := range b.Rows() {
			wide = append(row.Append(wide[:0], op.String()), r...)
			if !yield(wide) {
				return
			}
		}
	})
}
