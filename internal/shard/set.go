package shard

import (
	"math/bits"

	"github.com/keydiff/keydiff/internal/prefetch"
	"github.com/keydiff/keydiff/internal/spill"
)

// Member is a key of a Set, with a tag that is not 0.
type Member struct {
	Hi  uint64
	Lo  uint32
	Tag uint32
}

// Key returns e's key with no tag, as the key of a map.
func (e *Entry) Key() Member { return Member{Hi: e.Hi, Lo: e.Lo} }

// Set holds the keys of a run of shards whose rows are wanted. Rows are picked
// by Prefix, the first 32 bits of their key's hash, and confirmed by Tag.
type Set struct {
	// Each shard has 1<<size slots, probed linearly and at most two thirds full.
	// The filter has 16 bits for each slot, and turns most other prefixes away.
	slots  []Member
	filter []uint64
	size   uint8
	bits   Bits
	// The shards hold the prefixes from first to first+last.
	first, last uint32
}

// Prefix returns what a row keeps of its key's hash.
func Prefix(hi uint64) uint32 { return uint32(hi >> 32) }

func setSize(b Bits, most int) uint8 {
	return uint8(min(max(bits.Len(uint(most+most/2)), 2), 32-int(b)))
}

// SetBytes returns the memory that a Set takes for each shard.
func SetBytes(b Bits, most int) int64 { return (16 + 2) << setSize(b, most) }

// NewSet returns a set for n shards from first on, each with at most most keys.
func NewSet(space *spill.Space, b Bits, first, n, most int) (*Set, error) {
	s := &Set{size: setSize(b, most), bits: b, first: uint32(first << (32 - b)), last: uint32(n<<(32-b) - 1)}
	slots := n << s.size
	memory, err := space.Alloc(n*int(SetBytes(b, most)), 128<<10)
	if err != nil {
		return nil, err
	}
	s.slots, s.filter = spill.Values[Member](memory[:16*slots]), spill.Values[uint64](memory[16*slots:])
	return s, nil
}

// bit returns the filter's bit for a prefix, less first. Its slot is bit / 16.
func (s *Set) bit(offset uint32) uint64 {
	return uint64(offset) << ((uint8(s.bits) + s.size + 4) & 63) >> 32
}

// next stays within the shard's slots.
func (s *Set) next(at uint64) uint64 {
	mask := uint64(1)<<(s.size&63) - 1
	return at&^mask | (at+1)&mask
}

// Add inserts distinct keys. Calls for different shards may overlap.
func (s *Set) Add(members []Member) {
	for _, m := range members {
		bit := s.bit(Prefix(m.Hi) - s.first)
		s.filter[bit/64] |= 1 << (bit % 64)
		at := bit / 16
		for s.slots[at].Tag != 0 {
			at = s.next(at)
		}
		s.slots[at] = m
	}
}

// Pick returns the positions of the prefixes that some member has, in dst if it
// has room. A nil set has every key.
func (s *Set) Pick(dst []int32, prefixes []uint32) []int32 {
	dst = spill.Resize(dst, len(prefixes))
	if s == nil {
		for i := range dst {
			dst[i] = int32(i)
		}
		return dst
	}
	n := 0
	for i, prefix := range prefixes {
		// This loop has no branch that depends on the data.
		bit := s.bit(min(prefix-s.first, s.last))
		dst[n] = int32(i)
		n += int(s.filter[bit/64] >> (bit % 64) & 1)
	}
	for _, i := range dst[:n] {
		prefetch.Bytes(spill.Bytes(s.slots[s.bit(min(prefixes[i]-s.first, s.last))/16:][:1]))
	}
	picked := dst[:0]
	for _, i := range dst[:n] {
		prefix := prefixes[i]
		for at := s.bit(min(prefix-s.first, s.last)) / 16; s.slots[at].Tag != 0; at = s.next(at) {
			if Prefix(s.slots[at].Hi) == prefix {
				picked = append(picked, i)
				break
			}
		}
	}
	return picked
}

// Tag returns that of e's key, or 0 if it is no member.
func (s *Set) Tag(e *Entry) uint32 {
	at := s.bit(min(Prefix(e.Hi)-s.first, s.last)) / 16
	for ; s.slots[at].Tag != 0; at = s.next(at) {
		if m := &s.slots[at]; m.Hi == e.Hi && m.Lo == e.Lo {
			return m.Tag
		}
	}
	return 0
}
