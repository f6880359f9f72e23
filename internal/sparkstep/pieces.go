package sparkstep

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/zeebo/xxh3"
)

// A piece is the bytes that one origin, a task or a layer, has for one shard.
// It travels as rows of shard, origin and data. Each data is a chunk: the piece's
// checksum and the chunk's offset, little-endian in 8 bytes each, then its bytes.
const (
	chunkHeader = 16
	// chunkSize keeps rows small enough for a JVM's buffers.
	chunkSize = 256 << 10
)

// pieceSum also covers where a piece belongs.
func pieceSum(shard int, origin string, piece []byte) uint64 {
	return xxh3.HashSeed(piece, xxh3.HashStringSeed(origin, uint64(shard)))
}

// pieceWriter emits pieces, and reports in a fourth column.
type pieceWriter struct {
	emit    func(arrow.RecordBatch) error
	builder *array.RecordBuilder
	size    int
}

func (w *pieceWriter) add(shard int, origin string, data, report []byte) error {
	if w.builder == nil {
		w.builder = array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
			{Name: "shard", Type: arrow.PrimitiveTypes.Int32}, {Name: "origin", Type: arrow.BinaryTypes.String},
			{Name: "data", Type: arrow.BinaryTypes.Binary}, {Name: "report", Type: arrow.BinaryTypes.String},
		}, nil))
	}
	w.builder.Field(0).(*array.Int32Builder).Append(int32(shard))
	w.builder.Field(1).(*array.StringBuilder).Append(origin)
	w.builder.Field(2).(*array.BinaryBuilder).Append(data)
	w.builder.Field(3).(*array.StringBuilder).Append(string(report))
	w.size += 1 + len(data) + len(report)
	if w.size < 4*chunkSize {
		return nil
	}
	return w.flush()
}

func (w *pieceWriter) flush() error {
	if w.size == 0 {
		return nil
	}
	w.size = 0
	return w.emit(w.builder.NewRecordBatch())
}

func (w *pieceWriter) piece(shard int, origin string, piece []byte) error {
	chunk := binary.LittleEndian.AppendUint64(nil, pieceSum(shard, origin, piece))
	for at := 0; at == 0 || at < len(piece); at += chunkSize {
		chunk = append(binary.LittleEndian.AppendUint64(chunk[:8], uint64(at)), piece[at:min(at+chunkSize, len(piece))]...)
		if err := w.add(shard, origin, chunk, nil); err != nil {
			return err
		}
	}
	return nil
}

func (w *pieceWriter) report(shard int, v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return w.add(shard, "", nil, text)
}

// shardPieces are the pieces of one shard that arrived whole.
type shardPieces struct {
	shard    int
	byOrigin map[string][]byte
}

// from returns the pieces whose origins have a prefix, in their order.
func (p shardPieces) from(prefix string) (pieces [][]byte) {
	for _, origin := range slices.Sorted(maps.Keys(p.byOrigin)) {
		if strings.HasPrefix(origin, prefix) {
			pieces = append(pieces, p.byOrigin[origin])
		}
	}
	return pieces
}

// pieceCopy tells apart what the attempts of a task wrote.
type pieceCopy struct {
	origin string
	sum    uint64
}

// assemble keeps one whole copy from each origin, so that a task which ran twice
// counts once.
func assemble(shard int, chunks map[pieceCopy]map[uint64][]byte) shardPieces {
	pieces, sums := shardPieces{shard, map[string][]byte{}}, map[string]uint64{}
	for c, byOffset := range chunks {
		var parts [][]byte
		for _, offset := range slices.Sorted(maps.Keys(byOffset)) {
			parts = append(parts, byOffset[offset])
		}
		piece := parts[0]
		if len(parts) > 1 {
			piece = slices.Concat(parts...)
		}
		if kept, ok := sums[c.origin]; pieceSum(shard, c.origin, piece) == c.sum && (!ok || c.sum < kept) {
			pieces.byOrigin[c.origin], sums[c.origin] = piece, c.sum
		}
	}
	return pieces
}

// eachPieces reads the next input, whose rows ascend by shard. A row without
// data makes sure that its shard is visited.
func (s *step) eachPieces(ctx context.Context, visit func(shardPieces) error) error {
	in, err := s.next()
	if err != nil {
		return err
	}
	current, chunks := -1, map[pieceCopy]map[uint64][]byte{}
	finish := func() error {
		if current < 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		pieces := assemble(current, chunks)
		clear(chunks)
		return visit(pieces)
	}
	for in.Next() {
		shards, origins, data, err := pieceColumns(in.RecordBatch())
		if err != nil {
			return err
		}
		for i, n := range shards {
			if int(n) < max(current, 0) || int(n) >= s.run.Bits.Shards() {
				return fmt.Errorf("a piece of shard %d is out of order, or not among the list's %d", n, s.run.Bits.Shards())
			}
			if int(n) != current {
				if err := finish(); err != nil {
					return err
				}
				current = int(n)
			}
			if chunk := data.Value(i); len(chunk) >= chunkHeader {
				c := pieceCopy{strings.Clone(origins.Value(i)), binary.LittleEndian.Uint64(chunk)}
				if chunks[c] == nil {
					chunks[c] = map[uint64][]byte{}
				}
				chunks[c][binary.LittleEndian.Uint64(chunk[8:])] = bytes.Clone(chunk[chunkHeader:])
			}
		}
	}
	if err := in.Err(); err != nil {
		return err
	}
	return finish()
}

// values is a column of either width of offsets.
type values[T string | []byte] interface{ Value(int) T }

func pieceColumns(batch arrow.RecordBatch) ([]int32, values[string], values[[]byte], error) {
	if batch.NumCols() >= 3 {
		shards, ok0 := batch.Column(0).(*array.Int32)
		origins, ok1 := batch.Column(1).(values[string])
		data, ok2 := batch.Column(2).(values[[]byte])
		if ok0 && ok1 && ok2 {
			return shards.Int32Values(), origins, data, nil
		}
	}
	return nil, nil, nil, errors.New("pieces must be rows of shard, origin and data")
}
