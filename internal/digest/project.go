package digest

import (
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// span is a run of neighbouring columns.
type span struct{ from, to int }

func spansOf(columns []int) (spans []span) {
	for _, c := range columns {
		if n := len(spans); n > 0 && spans[n-1].to == c {
			spans[n-1].to++
		} else {
			spans = append(spans, span{c, c + 1})
		}
	}
	return spans
}

// projection builds rows of some columns, as they are compared.
type projection struct {
	*rules
	edits bool
	// late is how many of the last columns are late ones.
	late     int
	pieces   []piece
	out      feed.Block
	unfolded row.Row
}

// piece is a span that is copied whole, except for the cells that change.
type piece struct {
	span
	watched []watch
}

// watch is a column whose cells may change.
type watch struct {
	column int
	typed  bool
	// usual is the kind whose settled cells need no normalizer, or Text.
	usual value.Kind
}

func newProjection(r *rules, columns []int) *projection {
	p := &projection{rules: r, edits: r.editsCells()}
	for _, s := range spansOf(columns) {
		next := piece{span: s}
		for c := s.from; c < s.to; c++ {
			w := watch{column: c, typed: r.normalizers[c] != nil || r.padded[c]}
			if r.Types[c].Layout == "" && value.KindOf(r.Schema.Field(c)) != value.Bool {
				w.usual = r.Types[c].Kind
			}
			if w.typed || p.edits {
				next.watched = append(next.watched, w)
			}
		}
		p.pieces = append(p.pieces, next)
	}
	return p
}

// add appends to out the row whose cells end at ends[1:] in data.
func (p *projection) add(data row.Row, ends []int32) (err error) {
	if p.IgnoreCase {
		p.unfolded, err = p.appendRow(p.unfolded[:0], data, ends)
		p.out.Data = appendFolded(p.out.Data, p.unfolded)
	} else {
		p.out.Data, err = p.appendRow(p.out.Data, data, ends)
	}
	for left := p.late; left > 0 && err == nil && p.out.Data[len(p.out.Data)-2] == row.End; left-- {
		p.out.Data = p.out.Data[:len(p.out.Data)-1]
	}
	p.out.EndRow()
	return err
}

func (p *projection) appendRow(dst, data row.Row, ends []int32) (_ row.Row, err error) {
	edits := p.edits
	for i := range p.pieces {
		s := &p.pieces[i]
		from := ends[s.from]
		for _, w := range s.watched {
			start, end := ends[w.column], ends[w.column+1]
			if !edits || !p.first[data[start]] && !p.last[data[max(end-2, start)]] {
				if rest := data[start:]; !w.typed || len(rest) >= len(value.Window{}) && w.usual.Settled((*value.Window)(rest), int(end-start-1)) {
					continue
				}
			}
			dst, err = p.appendCell(appendSpan(dst, data, from, start), w.column, row.Text(data[start:end-1]))
			if err != nil {
				return dst, err
			}
			from = end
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
