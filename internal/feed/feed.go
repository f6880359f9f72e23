// Package feed is the contract by which a source hands encoded rows to the
// engine's workers, and the one driver of it. Each worker reads, parses and hashes
// its own piece of the source, so the bytes stay in that core's cache.
package feed

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/row"
)

// Source is a table that can be read in parallel. Every cell is in the text
// form of its column's type.
type Source interface {
	Schema() *arrow.Schema
	// Scan starts reading. It is called once, and once more with exact set if
	// that scan's Finish returns ErrRescan. With exact set it must not guess.
	Scan(ctx context.Context, exact bool) (Scan, error)
}

// Sizer is a Source that knows its size in the units of Block.Progress.
type Sizer interface {
	Size() int64
}

// Namer is a Source with a name for messages. The name holds no secret.
type Namer interface {
	Name() string
}

// SizeOf returns the size of a source that is a Sizer, and otherwise 0.
func SizeOf(src any) int64 {
	if s, ok := src.(Sizer); ok {
		return s.Size()
	}
	return 0
}

// NameOf returns what messages call a source, which need not be a Namer.
func NameOf(src any) string {
	if n, ok := src.(Namer); ok {
		return n.Name()
	}
	return "the source"
}

// Scan is one pass over a Source.
type Scan interface {
	// Worker returns a reader with its own buffers, for one goroutine. It may
	// be called concurrently, and should allocate little until it has claimed.
	Worker() Worker
	// Finish is called once, after every worker has stopped, with the error of
	// the earliest piece that failed, if any. It returns the scan's verdict.
	Finish(err error) error
}

// ErrRescan is Finish's verdict on a scan that guessed where rows start and
// cannot vouch for its rows or its error. All of them are discarded.
var ErrRescan = errors.New("the source must be scanned again without guessing")

// Worker reads one piece of a source at a time.
type Worker interface {
	// Claim takes the next piece, or returns io.EOF. Calls never overlap across
	// the workers of a scan, and their order is the order of the source's rows.
	// It should do only what cannot be done in parallel.
	Claim(ctx context.Context) error
	// Read passes the claimed piece to emit, in order, a block at a time, while
	// other workers do the same. A block is valid until emit returns; about
	// 128 KiB keeps it in cache.
	Read(ctx context.Context, emit func(*Block) error) error
}

// Block is a run of encoded rows, laid out as an Arrow binary array.
type Block struct {
	// Row i is Data[Offsets[i]:Offsets[i+1]], and Offsets[0] is 0.
	Data    row.Row
	Offsets []int32

	// Origin, if set, can produce these rows again, so the engine need not
	// keep a copy. Row i lies in it from Base+Marks[i] to Base+Marks[i+1].
	Origin Origin
	Base   int64
	Marks  []int32

	// Progress is how much of the source's Size the block accounts for.
	Progress int64
	// Place, if set, names row i for an error, as in "people.csv line 12".
	Place func(i int) string
}

// Reset empties the block and keeps its buffers.
func (b *Block) Reset() {
	b.Data = b.Data[:0]
	b.Offsets = append(b.Offsets[:0], 0)
	b.Marks = b.Marks[:0]
}

// EndRow makes a row of the cells appended to Data since the last one.
func (b *Block) EndRow() { b.Offsets = append(b.Offsets, int32(len(b.Data))) }

// Len returns the number of rows.
func (b *Block) Len() int { return max(len(b.Offsets)-1, 0) }

// Row returns row i.
func (b *Block) Row(i int) row.Row { return b.Data[b.Offsets[i]:b.Offsets[i+1]] }

// Span is one or more neighbouring rows of an Origin, in its own units.
type Span struct{ Start, End int64 }

// Origin is storage from which rows can be read again until their source is
// closed. The engine checks what comes back against the digests.
type Origin interface {
	// Fetch replaces b's Data and Offsets with the rows of spans, which ascend
	// and all come from one block. It is safe for concurrent use.
	Fetch(spans []Span, b *Block) error
}
