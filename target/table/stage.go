package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/pool"
	"github.com/keydiff/keydiff/internal/slab"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// item is a change in the table's terms.
type item struct {
	index int // in the batch
	op    engine.Op
	// keys are all that the table may have its rows under, and most often just one.
	keys []row.Row
	// rows are what the table should hold, and old what it did when last read.
	rows []row.Row
	old  []stored
	// unproven counts the edits of a try whose statements have not shown their result.
	unproven int
}

// stored is a row of the table: its cells in the written columns, and its id.
type stored struct{ cells, id row.Row }

// memory is reused from one batch to the next.
type memory struct {
	// batch lasts as long as the batch, and try as long as one try at writing it.
	batch, try slab.Arena
	items      []item
	lists      []row.Row // backs the keys and rows of items
	// The rest last for a call.
	cells, others [][]byte
	line, key     row.Row
}

// stage converts changes, and rejects those that have a cell which cannot be. The
// server waits meanwhile, so the writer's assistants share a large batch.
func (w *writer) stage(ctx context.Context, changes []engine.Change) (items []*item, err error) {
	const leastShare = 64
	all := append([]*writer{w}, w.assistants[:min(len(w.assistants), len(changes)/leastShare)]...)
	err = pool.Run(ctx, len(all), func(_ context.Context, n int) error {
		all[n].stageShare(changes, n*len(changes)/len(all), (n+1)*len(changes)/len(all))
		return nil
	})
	items = make([]*item, 0, len(changes))
	for _, share := range all {
		for i := range share.items {
			items = append(items, &share.items[i])
		}
		maps.Copy(w.refusals, share.refusals)
	}
	return items, err
}

func (w *writer) stageShare(changes []engine.Change, from, to int) {
	w.batch.Reset()
	w.try.Reset()
	w.items, w.lists, w.refusals = w.items[:0], w.lists[:0], map[int]refusal{}
	for i := from; i < to; i++ {
		it := item{index: i, op: changes[i].Op}
		if err := w.convert(&changes[i], &it); err != nil {
			w.refusals[i] = refusal{cause: err}
		} else {
			w.items = append(w.items, it)
		}
	}
}

func (w *writer) convert(c *engine.Change, it *item) error {
	if c.Op != engine.Deleted && len(c.Rows) == 0 {
		return errors.New("the change has no rows to write")
	}
	first := len(w.lists)
	var others []row.Row // the source's spellings of the key, besides c.Key
	for _, r := range c.Rows {
		if err := w.convertRow(c, r); err != nil {
			return err
		}
		w.lists = append(w.lists, w.batch.Hold(w.line))
		w.key = w.key[:0]
		for _, at := range w.layout.Key {
			w.key = row.AppendCell(w.key, w.cells[at])
		}
		if !bytes.Equal(w.key, c.Key) && !slices.ContainsFunc(others, func(key row.Row) bool { return bytes.Equal(key, w.key) }) {
			others = append(others, bytes.Clone(w.key))
		}
	}
	firstKey := len(w.lists)
	err := w.addKeys(firstKey, c.Key)
	for _, spelling := range slices.Concat(others, c.Was) {
		err = errors.Join(err, w.addKeys(firstKey, spelling))
	}
	it.rows, it.keys = slices.Clip(w.lists[first:firstKey]), slices.Clip(w.lists[firstKey:])
	if c.Op == engine.Deleted {
		return err
	}
	return nil // an old spelling that could not be written is not in the table
}

// convertRow puts a converted row in line, and leaves the source's cells in cells.
func (w *writer) convertRow(c *engine.Change, r row.Row) (err error) {
	w.cells, w.line = r.Cells(w.cells[:0]), w.line[:0]
	for i := range w.slots {
		switch s, start := &w.slots[i], len(w.line); {
		case s.digest:
			w.line, _ = c.Digest.AppendText(w.line)
			w.line = append(w.line, row.End)
		case s.source < 0:
			w.line = row.Append(w.line, s.scope)
		default:
			class := database.Usual
			if w.classes >= 0 && w.cells[w.classes] != nil {
				class = database.Class(w.cells[w.classes][s.source])
			}
			line, err := s.cell(w.line, w.cells[s.source], class)
			if err != nil {
				return err
			}
			w.line = line
			if s.scope == nil {
				continue
			}
			if cell, _ := line[start:].Cut(); !s.equal(cell, s.scope, false) {
				return fmt.Errorf("column %q holds %v, which is outside the scope", s.column.Name, row.AppendCell(nil, w.cells[s.source]))
			}
		}
	}
	return nil
}

// addKeys adds to lists the table's keys for one of the source's spellings, unless
// they are there already from position first on. It returns an error if the
// spelling may stand for another key of the list.
func (w *writer) addKeys(first int, spelling row.Row) error {
	keys := append(w.keys[:0], nil)
	for part, at := range w.Key {
		s := &w.slots[at]
		text := s.scope
		if part < len(w.layout.Key) {
			text, spelling = spelling.Cut()
		}
		cells, err := s.lookups(w.others[:0], &w.line, text, part >= len(w.layout.Key))
		if err != nil || len(cells) == 0 {
			return err
		}
		w.others = cells
		for i := range keys {
			start := keys[i]
			for n, cell := range cells {
				w.key = row.AppendCell(append(w.key[:0], start...), cell)
				if n == 0 {
					keys[i] = w.batch.Hold(w.key)
				} else {
					keys = append(keys, w.batch.Hold(w.key))
				}
			}
		}
	}
	w.keys = keys
	for _, key := range keys {
		if !slices.ContainsFunc(w.lists[first:], func(known row.Row) bool { return bytes.Equal(known, key) }) {
			w.lists = append(w.lists, key)
		}
	}
	return nil
}

// lookups appends the cells under which the column may hold a cell of a key. A text
// for NULL is also looked up as it is, since it may have been delivered before it
// became one. If converted is set, text is as the column takes it.
func (v *converter) lookups(dst [][]byte, room *row.Row, text []byte, converted bool) ([][]byte, error) {
	if !converted && v.isNull(text) {
		dst = append(dst, nil)
	}
	if text == nil {
		return dst, nil
	}
	_, form := database.CutClass(text)
	if !converted {
		out, err := v.form((*room)[:0], text)
		switch {
		case errors.Is(err, errSpelling) && len(dst) == 0:
			return nil, v.refusal(err)
		case err != nil && !v.column.Classed:
			return dst, nil // the column cannot hold it, so it does not
		case err != nil:
			out = append((*room)[:0], text...)
		}
		*room, form = out, out
		if form == nil {
			form = []byte{}
		}
	}
	switch {
	case v.column.Variants != nil && database.NeedsClass(form):
		return append(dst, database.AppendClassed(nil, database.String, form)), nil
	case v.column.Variants != nil:
		dst = append(dst, v.column.Variants(form)...)
	}
	if v.kind == value.Binary && v.usual == database.String && !converted && !value.UUIDForm.In(v.column.Field) {
		// A UUID's text is as good a key as its bytes, where both fit.
		if spelt, _ := (value.Type{Kind: value.Binary}).Normalizer()(nil, text); !bytes.Equal(spelt, form) {
			dst = append(dst, spelt)
		}
	}
	return append(dst, form), nil
}
