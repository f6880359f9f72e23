package columnar

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/keydiff/keydiff/internal/feed"
)

// FromBatches returns a source that can be scanned any number of times, and
// that fetches rows again from the batches. It retains them until its release.
func FromBatches(schema *arrow.Schema, batches []arrow.RecordBatch) array.RecordReader {
	m := &inMemory{name: "the batches", schema: schema, starts: []int64{0}}
	for _, b := range batches {
		if b.NumRows() > 0 {
			b.Retain()
			m.batches, m.starts = append(m.batches, b), append(m.starts, m.Size()+b.NumRows())
		}
	}
	m.gatherers.New = func() any { return &gatherer{Name: m.name, Schema: schema, batch: -1} }
	return NewReader(m, func() {
		for _, b := range m.batches {
			b.Release()
		}
	})
}

type inMemory struct {
	table
	batches   []arrow.RecordBatch
	starts    []int64 // of each batch, and then the number of rows
	gatherers sync.Pool
}

func (m *inMemory) Size() int64 { return m.starts[len(m.starts)-1] }

func (m *inMemory) Scan(context.Context, bool) (feed.Scan, error) {
	left := m.batches
	return &scan{table: &m.table, origin: m, next: func() (arrow.RecordBatch, error) {
		if len(left) == 0 {
			return nil, io.EOF
		}
		b := left[0]
		left = left[1:]
		return b, nil
	}}, m.check()
}

// gatherer keeps the Fillers of the batch that it last fetched from.
type gatherer struct {
	Interleaver
	batch  int
	group  Group
	wanted []int
}

// Fetch implements feed.Origin, in rows.
func (m *inMemory) Fetch(spans []feed.Span, b *feed.Block) (err error) {
	b.Reset()
	if len(spans) == 0 {
		return nil
	}
	g := m.gatherers.Get().(*gatherer)
	defer m.gatherers.Put(g)
	if after, _ := slices.BinarySearch(m.starts, spans[0].Start+1); g.batch != after-1 {
		columns, err := m.fillers(m.batches[after-1])
		if err != nil {
			return m.fault(err)
		}
		g.batch, g.group = after-1, Group{Columns: columns, First: m.starts[after-1]}
	}
	g.wanted = Rows(g.wanted, spans, g.group.First)
	return g.Gather(b, g.group, g.wanted)
}

// Rows lists the rows of spans, counting from first, in dst's memory.
func Rows(dst []int, spans []feed.Span, first int64) []int {
	dst = dst[:0]
	for _, s := range spans {
		for r := s.Start; r < s.End; r++ {
			dst = append(dst, int(r-first))
		}
	}
	return dst
}
