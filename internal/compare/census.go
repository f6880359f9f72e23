package compare

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/shard"
)

// sampleRows is about the fewest rows that a census samples. A dump of up to twice as
// many is taken whole.
const sampleRows = 128

// Census is what the guards learn of a dump's rows while it is read. It does not depend
// on the order of the rows or on the workers.
type Census struct {
	// Content is equal for dumps of the same rows. It covers every compared cell, and all
	// the cells of the sample.
	Content string
	// Filled names the compared columns in which most of the sample has a value.
	Filled []string
	// Blank names those of Reading.Watched in which no row has one.
	Blank []string
}

// counter is one worker's part in a census. A row's level is the number of zeros that its
// hash starts with, and the sample is the rows from some level on. That level is not known
// until the end, but is at least the one that the worker's own rows call for.
type counter struct {
	binding *digest.Binding
	// ruled is nil if no rule can make a cell NULL or empty.
	ruled  func(dst []byte, column int, cell []byte) []byte
	rows   int64
	sum    shard.Sum
	levels [65]level
	// blank are the watched columns that have had no value so far.
	blank []int

	cells [][]byte
	room  []byte
}

// level has the sum of its rows' hashes and, of those that count, how many have a value in
// each compared column.
type level struct {
	sum    shard.Sum
	rows   int64
	filled []int64
}

func newCounter(b *digest.Binding, watched []string) *counter {
	c := &counter{binding: b, blank: names.Match(watched, names.Of(b.Schema))}
	c.blank = slices.DeleteFunc(c.blank, func(at int) bool { return !slices.Contains(b.Compared, at) })
	if b.HasRules() {
		c.ruled = b.Normalizer()
	}
	return c
}

func sampleLevel(rows int64) int { return max(bits.Len64(uint64(rows/sampleRows))-1, 0) }

func (c *counter) add(b *feed.Block, entries []shard.Entry) {
	c.rows += int64(len(entries))
	sum, most := c.sum, uint64(math.MaxUint64)>>sampleLevel(c.rows)
	for i := range entries {
		e := &entries[i]
		sum = sum.Plus(e.Sum)
		// The halves differ even where the key is the whole row. A blank row has neither.
		if hash := e.Hi ^ e.Sum.Lo; hash <= most && hash != 0 {
			c.sample(&c.levels[bits.LeadingZeros64(hash)], b, i, e.Count != 0)
		}
	}
	c.sum = sum
	for i := 0; i < len(entries) && len(c.blank) > 0; i++ {
		if entries[i].Count != 0 {
			c.cells = b.Row(i).Cells(c.cells[:0])
			c.blank = slices.DeleteFunc(c.blank, c.hasValue)
		}
	}
}

func (c *counter) sample(l *level, b *feed.Block, i int, counts bool) {
	hash := xxh3.Hash128(b.Row(i))
	l.sum = l.sum.Plus(shard.Sum{Lo: hash.Lo, Hi: hash.Hi})
	if !counts {
		return
	}
	if l.filled == nil {
		l.filled = make([]int64, len(c.binding.Compared))
	}
	l.rows++
	c.cells = b.Row(i).Cells(c.cells[:0])
	for n, column := range c.binding.Compared {
		if c.hasValue(column) {
			l.filled[n]++
		}
	}
}

func (c *counter) hasValue(column int) bool {
	cell := c.cells[column]
	if len(cell) > 0 && c.ruled != nil {
		c.room = slices.Grow(c.room[:0], len(cell)+1)
		cell = c.ruled(c.room, column, cell)
	}
	return len(cell) > 0
}

// takeCensus adds up the counters of a dump's workers.
func takeCensus(b *digest.Binding, counters []*counter) (census Census) {
	var rows, sampled int64
	var sum shard.Sum
	for _, c := range counters {
		rows, sum = rows+c.rows, sum.Plus(c.sum)
	}
	filled := make([]int64, len(b.Compared))
	for _, c := range counters {
		for _, l := range c.levels[sampleLevel(rows):] {
			sampled, sum = sampled+l.rows, sum.Plus(l.sum)
			for n, count := range l.filled {
				filled[n] += count
			}
		}
	}
	census.Content = fmt.Sprintf("%016x", sum.Hi^sum.Lo)
	for n, column := range b.Compared {
		if 2*filled[n] > sampled {
			census.Filled = append(census.Filled, b.Columns[n].Name)
		}
		hasValue := func(c *counter) bool { return !slices.Contains(c.blank, column) }
		if len(counters) > 0 && !slices.ContainsFunc(counters, hasValue) {
			census.Blank = append(census.Blank, b.Columns[n].Name)
		}
	}
	return census
}
