package csvscan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

// NoQuote is the Quote of a text whose cells are never quoted. UTF-8 has no such byte.
const NoQuote = 0xC0

var errAmbiguous = errors.New(`a quoted cell spans lines that would each be a whole row without quoting; pass --quote none if quotes are data, or --quote '"' if they enclose cells`)

// Dialect says how cells are quoted. The zero value is RFC 4180.
type Dialect struct {
	// Quote is 0 unless it was given.
	Quote byte
	// Escape, if not 0, makes a quote or itself plain text inside a quoted cell. Before
	// anything else it is plain text itself.
	Escape byte
}

func (d Dialect) quote() byte { return cmp.Or(d.Quote, '"') }

func (d Dialect) standard() bool { return d.quote() == '"' && d.Escape == 0 }

// specials returns the bytes without which a row is the same as in RFC 4180.
func (d Dialect) specials() (all []byte) {
	switch d.quote() {
	case '"':
	case NoQuote:
		all = []byte{'"'}
	default:
		all = []byte{'"', d.Quote}
	}
	if d.Escape != 0 {
		all = append(all, d.Escape)
	}
	return all
}

// ParseRow appends the first row of src to dst, whatever its width, and returns
// the bytes that it used, line end included. A blank line is a row of one NULL.
// Unless last says that src ends the input, n is 0 if the row may go on.
func (d Dialect) ParseRow(dst row.Row, src []byte, delimiter byte, last bool) (r row.Row, n int, err error) {
	r, n, _, err = d.parseRow(dst, src, delimiter, last)
	if n > 0 && n < len(src) && src[n-1] == '\r' && src[n] == '\n' {
		n++
	}
	return r, n, err
}

// parseRow is the function of that name for any dialect.
func (d Dialect) parseRow(dst row.Row, src []byte, delimiter byte, last bool) (r row.Row, n int, stray bool, err error) {
	if d.standard() {
		return parseRow(dst, src, delimiter, last)
	}
	r, quote := dst, d.quote()
	for i := 0; ; i++ {
		start := i
		if i < len(src) && src[i] == quote && quote != NoQuote {
			r, i = d.appendQuoted(r, src, i)
			switch {
			case i < 0 && last:
				return dst, 0, false, unclosed(src, start)
			case i < 0:
				return dst, 0, false, nil
			case i < len(src) && src[i] != delimiter && src[i] != '\n' && src[i] != '\r':
				return dst, 0, false, textAfterQuote(src, start, i)
			}
		} else {
			for i < len(src) && src[i] != delimiter && src[i] != '\n' && src[i] != '\r' {
				i++
			}
			r = append(r, src[start:i]...)
		}
		r = append(r, row.End)
		switch {
		case i == len(src) && (!last || i == 0):
			return dst, 0, false, nil
		case i == len(src):
			return r, i, false, nil
		case src[i] != delimiter:
			return r, i + 1, false, nil
		}
	}
}

// appendQuoted appends the cell that src[open] opens, and returns its end or -1.
func (d Dialect) appendQuoted(r row.Row, src []byte, open int) (row.Row, int) {
	quote, before := d.quote(), len(r)
	for i := open + 1; i < len(src); i++ {
		c := src[i]
		special := c == quote || c == d.Escape && c != 0
		switch {
		case special && i+1 < len(src) && (src[i+1] == quote || src[i+1] == c):
			i++
		case c == quote && len(r) == before:
			return append(r, row.Empty), i + 1
		case c == quote:
			return r, i + 1
		}
		r = append(r, src[i])
	}
	return r, -1
}

// unclosed is the fault of a quote at open that the input does not close.
func unclosed(src []byte, open int) error {
	hint := "the file may be cut off"
	switch {
	case bytes.Contains(src[open:], []byte{'\\', src[open]}):
		hint = text.EscapeHint
	case src[len(src)-1] == '\n' || src[len(src)-1] == '\r':
		hint = text.QuoteHint
	}
	return &text.SyntaxError{Offset: open, Err: fmt.Errorf("a quote opens a cell here and is never closed; %s", hint)}
}

// textAfterQuote is the fault of a cell from open to end that no delimiter follows.
func textAfterQuote(src []byte, open, end int) error {
	hint := text.QuoteHint
	if bytes.Contains(src[open:end], []byte{'\\', src[open]}) {
		hint = text.EscapeHint
	}
	return &text.SyntaxError{Offset: open, Err: fmt.Errorf("a quote opens a cell here and text follows the next one, so the cell is never closed or a quote inside it is not doubled; %s", hint)}
}

// checkQuoting refuses a block of tab-separated text that reads as well with no quoting,
// which most such text does not have.
func (p *parser) checkQuoting(b *feed.Block, src []byte) error {
	if p.Delimiter != '\t' || p.Quote != 0 || p.Escape != 0 || p.Width < 2 || bytes.IndexByte(b.Data, '\n') < 0 {
		return nil
	}
	for i := range b.Len() {
		lines, whole := 0, true
		raw := bytes.TrimLeft(src[b.Marks[i]:b.Marks[i+1]], "\r\n")
		for line := range bytes.Lines(raw) {
			if len(bytes.Trim(line, "\r\n")) > 0 {
				lines, whole = lines+1, whole && bytes.Count(line, []byte{'\t'}) == p.Width-1
			}
		}
		if lines > 1 && whole {
			return &text.SyntaxError{Offset: int(b.Marks[i+1]) - len(raw), Err: errAmbiguous}
		}
	}
	return nil
}
