package jsonscan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/row"
)

var (
	errNotObject = errors.New("the line is not a JSON object; JSON Lines has one object on each line")
	errUnclosed  = errors.New("the object does not end on its line; the file may be cut off, or be indented JSON, which jq -c . converts")
	errSyntax    = errors.New("the line is not valid JSON")
)

// lead is the text from the end of one value to the start of the next, such as
// `, "name": `. Most files repeat the same leads on every line, so predicting
// them takes the place of parsing and looking up keys.
type lead struct {
	text        string
	words, mask [reach / 8]uint64 // the start of text
	column      *column
	after       string // the name of the key before
}

func (l *lead) set(text []byte, c *column) {
	var padded, mask [reach]byte
	for i := range copy(padded[:], text) {
		mask[i] = 0xFF
	}
	for i := range l.words {
		l.words[i], l.mask[i] = binary.LittleEndian.Uint64(padded[8*i:]), binary.LittleEndian.Uint64(mask[8*i:])
	}
	l.column = c
	if l.text != string(text) {
		l.text = string(text)
	}
}

// column is a key, and what one parser has seen of it.
type column struct {
	name  string
	index int
	next  lead
	// The cell of the object numbered stamp lies from start to end.
	stamp      uint64
	start, end int
	// kinds are all that it has had, and kind is that of the cell.
	kinds, kind Kinds
}

// scanner reads objects. Its lookup returns the column of a key.
type scanner struct {
	lookup func(key []byte) (*column, error)
	nested func(dst, text []byte) ([]byte, error)
	// noted, if set, is told when a column has its first value of some kind.
	noted func(c *column, after string)

	first   lead
	stamp   uint64
	ordered int
	key     []byte
}

// object appends the cells of the object that starts src, in their own order.
// It returns the bytes used and, if the columns came in order from the first
// with no gap, their number. The object must end within limit bytes.
func (s *scanner) object(dst row.Row, src []byte, limit int) (r row.Row, n, ordered int, err error) {
	s.stamp, s.ordered = s.stamp+1, 0
	r = slices.Grow(dst, limit+2*reach) // no cell is longer than its member
	for l, i := &s.first, 0; ; {
		var size int
		l, i, size = s.predicted(l, r[:cap(r)], len(r), src, i, limit)
		if i >= limit {
			return r, 0, 0, errUnclosed
		}
		r = r[:size]
		c := l.column
		if i > 0 && src[i] == '}' {
			return r, i + 1, s.ordered, nil
		}
		if c != nil && i+len(l.text) <= len(src) && string(src[i:i+len(l.text)]) == l.text {
			i += len(l.text)
		} else {
			c, i, err = s.learn(l, src[:limit], i)
			if c == nil {
				return r, i, s.ordered, err
			}
		}
		if c.stamp == s.stamp {
			return r, 0, 0, fmt.Errorf("the key %q is repeated", c.name)
		}
		s.begin(c, len(r))

		var kind Kinds
		r, i, kind, err = s.value(r, src, i)
		if i >= limit {
			return r, 0, 0, errUnclosed
		} else if err != nil {
			return r, 0, 0, fmt.Errorf("key %q: %w", c.name, err)
		}
		if kind&^c.kinds != 0 {
			c.kinds |= kind
			if s.noted != nil {
				s.noted(c, l.after)
			}
		}
		r = append(r, row.End)
		c.end, c.kind, l = len(r), kind, &c.next
	}
}

// begin notes that c's cell starts at the given offset.
func (s *scanner) begin(c *column, at int) {
	next := s.ordered + 1
	if c.index != s.ordered {
		next = -1
	}
	s.ordered, c.stamp, c.start = next, s.stamp, at
}

// learn parses the lead at line[i] into l, and returns its column and end. At the
// end of the object it returns no column.
func (s *scanner) learn(l *lead, line []byte, start int) (c *column, i int, err error) {
	i = start
	next := func() byte {
		i = skipSpace(line, i)
		if i == len(line) {
			err = errUnclosed
			return 0
		}
		i++
		return line[i-1]
	}
	switch first := next(); {
	case start == 0 && first != '{':
		return nil, 0, errNotObject
	case start > 0 && first == '}':
		return nil, i, nil
	case start > 0 && first != ',':
		return nil, 0, orSyntax(err)
	}
	if quote := next(); quote == '}' && start == 0 {
		return nil, i, nil
	} else if quote != '"' {
		return nil, 0, orSyntax(err)
	}
	s.key, i, err = appendString(s.key[:0], line, i)
	if err != nil || next() != ':' {
		return nil, 0, orSyntax(err)
	}
	c, err = s.lookup(s.key)
	if err != nil {
		return nil, 0, err
	}
	i = skipSpace(line, i)
	l.set(line[start:i], c)
	return c, i, nil
}

func orSyntax(err error) error {
	if err == nil {
		return errSyntax
	}
	return err
}

func skipSpace(src []byte, i int) int {
	for i < len(src) && src[i] <= ' ' && (src[i] == ' ' || src[i] == '\t' || src[i] == '\r' || src[i] == '\n') {
		i++
	}
	return i
}
