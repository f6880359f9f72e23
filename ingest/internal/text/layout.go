package text

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/keydiff/keydiff/row"
)

// Layout describes the rows of a delimited text.
type Layout struct {
	// Delimiter is an ASCII byte other than a quote, a backslash or a line end.
	Delimiter byte
	// Width is the number of cells that every row must have.
	Width int
	// Header, if not nil, is the header line as parsed. It must not come again.
	Header row.Row
}

// ErrSecondHeader is a row that equals the header.
var ErrSecondHeader = errors.New("the header comes again; if files were joined, pass their folder or a glob instead")

// Nameless is the fault of a value under no header. Columns count from 1.
func Nameless(column int) error {
	return fmt.Errorf("column %d has a value but no name in the header; give it a name", column)
}

// IsHeader is false for a single column, where a value may well equal its name.
func (l *Layout) IsHeader(r row.Row) bool {
	return l.Width > 1 && l.Header != nil && bytes.Equal(r, l.Header)
}

// Check decides on the row r that was parsed from line. A blank line is neither
// kept nor a fault.
func (l *Layout) Check(r row.Row, line []byte) (keep bool, err error) {
	switch {
	case l.IsHeader(r):
		return false, &SyntaxError{Err: ErrSecondHeader}
	case r.Width() == l.Width:
		return true, nil
	case len(bytes.Trim(line, " \t\r\n\x1a"+string(l.Delimiter))) == 0:
		return false, nil
	}
	return false, &SyntaxError{Err: &widthError{layout: l, cells: r.Width(), line: bytes.Clone(line)}}
}

type widthError struct {
	layout *Layout
	cells  int
	line   []byte
	// after is the number of filled lines that follow it, or -1 if there may be many.
	after int
}

// Advice for text that may be quoted in another way than it was read.
const (
	EscapeHint = `if a backslash escapes quotes, pass --escape '\'`
	QuoteHint  = "if quotes are data, pass --quote none"
)

// mostFooters is more lines than a trailer has.
const mostFooters = 20

// placeInInput tells a fault of width how near the end it is. rest starts with its line.
func placeInInput(err error, rest []byte, last bool) {
	e, ok := errors.AsType[*widthError](err)
	if !ok {
		return
	}
	e.after = -1
	below := bytes.TrimRight(rest[min(len(e.line), len(rest)):], " \t\r\n\x1a")
	if lines := int(Lines(bytes.TrimPrefix(below, []byte{'\n'}))) + min(len(below), 1); last && lines < mostFooters {
		e.after = lines
	}
}

func (e *widthError) Error() string {
	noun, model, hint := "cells", "the first row", "a cell that holds the delimiter needs quotes"
	if e.cells == 1 {
		noun = "cell"
	}
	if e.layout.Header != nil {
		model = "the header"
	}
	trailer := fmt.Sprintf("if a trailer starts here, pass --skip-footer %d", e.after+1)
	switch spool := SpoolFooter(e.line); {
	case spool != "":
		hint = "this is the row count that ends a spool; pass --format " + spool
	case bytes.Contains(e.line, []byte(`\"`)):
		hint = EscapeHint
	case e.cells > e.layout.Width && bytes.Contains(e.line, []byte{e.layout.Delimiter, '\''}):
		hint = `if cells are enclosed in apostrophes, pass --quote "'"`
	case e.cells > e.layout.Width:
		hint += ", and lines above the header need --skip"
	case !bytes.ContainsAny(e.line[len(e.line)-1:], "\r\n"):
		hint = "the file may be cut off, or " + trailer
	case e.after >= 0:
		hint = trailer
	case bytes.IndexByte(e.line, '"') >= 0:
		hint = QuoteHint
	default:
		hint = "a cell that holds a line break needs quotes, and lines above the header need --skip"
	}
	return fmt.Sprintf("%d %s, but %s has %d; %s", e.cells, noun, model, e.layout.Width, hint)
}

// SpoolFooter returns "sqlplus" or "sqlcmd" if line is the count of rows that
// this program prints last, and otherwise "".
func SpoolFooter(line []byte) string {
	line, bracket := bytes.CutPrefix(bytes.TrimSpace(line), []byte("("))
	words := bytes.TrimLeft(line, "0123456789")
	switch string(words) {
	case "no rows selected":
		return "sqlplus"
	case " rows selected.", " row selected.", " rows selected", " row selected":
		if !bracket {
			return "sqlplus"
		}
	case " rows affected)", " row affected)", " row(s) affected)":
		if bracket {
			return "sqlcmd"
		}
	}
	return ""
}
