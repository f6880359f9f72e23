package table

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/excerpt"
	"github.com/keydiff/keydiff/row"
)

var (
	errNotTaken = errors.New("its row is missing after the write; a trigger, rule or policy may have skipped it, or changed its key")
	errNotGone  = errors.New("a row that should be gone is still there; a trigger, rule or policy may have kept it")
)

// verify reads items back, and blames those that the table does not hold as they
// were sent.
func (w *writer) verify(ctx context.Context, items []*item) error {
	// Most keys have one row, which is judged as it comes.
	for _, it := range items {
		it.old = nil
	}
	right := make([]stored, 1)
	err := w.eachRow(ctx, items, nil, func(it *item, cells [][]byte) {
		if len(it.rows) == 1 && it.old == nil && w.holdsRow(cells, it.rows[0]) {
			it.old = right
			return
		}
		if len(it.old) == 1 && it.old[0].cells == nil {
			it.old = []stored{{cells: it.rows[0]}}
		}
		it.old = append(it.old, stored{cells: w.encode(&w.try, cells)})
	})
	if err != nil {
		return err
	}
	blamed := blame{}
	for _, it := range items {
		if len(it.old) == 1 && it.old[0].cells == nil {
			continue
		}
		if cause := w.discrepancy(it); cause != nil {
			blamed[it.index] = refusal{cause: cause, unsure: true, blocked: w.reflexive()}
		}
	}
	return blamed.orNil()
}

// holdsRow reports whether cells that were read hold the values of a row that was
// sent, in the verified columns.
func (w *writer) holdsRow(cells [][]byte, sent row.Row) bool {
	for at := range w.slots {
		var cell []byte
		cell, sent = sent.Cut()
		if s := &w.slots[at]; s.verified && !s.equal(cell, cells[at], s.classed) {
			return false
		}
	}
	return true
}

// discrepancy says how the rows that were read back are not an item's, or is nil.
func (w *writer) discrepancy(it *item) error {
	if len(it.old)+len(it.rows) == 0 {
		return nil
	}
	same := pairing{columns: w.verified, nulls: true}
	partner, taken := w.partners(it.old, it.rows, []pairing{same})
	missing, extra := slices.Index(taken, false), slices.Index(partner, -1)
	switch {
	case missing < 0 && extra < 0:
		return nil
	case missing < 0:
		return errNotGone
	case extra < 0:
		return errNotTaken
	}
	// The likeliest to be the missing row is the one that agrees with it the most.
	sent, most := it.rows[missing].Cells(nil), -1
	var cause error
	for i, old := range it.old {
		if partner[i] >= 0 {
			continue
		}
		read := old.cells.Cells(nil)
		differing := slices.DeleteFunc(slices.Clone(w.verified), func(at int) bool { return w.slots[at].equal(sent[at], read[at], w.slots[at].classed) })
		if agreeing := len(w.verified) - len(differing); agreeing > most && len(differing) > 0 {
			at := differing[0]
			most, cause = agreeing, w.slots[at].changed(sent[at], read[at], "was read back as")
			if w.table.Hidden || !w.table.Triggered && !w.table.Veiled {
				cause = fmt.Errorf("%w; a policy or another writer may have kept the row from changing", cause)
			} else if !w.slots[at].isKey && !w.slots[at].digest {
				cause = fmt.Errorf("%w; if a trigger sets it on purpose, name it in --unverified", cause)
			}
		}
	}
	if cause == nil {
		return errNotGone
	}
	return cause
}

// changed is the error for a cell that the column turns into another.
func (v *converter) changed(sent, read []byte, verb string) error {
	const shown = 60
	var texts [2]*string
	var classes [2]string
	for i, cell := range [][]byte{sent, read} {
		if class, form := database.CutClass(cell); v.column.Classed && class != database.Usual {
			cell = form
			classes[i] = map[database.Class]string{database.Integer: "the integer ", database.Real: "the real ", database.String: "the text ", database.Blob: "the blob "}[class]
		}
		if cell != nil {
			texts[i] = new(string(cell))
		}
	}
	quote := func(text *string) string {
		if text == nil {
			return "NULL"
		}
		return fmt.Sprintf("%q", *text)
	}
	a, b := excerpt.Pair(texts[0], texts[1], shown)
	return v.refusal(fmt.Errorf("%s%s %s %s%s", classes[0], quote(a), verb, classes[1], quote(b)))
}
