package shard

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/keydiff/keydiff/internal/spill"
)

// Partition is one shard of a hash list: its entries and their keys' bytes.
type Partition struct {
	Table
	// starts has, for each entry, where text holds its sized spellings. The first
	// byte of text stands for none.
	starts []uint32
	text   []byte
}

// Reset empties the partition, and readies it for about n keys.
func (p *Partition) Reset(b Bits, n int) {
	p.Table.Reset(b, n)
	p.starts, p.text = p.starts[:0], append(p.text[:0], 0)
}

// Sections returns the stored form. The entries come last, so that a partition
// which has just been read has them in cache.
func (p *Partition) Sections() [3][]byte {
	return [3][]byte{p.text, spill.Bytes(p.starts), spill.Bytes(p.Entries)}
}

// Load replaces the contents with a stored form of n entries and textSize bytes
// of keys, which fill must copy into the sections that it is given.
func (p *Partition) Load(b Bits, n, textSize int, fill func([3][]byte) error) error {
	p.bits = b
	p.Entries, p.starts, p.text = spill.Resize(p.Entries, n), spill.Resize(p.starts, n), spill.Resize(p.text, textSize)
	if err := fill(p.Sections()); err != nil {
		return err
	}
	p.indexSorted()
	return nil
}

// Spellings returns those of the key of entry i, or none if they are not there.
func (p *Partition) Spellings(i int) Spellings {
	if i >= len(p.starts) || int(p.starts[i]) >= len(p.text) {
		return nil
	}
	s, _, _ := CutSized(p.text[p.starts[i]:])
	return s
}

// SetSpellings replaces those of the key of entry i.
func (p *Partition) SetSpellings(i int, s Spellings) {
	if missing := len(p.Entries) - len(p.starts); missing > 0 {
		p.starts = append(p.starts, make([]uint32, missing)...)
	}
	p.starts[i] = uint32(len(p.text))
	p.text = AppendSized(p.text, s)
}

// AddSpellings adds those that entry i lacks. A key has width cells.
func (p *Partition) AddSpellings(i int, s Spellings, width int) {
	have := p.Spellings(i)
	if len(have) == 0 {
		p.SetSpellings(i, s)
	} else if all := have.With(s, width); len(all) > len(have) {
		p.SetSpellings(i, all)
	}
}

// Record makes e and its spellings what the list has of their key. If the target
// has not confirmed them, it may have the key as it was or as it was to be: the
// key is then in doubt, and keeps its other spellings.
func (p *Partition) Record(e Entry, s Spellings, width int, unconfirmed bool) {
	switch {
	case unconfirmed:
		e.Count |= Doubt
		p.AddSpellings(p.put(&e), s, width)
	case e.Count == 0:
		p.SetSpellings(p.put(&e), nil)
	default:
		p.SetSpellings(p.put(&e), s)
	}
}

// DoubtAll puts every key that is not absent in doubt.
func (p *Partition) DoubtAll() {
	for i := range p.Entries {
		if p.Entries[i].Count != 0 {
			p.Entries[i].Count |= Doubt
		}
	}
}

// put replaces or adds the entry of e's key, and returns its position.
func (p *Partition) put(e *Entry) int {
	s := p.slot(e)
	if *s == 0 {
		p.insert(s, e)
		return len(p.Entries) - 1
	}
	p.Entries[*s-1] = *e
	return int(*s - 1)
}

// SortInto gives dst the keys that are not absent, in order of hash, ready to be
// stored. It leaves neither partition fit for Find.
func (p *Partition) SortInto(dst *Partition) {
	// Hashes are uniform, so a counting sort leaves few neighbours out of order.
	p.shift = uint8(64 - bits.Len(uint(len(p.Entries))|1))
	next := spill.Resize(p.index, 1<<(64-p.shift)+1)
	clear(next)
	for i := range p.Entries {
		next[p.home(p.Entries[i].Hi)+1]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	order := spill.Resize(dst.index, len(p.Entries))
	for i := range p.Entries {
		at := &next[p.home(p.Entries[i].Hi)]
		order[*at] = uint32(i)
		*at++
	}
	from := uint32(0)
	for _, to := range next {
		if to > from+1 {
			slices.SortFunc(order[from:to], func(i, j uint32) int {
				return cmp.Or(cmp.Compare(p.Entries[i].Hi, p.Entries[j].Hi), cmp.Compare(p.Entries[i].Lo, p.Entries[j].Lo))
			})
		}
		from = to
	}
	p.index, dst.index = next, order

	dst.Entries, dst.starts = spill.Resize(dst.Entries, len(order))[:0], spill.Resize(dst.starts, len(order))[:0]
	dst.text = append(spill.Resize(dst.text, len(p.text))[:0], 0)
	for _, i := range order {
		if p.Entries[i].Count != 0 {
			dst.Entries = append(dst.Entries, p.Entries[i])
			dst.starts = append(dst.starts, uint32(len(dst.text)))
			dst.text = AppendSized(dst.text, p.Spellings(int(i)))
		}
	}
}
