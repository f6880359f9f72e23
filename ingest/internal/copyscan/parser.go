// Package copyscan turns backslash-escaped text into encoded rows: the text
// format of PostgreSQL's COPY, and what MySQL's SELECT INTO OUTFILE writes.
//
// \N is NULL and an empty cell is the empty string.
package copyscan

import (
	"bytes"

	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
)

// Config describes the rows. The delimiter is a tab unless set.
type Config struct {
	text.Layout
	// MySQL selects MySQL's escapes. With a delimiter other than a tab, a cell
	// may then be enclosed in quotes.
	MySQL bool
	// CRLF says that MySQL's lines end so. It escapes only the first byte of a
	// line end, so a bare LF is then data, as a bare CR otherwise is.
	CRLF bool
}

type parser struct{ Config }

// New returns a parser for one goroutine.
func New(c Config) text.Parser {
	if c.Delimiter == 0 {
		c.Delimiter = '\t'
	}
	return &parser{c}
}

func (p *parser) Parse(b *feed.Block, src []byte, last bool) (int, error) {
	b.Marks = append(b.Marks, 0)
	for pos := 0; ; {
		data, n, err := p.parseRow(b.Data, src[pos:], last)
		keep := false
		if line := src[pos : pos+n]; n > 0 && !p.isEndMarker(line) {
			keep, err = p.Check(data[len(b.Data):], line)
		}
		if n == 0 || err != nil {
			return pos, text.Shift(err, pos)
		}
		pos += n
		if keep {
			b.Data, b.Marks = data, append(b.Marks, int32(pos))
			b.EndRow()
		}
	}
}

func (p *parser) isEndMarker(line []byte) bool {
	return !p.MySQL && len(line) <= 4 && string(bytes.TrimRight(line, "\r\n")) == `\.`
}

// bare reports whether src[i] is not escaped, as far as src shows.
func bare(src []byte, i int) bool { return (i-len(bytes.TrimRight(src[:i], `\`)))%2 == 0 }

func afterCR(src []byte, i int) bool { return i > 0 && src[i-1] == '\r' && bare(src, i-1) }

// endsRow reports whether the LF at src[i] does.
func (p *parser) endsRow(src []byte, i int) bool {
	if p.CRLF {
		return afterCR(src, i)
	}
	return bare(src, i)
}

func (p *parser) Guess(src []byte) int {
	for i := 0; ; i++ {
		n := bytes.IndexByte(src[i:], '\n')
		if n < 0 {
			return -1
		}
		i += n
		if i > 0 && p.endsRow(src, i) {
			return i + 1
		}
	}
}

// Cut relies on a line end inside a cell being escaped, even within quotes.
func (p *parser) Cut(src []byte) int {
	i := bytes.LastIndexByte(src, '\n')
	for i >= 0 && !p.endsRow(src, i) {
		i = bytes.LastIndexByte(src[:i], '\n')
	}
	return i + 1
}
