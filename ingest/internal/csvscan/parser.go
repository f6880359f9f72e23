// Package csvscan turns RFC 4180 text, and text with other quotes, into encoded rows.
//
// An unquoted empty cell is NULL and "" is the empty string. LF, CRLF and CR
// each end a row outside quotes, and are kept as they are inside. Blank lines
// are skipped. A quote inside an unquoted cell is data.
package csvscan

import (
	"bytes"

	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

//go:generate go run -C ../../../tools/asmgen . -kernel csv -pkg csvscan -out ../../ingest/internal/csvscan/kernel_amd64.s

const byteOrderMark = "\uFEFF"

type parser struct {
	text.Layout
	Dialect
	kernel
	// suspect holds the bytes that a second header can start with.
	suspect [256]bool
	// unchecked says that some of the last Parse's text may not be UTF-8.
	unchecked bool
}

// New returns a parser for one goroutine.
func New(l text.Layout, d Dialect) text.Parser {
	p := &parser{Layout: l, Dialect: d, kernel: newKernel()}
	if len(l.Header) > 0 {
		p.suspect[l.Header[0]], p.suspect[byteOrderMark[0]] = true, true
	}
	return p
}

func (p *parser) mayBeHeader(r []byte) bool {
	return p.IsHeader(r) || bytes.HasPrefix(r, []byte(byteOrderMark))
}

func (p *parser) Checked() bool { return !p.unchecked }

func (p *parser) Parse(b *feed.Block, src []byte, last bool) (int, error) {
	n, err := p.scanRows(b, src, last)
	if ambiguous := p.checkQuoting(b, src); ambiguous != nil {
		return 0, ambiguous
	}
	return n, err
}

// plainUntil returns how much of src reads as in RFC 4180, from pos on. next has where
// each of the dialect's special bytes was last found.
func plainUntil(src []byte, pos int, specials []byte, next *[3]int) int {
	end := len(src)
	for i, c := range specials {
		if next[i] <= pos {
			next[i] = len(src)
			if found := bytes.IndexByte(src[pos:], c); found >= 0 {
				next[i] = pos + found
			}
		}
		end = min(end, next[i])
	}
	return end
}

func (p *parser) scanRows(b *feed.Block, src []byte, last bool) (int, error) {
	specials, next := p.specials(), [3]int{}
	p.unchecked = false
	if len(b.Offsets) == 0 {
		b.Reset()
	}
	if len(b.Marks) == 0 {
		b.Marks = append(b.Marks, 0)
	}
	// The vector kernel stops at every irregular row. Where those are common,
	// it is tried less and less often.
	pos, pause, wait := 0, 0, 0
	for {
		wait--
		if wait < 0 {
			rows := b.Len()
			pos = p.scanVector(b, src[:plainUntil(src, pos, specials, &next)], pos)
			pause = min(2*pause+1, 64)
			if b.Len() > rows+1 {
				pause = 0
			}
			wait = pause
		}
		for pos < len(src) && (src[pos] == '\n' || src[pos] == '\r') {
			pos++
		}
		n, _, err := p.scanRow(b, src[pos:], last)
		if n == 0 {
			return pos, text.Shift(err, pos)
		}
		p.unchecked = p.unchecked || !row.Valid(src[pos:pos+n])
		pos += n
		if len(b.Marks) < len(b.Offsets) {
			b.Marks = append(b.Marks, int32(pos))
		} else if b.Len() == 0 {
			b.Marks[0] = int32(pos)
		}
	}
}

// scanRow checks the first row of src and adds it to b, unless it is blank.
func (p *parser) scanRow(b *feed.Block, src []byte, last bool) (n int, stray bool, err error) {
	start := len(b.Data)
	if p.Header != nil && bytes.HasPrefix(src, []byte(byteOrderMark)) {
		if r, _, _, _ := p.parseRow(nil, src[len(byteOrderMark):], p.Delimiter, last); p.IsHeader(r) {
			return 0, false, &text.SyntaxError{Err: text.ErrSecondHeader}
		}
	}
	data, n, stray, err := p.parseRow(b.Data, src, p.Delimiter, last)
	if n == 0 {
		return 0, stray, err
	}
	keep, err := p.Check(data[start:], src[:n])
	if err != nil {
		return 0, stray, err
	}
	if keep {
		b.Data = data
		b.EndRow()
	}
	return n, stray, nil
}
