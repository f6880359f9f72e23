package digest

import (
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/row"
)

// span is a run of neighbouring columns that are copied together, or one column
// that is read as a type.
type span struct {
	from, to int
	typed    bool
}

// spansOf groups columns. typed may be nil.
func spansOf(columns []int, typed func(column int) bool) (spans []span) {
	for _, c := range columns {
		own := typed != nil && typed(c)
		if n := len(spans); n > 0 && spans[n-1].to == c && !spans[n-1].typed && !own {
			spans[n-1].to++
		} else {
			spans = append(spans, span{c, c + 1, own})
		}
	}
	return spans
}

// projection builds rows of some columns, as they are compared.
type projection struct {
	*rules
	spans    []span
	out      feed.Block
	unfolded row.Row
}

func newProjection(r *rules, columns []int) *projection {
	return &projection{rules: r, spans: spansOf(columns, func(c int) bool { return r.normalizers[c] != nil })}
}

// add appends to out the row whose cells end at ends[1:] in data.
func (p *projection) add(data row.Row, ends []int32) (err error) {
	if p.IgnoreCase {
		p.unfolded, err = p.appendRow(p.unfolded[:0], data, ends)
		p.out.Data = appendFolded(p.out.Data, p.unfolded)
	} else {
		p.out.Data, err = p.appendRow(p.out.Data, data, ends)
	}
	p.out.EndRow()
	return err
}

func (p *projection) appendRow(dst, data row.Row, ends []int32) (_ row.Row, err error) {
	edits := p.editsCells()
	for _, s := range p.spans {
		from := ends[s.from]
		for c := s.from; c < s.to && (edits || s.typed); c++ {
			start, end := ends[c], ends[c+1]
			if s.typed || p.first[data[start]] || p.last[data[max(end-2, start)]] {
				if dst, err = p.appendCell(appendSpan(dst, data, from, start), c, row.Text(data[start:end-1])); err != nil {
					return dst, err
				}
				from = end
			}
		}
		dst = appendSpan(dst, data, from, ends[s.to])
	}
	return dst, nil
}

// appendSpan copies a short span with no call, by moving more than it needs.
func appendSpan(dst, data row.Row, from, to int32) row.Row {
	const step = 16
	if n := len(dst); to-from <= step && int(from)+step <= len(data) && n+step <= cap(dst) {
		*(*[step]byte)(dst[n : n+step]) = [step]byte(data[from:])
		return dst[:n+int(to-from)]
	}
	return append(dst, data[from:to]...)
}
