package ipcscan

import (
	"fmt"
	"math/bits"
	"sync"
)

// maxBatchSize bounds a record batch, which is read whole, unless it comes from
// a file that is larger still.
const maxBatchSize = 2 << 30

// limited is an allocator that refuses a size which only damage explains. It
// reuses what is freed, since touching new memory costs more than reading a file.
type limited struct {
	most int64
	// free holds buffers by the power of two that is their capacity.
	free *[64]sync.Pool
}

// newLimited returns the allocator for an input of at most so many bytes.
func newLimited(input int64) limited {
	const bestRatio = 1 << 16 // beyond what either codec reaches
	return limited{max(input, min(min(input, maxBatchSize)*bestRatio, maxBatchSize)), new([64]sync.Pool)}
}

// Allocate panics, as the interface has no other way to fail.
func (m limited) Allocate(size int) []byte {
	if size < 0 || int64(size) > m.most {
		panic(fmt.Sprintf("a batch claims %d bytes, and the limit is %d", size, m.most))
	}
	power := bits.Len(uint(size))
	if buf, ok := m.free[power].Get().(*[]byte); ok {
		clear((*buf)[:size])
		return (*buf)[:size]
	}
	return make([]byte, size, 1<<power)
}

func (m limited) Reallocate(size int, old []byte) []byte {
	buf := m.Allocate(size)
	copy(buf, old)
	return buf
}

func (m limited) Free(buf []byte) {
	if bits.OnesCount(uint(cap(buf))) == 1 {
		m.free[bits.TrailingZeros(uint(cap(buf)))].Put(&buf)
	}
}
