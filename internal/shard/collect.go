package shard

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/keydiff/keydiff/internal/prefetch"
	"github.com/keydiff/keydiff/internal/spill"
)

const (
	chunkEntries = spill.ChunkSize / EntrySize
	// minFold chunks are gathered before a shard is folded, to spread the cost of
	// indexing its keys again.
	minFold = 16
)

// Collection gathers the entries of a source's rows by shard.
//
// Folding each row into a table at once would miss the cache on every row. So
// entries are appended, and a shard is folded only when that should shrink it.
// Hashes being uniform, shard 0 scouts for all: it is folded often, and the
// others only when they have outgrown it by half.
type Collection struct {
	bits    Bits
	entries *spill.Bins
	// keys holds the spellings: a key's hash in 12 bytes, then the sized text.
	keys  *spill.Bins
	width int
	// folded is the chunks that each shard had after its last fold, and scouted
	// the most that shard 0 ever had.
	folded  []atomic.Int32
	scouted atomic.Int32
}

// NewCollection keeps entries in one space and the spellings of keys, which have
// width cells, in another.
func NewCollection(b Bits, entries, keys *spill.Space, width int) *Collection {
	n := b.Shards()
	return &Collection{bits: b, entries: entries.NewBins(n), keys: keys.NewBins(n), width: width, folded: make([]atomic.Int32, n)}
}

// Collector adds to a Collection from one goroutine.
type Collector struct {
	*Collection
	entryWriter, keyWriter *spill.Writer
	open                   [][]Entry
	openKeys               [][]byte
	table                  Table
}

// Collector returns a collector, which must be flushed.
func (c *Collection) Collector() *Collector {
	return &Collector{Collection: c, entryWriter: c.entries.Writer(), keyWriter: c.keys.Writer(), open: make([][]Entry, c.bits.Shards())}
}

// Add collects entries. Those without rows are kept only if absent is set.
func (c *Collector) Add(entries []Entry, absent bool) error {
	open, bits := c.open, c.bits
	for i := range entries {
		e := &entries[i]
		if e.Count == 0 && !absent {
			continue
		}
		shard := bits.Of(e.Hi)
		chunk := &open[shard]
		n := len(*chunk)
		// This absorbs sorted input, and a key with a large share of the rows.
		if n > 0 && (*chunk)[n-1].SameKey(e) {
			(*chunk)[n-1].Add(e)
			continue
		}
		if n == cap(*chunk) {
			if err := c.replace(shard); err != nil {
				return err
			}
			n = 0
		}
		*chunk = (*chunk)[:n+1]
		(*chunk)[n] = *e
		prefetch.Bytes(spill.Bytes((*chunk)[:chunkEntries][min(n+3, chunkEntries-1):][:1]))
	}
	return nil
}

// replace hands over a shard's open chunk, if any, and opens another.
func (c *Collector) replace(shard int) error {
	if full := c.open[shard]; full != nil {
		c.open[shard] = nil
		held, folded := int32(c.entryWriter.Put(shard, spill.Bytes(full))), c.folded[shard].Load()
		limit := max(folded, c.scouted.Load())*3/2 + minFold
		if shard == 0 {
			limit = folded*5/4 + minFold/4
		}
		if held > limit {
			if err := c.fold(shard); err != nil {
				return err
			}
		}
	}
	chunk, err := c.entryWriter.Chunk()
	c.open[shard] = spill.Values[Entry](chunk)[:0]
	return err
}

func (c *Collector) fold(shard int) error {
	chunks := c.entryWriter.Take(shard)
	c.table.Reset(c.bits, len(chunks)*chunkEntries)
	spill.Visit(chunks, func(chunk []byte) { c.table.Fold(spill.Values[Entry](chunk)) })
	c.entryWriter.Recycle(chunks)
	n := int32(0)
	for rest := spill.Bytes(c.table.Entries); len(rest) > 0; n++ {
		chunk, err := c.entryWriter.Chunk()
		if err != nil {
			return err
		}
		size := copy(chunk, rest)
		c.entryWriter.Put(shard, chunk[:size])
		rest = rest[size:]
	}
	c.folded[shard].Store(n)
	if shard == 0 && n > c.scouted.Load() {
		c.scouted.Store(n)
	}
	return nil
}

const keyHashSize = 12

// AddSpellings records how the key of e, which is collected too, is spelt.
func (c *Collector) AddSpellings(e *Entry, s Spellings) (err error) {
	if c.openKeys == nil {
		c.openKeys = make([][]byte, len(c.open))
	}
	record := func(dst []byte) []byte {
		return AppendSized(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, e.Hi), e.Lo), s)
	}
	shard, size := c.bits.Of(e.Hi), keyHashSize+binary.MaxVarintLen32+len(s)
	if size > spill.ChunkSize {
		return c.keyWriter.PutLarge(shard, record(nil))
	}
	chunk := c.openKeys[shard]
	if len(chunk)+size > cap(chunk) {
		if chunk != nil {
			c.keyWriter.Put(shard, chunk)
		}
		chunk, err = c.keyWriter.Chunk()
		if err != nil {
			return err
		}
		chunk = chunk[:0]
	}
	c.openKeys[shard] = record(chunk)
	return nil
}

// Flush ends the collector's work.
func (c *Collector) Flush() {
	for shard, chunk := range c.open {
		if chunk != nil {
			c.entryWriter.Put(shard, spill.Bytes(chunk))
		}
	}
	for shard, chunk := range c.openKeys {
		if chunk != nil {
			c.keyWriter.Put(shard, chunk)
		}
	}
	c.open, c.openKeys = nil, nil
}

// Size returns at least the bytes of a shard's partition. Like Entries and Load,
// it may be called once every collector has been flushed.
func (c *Collection) Size(shard int) int64 { return c.entries.Size(shard) + c.keys.Size(shard) }

// Entries passes all of a shard's entries to visit, several for some keys. buf
// is scratch space.
func (c *Collection) Entries(shard int, buf *[]byte, visit func([]Entry)) error {
	return c.entries.Read(shard, buf, func(part []byte) { visit(spill.Values[Entry](part)) })
}

// Load makes p one shard of the collection.
func (c *Collection) Load(shard int, p *Partition, buf *[]byte) error {
	held := int(c.entries.Size(shard) / EntrySize)
	p.Reset(c.bits, min(held, 2*(int(c.scouted.Load())+minFold)*chunkEntries))
	if err := c.Entries(shard, buf, p.Fold); err != nil {
		return err
	}
	return c.keys.Read(shard, buf, func(part []byte) {
		for len(part) > 0 {
			e := Entry{Hi: binary.LittleEndian.Uint64(part), Lo: binary.LittleEndian.Uint32(part[8:])}
			var s []byte
			s, part, _ = CutSized(part[keyHashSize:])
			p.AddSpellings(p.Find(&e), s, c.width)
		}
	})
}
