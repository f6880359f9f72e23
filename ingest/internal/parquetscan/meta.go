package parquetscan

import (
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// These are the parts of a footer that reading needs. The library's own types
// also hold every statistic, and refuse a key that has no value.

type fileMeta struct {
	Schema    thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	NumRows   int64                              `thrift:"3,required"`
	RowGroups thrift.Slice[rowGroup]             `thrift:"4,required"`
	Pairs     thrift.Slice[pair]                 `thrift:"5,optional"`
}

type pair struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Columns thrift.Slice[chunk] `thrift:"1,required"`
	NumRows int64               `thrift:"3,required"`
}

type chunk struct {
	FilePath                string    `thrift:"1,optional"`
	MetaData                chunkMeta `thrift:"3,optional"`
	EncryptedColumnMetadata []byte    `thrift:"9,optional"`
}

type chunkMeta struct {
	Type                 format.Type             `thrift:"1,required"`
	Codec                format.CompressionCodec `thrift:"4,required"`
	NumValues            int64                   `thrift:"5,required"`
	TotalCompressedSize  int64                   `thrift:"7,required"`
	DataPageOffset       int64                   `thrift:"9,required"`
	DictionaryPageOffset int64                   `thrift:"11,optional"`
}

// unmarshal decodes a structure from the start of raw, and returns its size.
// The structure's text shares raw.
func unmarshal(raw []byte, v any) (int, error) {
	r := bounded{new(thrift.CompactProtocol).NewReaderFromBytes(raw), len(raw)}
	err := thrift.NewDecoder(r).Decode(v)
	return r.BytesRead(), err
}

// bounded keeps a damaged count from being allocated.
type bounded struct {
	protocolReader
	size int
}

type protocolReader = thrift.Reader

func (b bounded) ReadList() (thrift.List, error) {
	list, err := b.protocolReader.ReadList()
	if int(list.Size) > b.size-b.BytesRead() {
		return thrift.List{}, io.ErrUnexpectedEOF
	}
	return list, err
}

// Discard is how the decoder skips a field. It must reach the wrapped reader.
func (b bounded) Discard(n int) (int, error) {
	return b.protocolReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
