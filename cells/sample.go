package cells

import "github.com/keydiff/keydiff/engine"

// sampleBytes is about how much memory the samples of one operation may take.
const sampleBytes = 16 << 20

// sampler picks keys at even steps through those of each operation.
type sampler struct {
	most        int64
	rows        int
	byOperation [engine.Deleted + 1]struct{ total, seen, kept, bytes int64 }
}

func newSampler(summary engine.Summary, o Options) *sampler {
	s := &sampler{most: int64(o.Sample), rows: o.SampleRows}
	s.byOperation[engine.Added].total = summary.Added
	s.byOperation[engine.Changed].total = summary.Changed
	s.byOperation[engine.Deleted].total = summary.Deleted
	return s
}

// pick appends those of the next keys that belong in the sample.
func (s *sampler) pick(dst []*engine.Change, changes []engine.Change) []*engine.Change {
	const cellBytes = 24 // a pointer and a string header
	for c := range counted(changes) {
		op := &s.byOperation[c.Op]
		passed := float64(op.seen) / float64(max(op.total, 1))
		op.seen++
		early := s.most < op.total && float64(op.kept) > passed*float64(s.most)
		// Half of the memory is there at the start, and the rest comes bit by bit.
		if op.kept >= s.most || early || float64(op.bytes) > sampleBytes*(1+passed)/2 {
			continue
		}
		for _, rows := range rowsOf(c) {
			for _, r := range rows[:min(len(rows), s.rows)] {
				op.bytes += int64(len(r) + cellBytes*r.Width())
			}
		}
		op.kept++
		dst = append(dst, c)
	}
	return dst
}

// describe copies a key and at most limit of its differing rows.
func (d *differ) describe(c *engine.Change, pairs []pair, limit int) Key {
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
