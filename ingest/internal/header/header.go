// Package header finds where a table starts in the first rows of a text or a
// sheet, and what its columns are called.
package header

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/row"
)

const (
	// MaxTitles is the most filled lines that may stand above a header.
	MaxTitles = 20
	// Sample is how many records are worth looking at.
	Sample = MaxTitles + 44
)

// Record is a row that is not blank.
type Record struct {
	Row row.Row
	// Line counts from 1. In a text, the record lies from Start to End.
	Line       int64
	Start, End int
}

// Blank reports whether r has nothing but white space.
func Blank(r row.Row) bool { return filled(r) == 0 }

// texts yields each cell of r with its position, without the white space around it.
func texts(r row.Row) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var cell []byte
		for i := 0; len(r) > 0; i++ {
			cell, r = r.Cut()
			if !yield(i, bytes.TrimSpace(cell)) {
				return
			}
		}
	}
}

func filled(r row.Row) (n int) {
	for _, cell := range texts(r) {
		if len(cell) > 0 {
			n++
		}
	}
	return n
}

func cells(r row.Row) (list []string) {
	for _, cell := range r.Cells(nil) {
		list = append(list, string(cell))
	}
	return list
}

// hasKey reports whether r names all the key columns.
func hasKey(r row.Row, key []string) bool {
	lacks := func(name string) bool {
		name = strings.TrimSpace(name)
		for _, cell := range texts(r) {
			if strings.EqualFold(string(cell), name) {
				return false
			}
		}
		return true
	}
	return len(key) > 0 && !slices.ContainsFunc(key, lacks)
}

// Find returns the position of the header among one or more records, and
// whether it names the key. If none does, it is the likeliest. The error is for
// a record that names the key under others that are too full to be titles.
func Find(records []Record, key []string) (at int, keyed bool, err error) {
	fullest := 0
	for i, r := range records[:min(len(records), MaxTitles+1)] {
		n := filled(r.Row)
		wider := r.Row.Width() > records[at].Row.Width()
		switch {
		case hasKey(r.Row, key) && n > fullest && (!keyed || wider):
			at, keyed, err = i, true, nil
		case keyed:
		case hasKey(r.Row, key):
			if _, unknown := names.Find(key, cells(records[at].Row)); err == nil {
				err = fmt.Errorf("%w; line %d names the key but is not taken as the header, since a title above it must have fewer filled cells; pass --skip %d", unknown, r.Line, r.Line-1)
			}
		case n >= 2*fullest && (wider || n > 2):
			at = i
		}
		fullest = max(fullest, n)
	}
	return at, keyed, err
}

// Columns returns the names in a header, and their positions. A column with no
// name is left out if the rows below have nothing in it, and is otherwise named
// by its number.
func Columns(header row.Row, below []Record) (list []string, positions []int, err error) {
	if header.Width() > row.MaxColumns {
		return nil, nil, fmt.Errorf("%d columns are more than the limit of %d", header.Width(), row.MaxColumns)
	}
	used := make([]bool, header.Width())
	for _, r := range below {
		for i, cell := range texts(r.Row) {
			if i < len(used) && len(cell) > 0 {
				used[i] = true
			}
		}
	}
	for i, name := range cells(header) {
		if names.Fold(name) == "" {
			name = strconv.Itoa(i + 1)
			if !used[i] {
				continue
			}
		}
		list, positions = append(list, name), append(positions, i)
	}
	if len(list) == 0 {
		return nil, nil, errors.New("the header names no column")
	}
	return list, positions, names.Distinct(list)
}

// Numbers returns the header that stands in for a missing one.
func Numbers(width int) (r row.Row) {
	for i := range width {
		r = row.Append(r, strconv.Itoa(i+1))
	}
	return r
}
