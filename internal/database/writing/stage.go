package writing

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/row"
)

const (
	// stageSize bounds the memory for converted rows, and what one rejected row
	// makes the server do again.
	stageSize = 4 << 20
	// digestLength is that of engine.Digest's text.
	digestLength = 41
)

// item is a change in the table's terms.
type item struct {
	index     int // in the batch
	op        engine.Op
	respelled bool
	// keys are the spellings that its rows have, and most often just one.
	keys, rows []row.Row
	// found is how many rows the table had for the first of keys, if counted.
	found   int
	counted bool
	refusal error // the server's latest
}

// staging holds a run of converted changes, and is reused for the next.
type staging struct {
	items    []item
	rejected []engine.Rejection

	data   row.Row
	lists  []row.Row // backs the keys and rows of items
	cells  [][]byte
	starts []int
	digest []byte
}

// fill converts changes from position next on, and returns where it stopped.
func (s *staging) fill(b *binding, changes []engine.Change, next int) int {
	s.items, s.rejected, s.data, s.lists = s.items[:0], s.rejected[:0], s.data[:0], s.lists[:0]
	for ; next < len(changes) && len(s.data) < stageSize; next++ {
		c := &changes[next]
		it := item{index: next, op: c.Op, respelled: c.Respelled}
		var err error
		if c.Op == engine.Deleted {
			err = s.deletion(b, c, &it)
		} else {
			err = s.replacement(b, c, &it)
		}
		if err != nil {
			s.reject(next, err)
		} else if len(it.keys) > 0 {
			s.items = append(s.items, it)
		}
	}
	return next
}

func (s *staging) reject(index int, cause error) {
	s.rejected = append(s.rejected, engine.Rejection{Index: index, Cause: cause})
}

// deletion leaves the item without keys if there is nothing to delete.
func (s *staging) deletion(b *binding, c *engine.Change, it *item) error {
	if c.Respelled && !b.keepsSpelling {
		return nil
	}
	s.cells = c.Key.Cells(s.cells[:0])
	start := len(s.data)
	for i, at := range b.Key {
		slot := &b.slots[at]
		if i >= len(s.cells) {
			s.data = row.Append(s.data, slot.scope)
		} else if err := s.appendCell(slot, s.cells[i]); errors.Is(err, errSpelling) {
			return err
		} else if err != nil {
			return nil //nolint:nilerr // the table cannot hold this key, so it does not
		}
	}
	s.lists = append(s.lists, s.data[start:])
	it.keys = s.lists[len(s.lists)-1:]
	return nil
}

func (s *staging) replacement(b *binding, c *engine.Change, it *item) error {
	first := len(s.lists)
	var spellings map[string]bool
	var key row.Row
	var others []row.Row
	for _, r := range c.Rows {
		if err := s.appendRow(b, c, r); err != nil {
			return err
		}
		start := len(s.data)
		for _, at := range b.Key {
			s.data = append(s.data, s.data[s.starts[at]:s.starts[at+1]]...)
		}
		switch k := s.data[start:]; {
		case key == nil:
			key = k
		case bytes.Equal(k, key) || spellings[string(k)]:
			s.data = s.data[:start]
		default:
			if spellings == nil {
				spellings = map[string]bool{}
			}
			spellings[string(k)], others = true, append(others, k)
		}
	}
	s.lists = append(append(s.lists, key), others...)
	it.rows, it.keys = s.lists[first:first+len(c.Rows)], s.lists[first+len(c.Rows):]
	return nil
}

// appendRow converts a row, adds it to lists, and notes where its cells start.
func (s *staging) appendRow(b *binding, c *engine.Change, r row.Row) error {
	s.cells, s.starts = r.Cells(s.cells[:0]), s.starts[:0]
	for i := range b.slots {
		s.starts = append(s.starts, len(s.data))
		switch slot := &b.slots[i]; {
		case slot.source >= 0:
			if err := s.appendCell(slot, s.cells[slot.source]); err != nil {
				return err
			}
		case slot.digest:
			s.digest, _ = c.Digest.AppendText(s.digest[:0])
			s.data = row.Append(s.data, s.digest)
		default:
			s.data = row.Append(s.data, slot.scope)
		}
	}
	s.starts = append(s.starts, len(s.data))
	s.lists = append(s.lists, s.data[s.starts[0]:])
	return nil
}

func (s *staging) appendCell(slot *slot, cell []byte) error {
	data, err := slot.convert.cell(s.data, cell)
	if err != nil {
		return err
	}
	if slot.scope != nil {
		if got, _ := data[len(s.data):].Cut(); got == nil || !bytes.Equal(got, slot.scope) {
			return fmt.Errorf("column %q holds %v, which is outside the scope", slot.convert.column.Name, data[len(s.data):])
		}
	}
	s.data = data
	return nil
}
