package columnar

import (
	"math/bits"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/endian"

	"github.com/keydiff/keydiff/internal/prefetch"
)

// neighbours reports whether rows, which ascend, have no gap.
func neighbours(rows []int) bool { return rows[len(rows)-1]-rows[0] < len(rows) }

// buffer returns the bytes of one of an array's buffers.
func buffer(data arrow.ArrayData, i int) []byte {
	if buffers := data.Buffers(); i < len(buffers) && buffers[i] != nil {
		return buffers[i].Bytes()
	}
	return nil
}

// values returns a buffer of fixed-width values, from the array's first on.
func values[T any](data arrow.ArrayData, i int) []T {
	raw, size := buffer(data, i), int(unsafe.Sizeof(*new(T)))
	if len(raw) < size {
		return nil
	}
	all := unsafe.Slice((*T)(unsafe.Pointer(&raw[0])), len(raw)/size)
	return all[min(data.Offset(), len(all)):]
}

// readAhead asks for the first n of values. A table has more columns than a CPU
// can follow by itself.
func readAhead[T any](values []T, n int) {
	n = min(n, len(values))
	if n > 0 {
		prefetch.Bytes(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), n*int(unsafe.Sizeof(values[0]))))
	}
}

// validity is an array's bitmap of values that are not NULL.
type validity struct {
	bits   []byte // none if all are valid
	offset int
}

func validityOf(data arrow.ArrayData) validity {
	if data.NullN() == 0 {
		return validity{}
	}
	return validity{buffer(data, 0), data.Offset()}
}

func (v validity) null(r int) bool {
	return len(v.bits) > 0 && bitutil.BitIsNotSet(v.bits, v.offset+r)
}

// mask clears the spans of rows that are NULL.
func (v validity) mask(spans []Span, rows []int) {
	if len(v.bits) == 0 {
		return
	}
	done := 0
	rows = rows[:len(spans)]
	if neighbours(rows) {
		const chunk = 56 // bits that one word holds, wherever they start
		for at := uint(v.offset + rows[0]); done < len(spans) && int(at/8)+8 <= len(v.bits); at, done = at+chunk, done+chunk {
			nulls := ^endian.Native.Uint64(v.bits[at/8:]) >> (at % 8) & (1<<min(chunk, len(spans)-done) - 1)
			for ; nulls != 0; nulls &= nulls - 1 {
				spans[done+bits.TrailingZeros64(nulls)] = 0
			}
		}
	}
	for i := done; i < len(spans); i++ {
		r := rows[i]
		at := uint(v.offset + r)
		spans[i] &= -Span(v.bits[at/8] >> (at % 8) & 1)
	}
}

// masked adds NULLs to a Filler that can format whatever lies beneath them.
func masked(data arrow.ArrayData, f Filler) Filler {
	v := validityOf(data)
	if len(v.bits) == 0 {
		return f
	}
	return func(c *Cells, rows []int) error {
		if err := f(c, rows); err != nil {
			return err
		}
		v.mask(c.Spans, rows)
		return nil
	}
}

// each returns a Filler that calls write for each row that is not NULL.
func each(data arrow.ArrayData, write func(dst []byte, r int) ([]byte, error)) Filler {
	v := validityOf(data)
	return func(c *Cells, rows []int) error {
		return c.Build(len(rows), func(dst []byte, i int) ([]byte, bool, error) {
			if v.null(rows[i]) {
				return dst, true, nil
			}
			dst, err := write(dst, rows[i])
			return dst, false, err
		})
	}
}
