package shard

import (
	"bytes"
	"iter"

	"github.com/keydiff/keydiff/row"
)

// Spellings are the distinct forms in which a key was delivered, each an encoded
// row of the key's cells, end to end. There are several only where a comparison
// rule makes them equal.
type Spellings []byte

// Valid reports whether s is one or more keys of width cells.
func (s Spellings) Valid(width int) bool {
	return len(s) > 0 && s[len(s)-1] == row.End && (width == 1 || row.Row(s).Width()%width == 0)
}

// Cut returns the first spelling and the others.
func (s Spellings) Cut(width int) (first row.Row, rest Spellings) {
	n := 0
	for range width {
		i := bytes.IndexByte(s[n:], row.End)
		if i < 0 {
			return row.Row(s), nil
		}
		n += i + 1
	}
	return row.Row(s[:n:n]), s[n:]
}

// All yields each spelling.
func (s Spellings) All(width int) iter.Seq[row.Row] {
	return func(yield func(row.Row) bool) {
		for rest := s; len(rest) > 0; {
			var one row.Row
			one, rest = rest.Cut(width)
			if !yield(one) {
				return
			}
		}
	}
}

// With returns s and then those of more that s lacks. It changes neither.
func (s Spellings) With(more Spellings, width int) Spellings {
	if bytes.Equal(s, more) {
		return s
	}
	s = s[:len(s):len(s)]
next:
	for one := range more.All(width) {
		for have := range s.All(width) {
			if bytes.Equal(have, one) {
				continue next
			}
		}
		s = append(s, one...)
	}
	return s
}
