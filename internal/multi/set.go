package multi

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/value"
)

// fewValues is how many values are searched faster than they are hashed.
const fewValues = 4

// Set collects distinct values. It keeps the slices that it is given.
type Set struct {
	numeric bool
	values  [][]byte
	// slots is an open-addressed table of positions in values, counted from 1.
	slots  []int32
	ranks  []rank
	sorted [][]byte
}

// rank orders most pairs of values without a look at them.
type rank struct {
	prefix uint64
	index  int
}

// NewSet returns a set that sorts numbers by value and all else by bytes.
func NewSet(kind value.Kind) Set { return Set{numeric: kind.Numeric()} }

// Reset empties the set.
func (s *Set) Reset() { s.values, s.slots = s.values[:0], s.slots[:0] }

// Add adds a value unless the set has it.
func (s *Set) Add(v []byte) {
	if len(s.values) <= fewValues {
		for _, known := range s.values {
			if bytes.Equal(known, v) {
				return
			}
		}
		s.values = append(s.values, v)
		return
	}
	if 2*len(s.values) > len(s.slots) {
		size := max(128, 4*len(s.slots))
		s.slots = append(s.slots[:0], make([]int32, size)...)
		for i, known := range s.values {
			*s.slot(known) = int32(i + 1)
		}
	}
	if slot := s.slot(v); *slot == 0 {
		s.values = append(s.values, v)
		*slot = int32(len(s.values))
	}
}

func (s *Set) slot(v []byte) *int32 {
	for h := xxh3.Hash(v); ; h++ {
		if slot := &s.slots[h&uint64(len(s.slots)-1)]; *slot == 0 || bytes.Equal(s.values[*slot-1], v) {
			return slot
		}
	}
}

// AddTexts adds the values of a list of text.
func (s *Set) AddTexts(list []byte) error {
	var texts []string
	err := json.Unmarshal(list, &texts)
	for _, text := range texts {
		s.Add([]byte(text))
	}
	return err
}

// Sorted returns the values in order. They are valid until the set changes.
func (s *Set) Sorted() [][]byte {
	if len(s.values) < 2 {
		return s.values
	}
	s.ranks, s.sorted = s.ranks[:0], s.sorted[:0]
	for i, v := range s.values {
		s.ranks = append(s.ranks, rank{s.prefix(v), i})
	}
	slices.SortFunc(s.ranks, func(a, b rank) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		x, y := s.values[a.index], s.values[b.index]
		if !s.numeric {
			return bytes.Compare(x, y)
		}
		// These round to one float. A column's long numbers share their scale.
		if bytes.HasPrefix(x, []byte("-")) {
			x, y = y, x
		}
		return cmp.Or(cmp.Compare(len(x), len(y)), bytes.Compare(x, y))
	})
	for _, r := range s.ranks {
		s.sorted = append(s.sorted, s.values[r.index])
	}
	return s.sorted
}

func (s *Set) prefix(v []byte) uint64 {
	if s.numeric {
		f, _ := strconv.ParseFloat(string(v), 64)
		bits := math.Float64bits(f)
		return bits ^ (uint64(int64(bits)>>63) | 1<<63)
	}
	var first [8]byte
	copy(first[:], v)
	return binary.BigEndian.Uint64(first[:])
}
