// Package spoolscan reads what SQL*Plus and sqlcmd print: cells padded with
// spaces, under a header and a rule of dashes that come again on each page,
// with prompts and a row count around them.
package spoolscan

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/keydiff/keydiff/ingest/internal/csvscan"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

var errMisaligned = errors.New("the line does not fit the columns of the dashes under the header; a cell may hold a line break or have wrapped, so export as CSV instead")

// Config describes a spool.
type Config struct {
	text.Layout
	// Rule is the line of dashes under the header, if there is one.
	Rule []byte
	// SQLCmd reads the word NULL as NULL, and a blank cell as the empty string.
	// In SQL*Plus a blank cell is NULL.
	SQLCmd bool
}

// RuleDelimiter returns the byte between the runs of dashes that make up line,
// which is a space if there is one run. It returns 0 for any other line.
func RuleDelimiter(line []byte) byte {
	line = bytes.TrimRight(line, " \r\n")
	rest := bytes.TrimLeft(line, "-")
	switch {
	case len(rest) == len(line):
		return 0
	case len(rest) == 0:
		return ' '
	case !bytes.ContainsAny(rest[:1], " ,;|\t~^:#"):
		return 0
	}
	for run := range bytes.SplitSeq(line, rest[:1]) {
		if len(run) == 0 || len(bytes.Trim(run, "-")) > 0 {
			return 0
		}
	}
	return rest[0]
}

// IsNoise reports whether line is blank, a prompt, a message or the row count.
func IsNoise(line []byte) bool {
	return len(bytes.TrimSpace(line)) == 0 || text.SpoolFooter(line) != "" ||
		bytes.HasPrefix(line, []byte("SQL> ")) || bytes.HasPrefix(line, []byte("Elapsed: ")) ||
		bytes.HasPrefix(line, []byte("Changed database context to "))
}

// Parser reads a spool, for one goroutine.
type Parser struct {
	Config
	widths []int // of the rule's runs
	cells  [][]byte
	plain  []byte
}

// New returns a Parser.
func New(c Config) *Parser {
	p := &Parser{Config: c}
	p.Rule = bytes.TrimRight(c.Rule, " \r\n")
	if len(p.Rule) > 0 {
		for run := range bytes.SplitSeq(p.Rule, []byte{c.Delimiter}) {
			p.widths = append(p.widths, len(run))
		}
	}
	return p
}

// Parse implements text.Parser.
func (p *Parser) Parse(b *feed.Block, src []byte, last bool) (int, error) {
	b.Marks = append(b.Marks, 0)
	for pos := 0; ; {
		data, n, err := p.ParseRow(b.Data, src[pos:], last)
		keep := false
		if r := data[len(b.Data):]; err == nil && len(r) > 0 && !bytes.Equal(r, p.Header) {
			keep, err = p.Check(r, src[pos:pos+n])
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

// Guess implements text.Parser.
func (p *Parser) Guess(src []byte) int { return text.NextLine(src) }

// ParseRow appends the first row of src to dst, unless it is noise or the rule,
// and returns the bytes used, which is 0 if the row may go on.
func (p *Parser) ParseRow(dst row.Row, src []byte, last bool) (row.Row, int, error) {
	line, _, whole := bytes.Cut(src, []byte{'\n'})
	if !whole && !last {
		return dst, 0, nil
	}
	n := min(len(line)+1, len(src))
	line = bytes.Trim(line, "\r\f")
	if err := CheckMessage(line); err != nil {
		return dst, 0, &text.SyntaxError{Err: err}
	}
	switch {
	case IsNoise(line), len(p.Rule) > 0 && bytes.Equal(bytes.TrimRight(line, " "), p.Rule):
		return dst, n, nil
	case len(p.Rule) == 0 && (line[0] == '"' || bytes.Contains(line, []byte{p.Delimiter, '"'})):
		return csvscan.Dialect{}.ParseRow(dst, src, p.Delimiter, last) // SET MARKUP CSV
	case p.splitByRule(line, utf8.DecodeRune), p.splitByRule(line, firstByte):
	case p.Delimiter == ' ':
		return dst, 0, &text.SyntaxError{Err: errMisaligned}
	default:
		p.cells = p.cells[:0]
		for cell := range bytes.SplitSeq(line, []byte{p.Delimiter}) {
			p.cells = append(p.cells, cell)
		}
	}
	for i, cell := range p.cells {
		p.cells[i] = bytes.Trim(cell, " \t")
		if err := p.checkWhole(i, p.cells[i]); err != nil {
			return dst, 0, &text.SyntaxError{Err: err}
		}
	}
	for _, cell := range p.cells {
		if p.SQLCmd && string(cell) == "NULL" || !p.SQLCmd && len(cell) == 0 {
			dst = row.AppendNull(dst)
		} else {
			dst = row.Append(dst, cell)
		}
	}
	return dst, n, nil
}

// checkWhole refuses the cell of a column that the program did not print in full.
func (p *Parser) checkWhole(column int, cell []byte) error {
	const longText = 256 // characters, unless sqlcmd is told otherwise
	fills := column < len(p.widths) && len(cell) == p.widths[column]
	switch {
	case p.SQLCmd && len(cell) >= longText && utf8.RuneCount(cell) == longText:
		return fmt.Errorf("column %d has just the %d characters at which sqlcmd cuts long text; export it with -y 0", column+1, longText)
	case !p.SQLCmd && fills && len(cell) > 1 && cell[0] == '#' && bytes.Count(cell, cell[:1]) == len(cell):
		return fmt.Errorf("column %d shows only #, as for a number that is too wide; spool again with a larger SET NUMWIDTH", column+1)
	}
	return nil
}

func firstByte(text []byte) (rune, int) { return rune(text[0]), 1 }

// splitByRule cuts line where the rule has its gaps, if line has them there too.
// Widths count characters or bytes, depending on the program and its settings.
func (p *Parser) splitByRule(line []byte, next func([]byte) (rune, int)) bool {
	if !p.SQLCmd && p.Delimiter != '\t' && bytes.IndexByte(line, '\t') >= 0 {
		line = p.expandTabs(line)
	}
	p.cells = p.cells[:0]
	for i, width := range p.widths {
		end := 0
		for ; width > 0 && end < len(line); width-- {
			_, size := next(line[end:])
			end += size
		}
		p.cells, line = append(p.cells, line[:end]), line[end:]
		switch {
		case i == len(p.widths)-1:
			return len(bytes.TrimSpace(line)) == 0
		case len(line) > 0 && line[0] == p.Delimiter:
			line = line[1:]
		case len(line) > 0 || p.Delimiter != ' ': // only spaces are trimmed from a line's end
			return false
		}
	}
	return false
}

// expandTabs undoes SQL*Plus's default, SET TAB ON.
func (p *Parser) expandTabs(line []byte) []byte {
	p.plain = p.plain[:0]
	column := 0
	for _, c := range line {
		if c == '\t' {
			p.plain = append(p.plain, "        "[column%8:]...)
			column = 0
			continue
		}
		p.plain = append(p.plain, c)
		if utf8.RuneStart(c) {
			column++
		}
	}
	return p.plain
}
