package cells

import (
	"cmp"

	"github.com/keydiff/keydiff/engine"
)

// sampleBytes is about how much text the samples of one operation may hold.
const sampleBytes = 16 << 20

// sampler keeps keys at even steps through those of each operation.
type sampler struct {
	differ      *differ
	most        int64
	rows        int
	keys        []Key
	byOperation [engine.Deleted + 1]struct{ total, seen, kept, bytes int64 }
}

func newSampler(d *differ, summary engine.Summary, o Options) *sampler {
	s := &sampler{differ: d, most: int64(o.Sample), rows: cmp.Or(max(o.SampleRows, 0), 10)}
	s.byOperation[engine.Added].total = summary.Added
	s.byOperation[engine.Changed].total = summary.Changed
	s.byOperation[engine.Deleted].total = summary.Deleted
	return s
}

func (s *sampler) offer(c *engine.Change) {
	op := &s.byOperation[c.Op]
	op.seen++
	passed := float64(op.seen-1) / float64(max(op.total, 1))
	if op.kept >= s.most || float64(op.kept) > passed*float64(s.most) && s.most < op.total ||
		float64(op.bytes) > sampleBytes*(1+passed)/2 {
		return
	}
	key := s.differ.describe(c, s.rows)
	for _, r := range key.Rows {
		op.bytes += size(r.Old) + size(r.New)
	}
	op.kept++
	s.keys = append(s.keys, key)
}

func size(cells []*string) (n int64) {
	const overhead = 24 // a pointer and a string header
	for _, cell := range cells {
		if n += overhead; cell != nil {
			n += int64(len(*cell))
		}
	}
	return n
}

// describe copies a key and at most limit of its differing rows.
func (d *differ) describe(c *engine.Change, limit int) Key {
	pairs := d.rows(c)
	key := Key{Op: c.Op, Cells: copyKey(c.Key), Omitted: max(0, len(pairs)-limit)}
	for _, p := range pairs[:len(pairs)-key.Omitted] {
		r := Row{Op: c.Op, Number: p.number()}
		if p[oldSide] != none {
			r.Old = copyCells(c.Old[p[oldSide]], d.at[oldSide])
		} else if len(c.Old) > 0 {
			r.Op = engine.Added
		}
		if p[newSide] != none {
			r.New = copyCells(c.Rows[p[newSide]], d.at[newSide])
		} else if len(c.Rows) > 0 {
			r.Op = engine.Deleted
		}
		for _, e := range d.edits(c, p) {
			r.Changed = append(r.Changed, e.column)
		}
		key.Rows = append(key.Rows, r)
	}
	return key
}
