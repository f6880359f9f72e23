package parquetscan

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

func knownCodec(c format.CompressionCodec) bool {
	return c >= format.Uncompressed && c <= format.Lz4Raw && c != format.LZO
}

// codecs decompresses pages, and keeps its decoders.
type codecs struct {
	gzip gzip.Reader
	zstd *zstd.Decoder
}

// decompress reports whether src gives exactly dst. Both have slack.
func (c *codecs) decompress(codec format.CompressionCodec, dst, src []byte) bool {
	switch codec {
	case format.Snappy:
		return unsnap(dst, src)
	case format.Gzip:
		return c.gzip.Reset(bytes.NewReader(src)) == nil && readExactly(&c.gzip, dst)
	case format.Brotli:
		return readExactly(brotli.NewReader(bytes.NewReader(src)), dst)
	case format.Zstd:
		if c.zstd == nil {
			c.zstd, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)) // fails only for bad options
		}
		out, err := c.zstd.DecodeAll(src, dst[:0])
		return err == nil && len(out) == len(dst) && &out[0] == &dst[0]
	case format.Lz4:
		// Writers disagree on whether this codec has Hadoop's frames.
		return hadoopLZ4(dst, src) || rawLZ4(dst, src)
	}
	return rawLZ4(dst, src)
}

func unsnapPortable(dst, src []byte) bool {
	if n, err := snappy.DecodedLen(src); err != nil || n != len(dst) {
		return false
	}
	_, err := snappy.Decode(dst, src)
	return err == nil
}

func readExactly(r io.Reader, dst []byte) bool {
	if _, err := io.ReadFull(r, dst); err != nil {
		return false
	}
	_, err := io.ReadFull(r, make([]byte, 1))
	return err == io.EOF
}

func rawLZ4(dst, src []byte) bool {
	n, err := lz4.UncompressBlock(src, dst)
	return err == nil && n == len(dst)
}

func hadoopLZ4(dst, src []byte) bool {
	for len(src) >= 8 {
		plain, packed := uint64(binary.BigEndian.Uint32(src)), uint64(binary.BigEndian.Uint32(src[4:]))
		src = src[8:]
		if plain > uint64(len(dst)) || packed > uint64(len(src)) || !rawLZ4(dst[:plain], src[:packed]) {
			return false
		}
		dst, src = dst[plain:], src[packed:]
	}
	return len(dst) == 0 && len(src) == 0
}
