package spill

import (
	"sync"
	"sync/atomic"

	"github.com/keydiff/keydiff/internal/prefetch"
)

const (
	// ChunkSize is small enough for a writer's open chunks to stay in cache, and
	// large enough that a bin is seldom touched.
	ChunkSize = 4 << 10
	// extentChunks bounds what a reader of a spilled bin must hold.
	extentChunks = 64
)

// Bins are unordered collections of chunks, filled by many writers at once.
type Bins struct {
	space *Space
	bins  []bin
	// victim is the next bin to spill. In turn, each has had longest to fill.
	victim atomic.Uint32
}

type bin struct {
	// top is a stack with no lock, so that a writer which loses its core holds up
	// no other.
	top atomic.Pointer[link]

	mu          sync.Mutex
	spilled     []Extent
	spilledSize int64
}

// link is a chunk on a stack, with the count and size of it and those below.
type link struct {
	chunk []byte
	below *link
	count int
	size  int64
}

// chunks returns those of a stack, oldest first.
func (l *link) chunks() [][]byte {
	if l == nil {
		return nil
	}
	chunks := make([][]byte, l.count)
	for ; l != nil; l = l.below {
		chunks[l.count-1] = l.chunk
	}
	return chunks
}

// NewBins returns n empty bins.
func (s *Space) NewBins(n int) *Bins { return &Bins{space: s, bins: make([]bin, n)} }

// Size returns the bytes in bin i, once all writers have stopped.
func (b *Bins) Size(i int) int64 {
	if top := b.bins[i].top.Load(); top != nil {
		return b.bins[i].spilledSize + top.size
	}
	return b.bins[i].spilledSize
}

// Read passes each part of bin i to visit, once all writers have stopped. A part
// is one or more whole chunks, and buf is scratch space.
func (b *Bins) Read(i int, buf *[]byte, visit func([]byte)) (err error) {
	Visit(b.bins[i].top.Load().chunks(), visit)
	for _, e := range b.bins[i].spilled {
		*buf, err = e.Read(*buf)
		if err != nil {
			return err
		}
		visit(*buf)
	}
	return nil
}

// Visit passes each chunk to visit while the next is on its way to the cache.
func Visit(chunks [][]byte, visit func([]byte)) {
	for i, chunk := range chunks {
		prefetch.Bytes(chunks[min(i+1, len(chunks)-1)])
		visit(chunk)
	}
}

// Writer fills bins from one goroutine.
type Writer struct {
	*Bins
	free  [][]byte
	slab  []byte
	slabs int
	log   *Log
}

// Writer returns a new writer.
func (b *Bins) Writer() *Writer { return &Writer{Bins: b, log: b.space.NewFileLog()} }

// Chunk returns ChunkSize bytes to fill and Put. It spills a bin if it must.
func (w *Writer) Chunk() (chunk []byte, err error) {
	if len(w.free) == 0 && len(w.slab) == 0 {
		w.slab, err = w.space.slab(w.slabs == 0)
		if err != nil {
			return nil, err
		}
		w.slabs++
	}
	for tries := len(w.bins); len(w.free) == 0 && len(w.slab) == 0 && tries > 0; tries-- {
		if err := w.spill(int(w.victim.Add(1)) % len(w.bins)); err != nil {
			return nil, err
		}
	}
	switch {
	case len(w.free) > 0:
		chunk, w.free = w.free[len(w.free)-1], w.free[:len(w.free)-1]
	case len(w.slab) > 0:
		chunk, w.slab = w.slab[:ChunkSize:ChunkSize], w.slab[ChunkSize:]
	default: // every chunk is open in some writer
		chunk = make([]byte, ChunkSize)
	}
	return chunk, nil
}

// Put gives the filled part of a Chunk to bin i, and returns how many chunks the
// bin has in memory.
func (w *Writer) Put(i int, chunk []byte) int {
	for l, top := new(link), &w.bins[i].top; ; {
		*l = link{chunk, top.Load(), 1, int64(len(chunk))}
		if l.below != nil {
			l.count, l.size = l.below.count+1, l.below.size+l.size
		}
		if top.CompareAndSwap(l.below, l) {
			return l.count
		}
	}
}

// Take removes and returns the chunks that bin i has in memory.
func (w *Writer) Take(i int) [][]byte { return w.bins[i].top.Swap(nil).chunks() }

// Recycle takes back chunks that are in no bin.
func (w *Writer) Recycle(chunks [][]byte) {
	for _, c := range chunks {
		w.free = append(w.free, c[:ChunkSize])
	}
}

// PutLarge adds a copy of parts, which may be of any size, to bin i on disk.
func (w *Writer) PutLarge(i int, parts ...[]byte) error {
	e, err := w.log.Put(parts...)
	if err != nil {
		return err
	}
	b := &w.bins[i]
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spilled = append(b.spilled, e)
	b.spilledSize += e.Size
	return nil
}

func (w *Writer) spill(i int) error {
	chunks := w.Take(i)
	defer w.Recycle(chunks)
	for at := 0; at < len(chunks); at += extentChunks {
		if err := w.PutLarge(i, chunks[at:min(at+extentChunks, len(chunks))]...); err != nil {
			return err
		}
	}
	return nil
}
