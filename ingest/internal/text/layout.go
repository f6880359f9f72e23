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
	return false, &SyntaxError{Err: &widthError{layout: l, cells: r.Width(), spool: SpoolFooter(line)}}
}

type widthError struct {
	layout *Layout
	cells  int
	spool  string
}

func (e *widthError) Error() string {
	noun, model, hint := "cells", "the first row", "a cell that holds the delimiter needs quotes"
	if e.cells == 1 {
		noun = "cell"
	}
	if e.layout.Header != nil {
		model = "the header"
	}
	switch {
	case e.spool != "":
		hint = "this is the row count that ends a spool; pass --format " + e.spool
	case e.cells < e.layout.Width:
		hint = "the file may be cut off"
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
