// Package reshape gives a source's rows other columns.
package reshape

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/row"
)

// Column is the source's column at From or, if From is negative, the encoded
// cell Constant.
type Column struct {
	From     int
	Constant row.Row
	// Convert, if set, appends the text for a cell that is neither NULL nor empty. It must
	// be safe for concurrent use.
	Convert func(dst, cell []byte) ([]byte, error)
	// Discard leaves the column out, whatever it holds.
	Discard bool
}

// New returns src's rows with the given columns, which schema describes. A
// column that is left out must hold nothing, or the read fails.
func New(src feed.Source, schema *arrow.Schema, columns []Column) feed.Source {
	s := &source{Source: src, schema: schema, width: src.Schema().NumFields()}
	kept := make([]bool, s.width)
	for _, c := range columns {
		if c.From >= 0 {
			kept[c.From] = true
		}
		switch last := len(s.runs) - 1; {
		case c.Discard:
		case last >= 0 && c.From > 0 && s.runs[last].to == c.From && c.Convert == nil && s.runs[last].Convert == nil:
			s.runs[last].to++
		default:
			s.runs = append(s.runs, run{c, c.From + 1})
		}
	}
	for i := range kept {
		if !kept[i] {
			s.dropped = append(s.dropped, i)
		}
	}
	return s
}

// run is neighbouring columns, which move together.
type run struct {
	Column
	to int
}

type source struct {
	feed.Source
	schema  *arrow.Schema
	width   int
	runs    []run
	dropped []int
	origins sync.Map // of the source's origins to ours, so that one stays one
}

func (s *source) Schema() *arrow.Schema { return s.schema }

func (s *source) Name() string { return feed.NameOf(s.Source) }

func (s *source) Size() int64 { return feed.SizeOf(s.Source) }

func (s *source) Scan(ctx context.Context, exact bool) (feed.Scan, error) {
	inner, err := s.Source.Scan(ctx, exact)
	if err != nil {
		return nil, err
	}
	return scan{inner, s}, nil
}

// apply replaces dst's rows with src's. It returns ends for use in the next call.
func (s *source) apply(dst, src *feed.Block, ends []int32) ([]int32, error) {
	ends = simd.Ends(append(ends[:0], 0), src.Data)
	dst.Data, dst.Offsets = slices.Grow(dst.Data[:0], len(src.Data)), append(dst.Offsets[:0], 0)
	for i := range src.Len() {
		at := ends[i*s.width:]
		for _, c := range s.dropped {
			if cell := row.Text(src.Data[at[c] : at[c+1]-1]); len(bytes.TrimSpace(cell)) > 0 {
				return ends, s.fault(src, i, text.Nameless(c+1))
			}
		}
		for _, r := range s.runs {
			switch {
			case r.From < 0:
				dst.Data = append(dst.Data, r.Constant...)
			case r.Convert != nil && len(row.Text(src.Data[at[r.From]:at[r.to]-1])) > 0:
				converted, err := r.Convert(dst.Data, src.Data[at[r.From]:at[r.to]-1])
				if err != nil {
					return ends, s.fault(src, i, err)
				}
				dst.Data = append(converted, row.End)
			default:
				dst.Data = append(dst.Data, src.Data[at[r.From]:at[r.to]]...)
			}
		}
		dst.EndRow()
	}
	return ends, nil
}

func (s *source) fault(b *feed.Block, i int, err error) error {
	if b.Place == nil {
		return &fault.InputError{Place: s.Name(), Err: err}
	}
	return &fault.InputError{Place: b.Place(i), Err: err}
}

type scan struct {
	feed.Scan
	source *source
}

func (s scan) Worker() feed.Worker { return &worker{Worker: s.Scan.Worker(), source: s.source} }

type worker struct {
	feed.Worker
	source *source
	block  feed.Block
	ends   []int32
}

func (w *worker) Read(ctx context.Context, emit func(*feed.Block) error) error {
	return w.Worker.Read(ctx, func(b *feed.Block) (err error) {
		data, offsets := w.block.Data, w.block.Offsets
		w.block = *b
		w.block.Data, w.block.Offsets = data, offsets
		if b.Origin != nil {
			o, _ := w.source.origins.LoadOrStore(b.Origin, &origin{b.Origin, w.source})
			w.block.Origin = o.(feed.Origin)
		}
		w.ends, err = w.source.apply(&w.block, b, w.ends)
		if err != nil {
			return err
		}
		return emit(&w.block)
	})
}

type origin struct {
	inner  feed.Origin
	source *source
}

func (o *origin) Fetch(spans []feed.Span, b *feed.Block) error {
	var fetched feed.Block
	if err := o.inner.Fetch(spans, &fetched); err != nil {
		return err
	}
	_, err := o.source.apply(b, &fetched, nil)
	return err
}
