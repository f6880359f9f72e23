package workload

import (
	"bytes"
	"slices"
)

// record is one row of one side, from which cells are drawn on demand.
type record struct {
	key, nth uint64
	seed     uint64
	// edited is the column that differs from the old side, or -1.
	edited int
	noise  Noise
}

func (p *Pair) record(side Side, key, nth uint64, f fate) record {
	r := record{key: key, nth: nth, seed: mix(p.seed + key*golden), edited: -1}
	if side == Old {
		return r
	}
	d := dice(r.seed)
	if p.Shape.Noise == Touched || d.roll(10) == 0 {
		r.noise = p.Shape.Noise
	}
	// A changed key differs in one cell of one of its rows.
	if f == changed && uint64(d.roll(int(p.rowCount(key)))) == nth {
		r.edited = p.editable[d.roll(len(p.editable))]
	}
	return r
}

// cell appends the text of column i. If that is nothing, null tells NULL from
// the empty string.
func (p *Pair) cell(dst []byte, r *record, i int) (out []byte, null bool) {
	c, start := &p.columns[i], len(dst)
	seed := r.seed + uint64(i+1)*golden
	dst = p.draw(dst, c, dice(mix(seed)), r.key, r.nth)
	if i == r.edited || r.noise == Touched && c.kind == timestamp {
		for end := len(dst); ; dst = dst[:end] {
			seed++
			dst = p.draw(dst, c, dice(mix(seed)), r.key, r.nth)
			if !bytes.Equal(dst[start:end], dst[end:]) {
				dst = append(dst[:start], dst[end:]...)
				break
			}
		}
	}
	null = len(dst) == start
	switch {
	case r.noise == NoNoise:
	case r.noise == EmptyStrings:
		null = false
	case r.noise == NullWords && null:
		return append(dst, "NULL"...), false
	case r.noise == Spaces && c.kind == twoWords:
		dst = append(slices.Insert(dst, start, ' '), "  "...)
	case r.noise == UpperCase && c.kind == status:
		dst = append(dst[:start], bytes.ToUpper(dst[start:])...)
	case r.noise == Zeros && c.kind == price:
		dst = append(dst, "00"...)
	}
	return dst, null
}

// order returns the positions in p.columns of a side's columns.
func (p *Pair) order(side Side) []int {
	order := make([]int, len(p.columns))
	for i := range order {
		order[i] = i
	}
	if side == New && p.Shape.Reordered {
		slices.Reverse(order)
	}
	return order
}

// Columns returns the names of a side's columns.
func (p *Pair) Columns(side Side) []string {
	var names []string
	for _, i := range p.order(side) {
		names = append(names, p.columns[i].name)
	}
	return names
}
