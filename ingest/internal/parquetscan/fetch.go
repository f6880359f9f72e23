package parquetscan

import (
	"slices"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/feed"
)

// Fetch is quick if each call asks for rows after those of the last.
func (p *piece) Fetch(spans []feed.Span, b *feed.Block) error {
	b.Reset()
	if len(spans) == 0 {
		return nil
	}
	return p.with(int(spans[0].Start-p.first), int(spans[len(spans)-1].End-p.first), func(c *cursor, rows columnar.Group) error {
		c.wanted = columnar.Rows(c.wanted, spans, p.first)
		return c.Gather(b, rows, c.wanted)
	})
}

// with lends read a cursor for rows from to to of the piece's row group.
func (p *piece) with(from, to int, read func(*cursor, columnar.Group) error) error {
	s := p.src
	c := s.take(p, from)
	if c.group != p.group || c.row > from {
		c.open(p.group)
	}
	c.piece, c.row = p, to
	err := read(c, columnar.Group{Columns: c.fillers, First: p.first, Origin: p})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy--
	if err == nil {
		s.idle = append(s.idle, c)
	}
	return err
}

// take returns the cursor that can best reach a row of a piece: the nearest one
// before it in the piece, or else one that has finished its piece.
func (s *source) take(p *piece, row int) *cursor {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy++
	s.busiest = max(s.busiest, s.busy)
	best := -1
	for i, c := range s.idle {
		if c.piece == p && c.row <= row && (best < 0 || c.row > s.idle[best].row) {
			best = i
		}
	}
	if best < 0 {
		best = slices.IndexFunc(s.idle, func(c *cursor) bool { return c.row == c.piece.to })
	}
	// Any other may be between two calls of a goroutine that will want it again,
	// but then it is among the most recently used.
	if best < 0 && len(s.idle)+s.busy <= s.busiest+1 {
		return newCursor(s)
	}
	best = max(best, 0)
	c := s.idle[best]
	s.idle = slices.Delete(s.idle, best, best+1)
	return c
}
