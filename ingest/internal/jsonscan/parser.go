// Package jsonscan turns JSON Lines, and arrays of objects, into encoded rows.
//
// Any object may bring a new key, so a text is read twice: Survey finds all its
// keys, and then a parser from New reads its rows. A missing key and null are
// NULL. A number keeps its spelling.
package jsonscan

import (
	"errors"
	"math"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

var errSparse = errors.New("the objects lack so many keys that their NULLs pass 2 GiB in one block")

type parser struct {
	Framing
	scanner
	columns []column
	// mixed are the columns whose kinds end each row. One that the text lacks is nil.
	mixed []*column
	loose row.Row

	block *feed.Block
	// data is the block's, with the last object read.
	data row.Row
}

// New returns a parser, for one goroutine, of a text that has just these keys. If any are
// mixed, each row ends in the cell that feed.Objects describes.
func New(f Framing, keys, mixed []string) text.Parser {
	p := &parser{Framing: f, columns: make([]column, len(keys))}
	byName := make(map[string]*column, len(keys))
	for i, name := range keys {
		p.columns[i] = column{name: name, index: i}
		byName[name] = &p.columns[i]
	}
	for _, name := range mixed {
		p.mixed = append(p.mixed, byName[name])
	}
	p.nested = value.Type{Kind: value.JSON}.Normalizer()
	p.lookup = func(key []byte) (*column, error) {
		if c := byName[string(key)]; c != nil {
			return c, nil
		}
		return nil, fault.ErrSourceChanged
	}
	return f.parserOf(p)
}

func (p *parser) Parse(b *feed.Block, src []byte, last bool) (int, error) {
	p.block, b.Marks = b, append(b.Marks, 0)
	return p.frame(src, last, p)
}

func (p *parser) read(src []byte, limit int) (n int, err error) {
	var ordered int
	p.data, n, ordered, err = p.object(p.block.Data, src, limit)
	if err == nil && ordered < len(p.columns) {
		p.data = p.arrange(p.data, len(p.block.Data))
	}
	return n, err
}

func (p *parser) keep(end int) error {
	for _, c := range p.mixed {
		if c != nil && c.kind&(String|NonFinite) != 0 && c.stamp == p.stamp {
			p.data = append(p.data, feed.StringKind)
		} else {
			p.data = append(p.data, feed.OtherKind)
		}
	}
	if p.mixed != nil {
		p.data = append(p.data, row.End)
	}
	if len(p.data) > math.MaxInt32 {
		return errSparse
	}
	p.block.Data, p.block.Marks = p.data, append(p.block.Marks, int32(end))
	p.block.EndRow()
	return nil
}

// arrange puts the cells from data[start] on in the columns' order.
func (p *parser) arrange(data row.Row, start int) row.Row {
	p.loose = append(p.loose[:0], data[start:]...)
	data = data[:start]
	for i := range p.columns {
		if c := &p.columns[i]; c.stamp == p.stamp {
			data = append(data, p.loose[c.start-start:c.end-start]...)
		} else {
			data = row.AppendNull(data)
		}
	}
	return data
}
