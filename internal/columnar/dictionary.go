package columnar

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
)

// dictionaries formats each dictionary of a source once, for all workers.
type dictionaries struct {
	mu            sync.Mutex
	recent, older map[arrow.ArrayData]func() (*Cells, error)
}

// age forgets the dictionaries that were not used since the last call.
func (d *dictionaries) age() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.recent, d.older = nil, d.recent
}

func (d *dictionaries) cells(dictionary arrow.ArrayData) func() (*Cells, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	get := d.recent[dictionary]
	if get == nil {
		get = d.older[dictionary]
		if get == nil {
			get = sync.OnceValues(func() (*Cells, error) {
				all := new(Cells)
				return all, all.All(d.format(dictionary), dictionary.Len())
			})
		}
		if d.recent == nil {
			d.recent = map[arrow.ArrayData]func() (*Cells, error){}
		}
		d.recent[dictionary] = get
	}
	return get
}

func (d *dictionaries) lookup(data arrow.ArrayData, t *arrow.DictionaryType) Filler {
	get := d.cells(data.Dictionary())
	switch t.IndexType.ID() {
	case arrow.INT8, arrow.UINT8:
		return indexed[uint8](data, get)
	case arrow.INT16, arrow.UINT16:
		return indexed[uint16](data, get)
	case arrow.INT32, arrow.UINT32:
		return indexed[uint32](data, get)
	}
	return indexed[uint64](data, get)
}

func indexed[T integer](data arrow.ArrayData, get func() (*Cells, error)) Filler {
	indices, valid := values[T](data, 1), validityOf(data)
	return func(c *Cells, rows []int) error {
		all, err := get()
		if err != nil {
			return err
		}
		spans, table := c.Resize(len(rows)), all.Spans
		for i, r := range rows {
			// The index beneath a NULL may be anything.
			if index := uint64(indices[r]); index < uint64(len(table)) || !valid.null(r) {
				spans[i] = table[index]
			}
		}
		c.Data = all.Data
		valid.mask(spans, rows)
		return nil
	}
}

func (d *dictionaries) runs(data arrow.ArrayData) Filler {
	ends, inner := data.Children()[0], d.format(data.Children()[1])
	switch ends.DataType().ID() {
	case arrow.INT16:
		return runsOf[int16](ends, data.Offset(), inner)
	case arrow.INT32:
		return runsOf[int32](ends, data.Offset(), inner)
	}
	return runsOf[int64](ends, data.Offset(), inner)
}

// runsOf formats each run that rows touch once, and repeats its span.
func runsOf[T integer](data arrow.ArrayData, offset int, inner Filler) Filler {
	ends := values[T](data, 1)[:data.Len()]
	var touched []int
	var distinct Cells
	return func(c *Cells, rows []int) error {
		spans := c.Resize(len(rows))
		touched = touched[:0]
		run := -1
		for i, r := range rows {
			if run < 0 || int(ends[run]) <= offset+r {
				run, _ = slices.BinarySearch(ends, T(offset+r+1))
				touched = append(touched, run)
			}
			spans[i] = Span(len(touched) - 1)
		}
		if err := inner(&distinct, touched); err != nil {
			return unplaced(err)
		}
		for i, nth := range spans {
			if int(nth) == len(distinct.Spans) {
				c.Spans = spans[:i]
				break
			}
			spans[i] = distinct.Spans[nth]
		}
		c.Data = distinct.Data
		return nil
	}
}

// All replaces c with the n cells of a dictionary.
func (c *Cells) All(f Filler, n int) error {
	c.own, c.Spans = c.own[:0], slices.Grow(c.Spans[:0], min(n, 1<<20))
	var part Cells
	var rows []int
	for len(c.Spans) < n {
		rows = Count(rows, len(c.Spans), min(n-len(c.Spans), step(1)))
		if err := fill(f, &part, rows); err != nil {
			return fmt.Errorf("in its dictionary: %w", unplaced(err))
		}
		from, to := len(part.Data), 0
		for _, s := range part.Spans {
			if s.size() > 0 {
				from, to = min(from, s.start()), max(to, s.start()+s.size())
			}
		}
		if len(c.own)+to-from > math.MaxInt32-stride {
			return errors.New("its dictionary is larger than 2 GiB")
		}
		for _, s := range part.Spans {
			if s.size() > 0 {
				s += Span(len(c.own)-from) << 32
			}
			c.Spans = append(c.Spans, s)
		}
		c.own = append(c.own, part.Data[min(from, to):to]...)
	}
	c.Data = append(c.own, make([]byte, stride)...)
	c.own = c.Data
	return nil
}
