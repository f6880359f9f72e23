package engine

import (
	"encoding/binary"
	"encoding/json"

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
	if w.size += 1 + len(data) + len(report); w.size < 4*chunkSize {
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
