// Package jsonscan turns JSON Lines into encoded rows.
//
// Any line may bring a new key, so a text is read twice: Survey finds all its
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

// lines is the part of a text.Parser and text.Cutter that both passes share.
type lines struct{}

func (lines) Guess(src []byte) int { return text.NextLine(src) }

func (lines) Cut(src []byte) int { return cut(src) }

type parser struct {
	lines
	scanner
	columns []column
	loose   row.Row
}

// New returns a parser, for one goroutine, of a text that has just these keys.
func New(keys []string) text.Parser {
	p := &parser{columns: make([]column, len(keys))}
	byName := make(map[string]*column, len(keys))
	for i, name := range keys {
		p.columns[i] = column{name: name, index: i}
		byName[name] = &p.columns[i]
	}
	p.nested = value.Type{Kind: value.JSON}.Normalizer()
	p.lookup = func(key []byte) (*column, error) {
		if c := byName[string(key)]; c != nil {
			return c, nil
		}
		return nil, fault.ErrSourceChanged
	}
	return p
}

func (p *parser) Parse(b *feed.Block, src []byte, last bool) (int, error) {
	b.Marks = append(b.Marks, 0)
	return objects(src, last, func(at, limit int) (int, error) {
		data, n, ordered, err := p.object(b.Data, src[at:], limit)
		if err != nil {
			return 0, err
		}
		if ordered < len(p.columns) {
			data = p.arrange(data, len(b.Data))
		}
		if len(data) > math.MaxInt32 {
			return 0, errSparse
		}
		b.Data, b.Marks = data, append(b.Marks, int32(at+n))
		b.EndRow()
		return n, nil
	})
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
