package columnar

import (
	"slices"
	"unsafe"

	"github.com/keydiff/keydiff/internal/value"
)

// A kernel formats n values, a positive multiple of 4, each in a slot of up to a
// stride. It takes only the usual values: it leaves 0 as the span of any other,
// and reports whether it took all.
type kernel func(text *byte, spans, values *uint64, n int) (all bool)

// family names a kernel by what it takes.
type family uint8

const (
	wholes   family = iota // int64
	reals                  // float64
	instants               // microseconds from 1970, written as a Timestamp
)

// unusual is a value that no kernel takes.
const unusual = 1<<63 - 1

// putByVector is put, with the usual values left to a kernel if this machine has it.
// widen converts values that are not what the kernel takes, and amend turns the
// kernel's text into write's. Either is nil if there is no need.
//
//go:noinline
func putByVector[T any](v []T, write func(*value.Slot, T) int, f family, widen func(dst []uint64, src []T), amend func(text []byte, spans []Span)) Filler {
	run, general := f.kernel(), put(v, write)
	if run == nil {
		return general
	}
	var picked []T
	return func(c *Cells, rows []int) error {
		n := len(rows)
		src := v[rows[0] : rows[n-1]+1 : len(v)]
		if len(src) == n {
			readAhead(v[rows[0]+n:], n)
		} else {
			picked = picked[:0]
			for _, r := range rows {
				picked = append(picked, v[r])
			}
			src = picked
		}
		padded := (n + 3) &^ 3
		text, spans := c.slots(2 * padded)
		words := unsafe.Pointer(&src[0])
		if widen != nil || padded > n {
			c.wide = slices.Grow(c.wide[:0], padded)[:padded]
			clear(c.wide[n:])
			if widen != nil {
				widen(c.wide[:n], src)
			} else {
				copy(c.wide, unsafe.Slice((*uint64)(words), n))
			}
			words = unsafe.Pointer(&c.wide[0])
		}
		all := run(&text[0], (*uint64)(&spans[0]), (*uint64)(words), padded)
		c.Spans = spans[:n]
		if amend != nil {
			amend(text, c.Spans)
		}
		for i, at := 0, padded*stride; !all && i < n; i++ {
			if spans[i] == 0 {
				size := write((*value.Slot)(text[at:]), src[i])
				spans[i] = Span(at)<<32 | Span(size)
				at += size
			}
		}
		return nil
	}
}

func asWholes[T integer](dst []uint64, src []T) {
	for i, v := range src {
		dst[i] = uint64(v)
	}
}

// asMicros returns the widen of times that count in so many microseconds.
//
//go:noinline
func asMicros(unit int64) func(dst []uint64, src []int64) {
	most := int64(1<<52) / unit
	return func(dst []uint64, src []int64) {
		for i, v := range src {
			dst[i] = uint64(min(max(v, -2*most), 2*most) * unit)
		}
	}
}

func nanosAsMicros(dst []uint64, src []int64) {
	for i, v := range src {
		dst[i] = uint64(v / 1000)
		if v%1000 != 0 {
			dst[i] = unusual
		}
	}
}

func addZones(text []byte, spans []Span) {
	for i, s := range spans {
		if s != 0 {
			text[s.start()+s.size()], spans[i] = 'Z', s+1
		}
	}
}
