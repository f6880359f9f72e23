package parquetscan

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/keydiff/keydiff/fault"
)

const (
	maxPageSize   = 1 << 30
	maxHeaderSize = 16 << 20
	// slack is the capacity that a page has beyond its end, so that words and
	// vectors can be moved whole.
	slack = 128
)

// loader reads pages. The columns of a cursor share it.
type loader struct {
	file io.ReaderAt
	codecs
	packed []byte
}

func (l *loader) readAt(buf []byte, size int, at int64) ([]byte, error) {
	buf = sized(buf, size)
	if n, err := l.file.ReadAt(buf, at); n < size {
		if errors.Is(err, io.EOF) {
			err = fault.ErrSourceChanged
		}
		return nil, err
	}
	return buf, nil
}

// sized returns size bytes with slack, leaving room for the next page to be a
// little larger.
func sized(buf []byte, size int) []byte {
	if cap(buf) < size+slack {
		return make([]byte, size, size+size/8+slack)
	}
	return buf[:size]
}

// pages steps through the pages of a column chunk.
type pages struct {
	*loader
	codec        format.CompressionCodec
	body, at, to int64 // the offsets of this page's body, the next page and the end
	header       format.PageHeader
	buf          []byte
}

// next reads the next page's header.
func (p *pages) next() (err error) {
	if p.at >= p.to {
		return damaged("a column has fewer values than its row group")
	}
	for size := int64(256); ; size *= 16 {
		p.packed, err = p.readAt(p.packed, int(min(size, p.to-p.at)), p.at)
		if err != nil {
			return err
		}
		p.header = format.PageHeader{}
		n, err := unmarshal(p.packed, &p.header)
		if h := &p.header; err == nil && h.CompressedPageSize >= 0 && h.UncompressedPageSize >= 0 {
			p.body = p.at + int64(n)
			p.at = p.body + int64(h.CompressedPageSize)
			if p.at <= p.to {
				return nil
			}
			break
		}
		if size >= min(p.to-p.at, maxHeaderSize) {
			break
		}
	}
	return damaged("a page's header cannot be read")
}

// count returns the number of values in a data page, NULLs included.
func (p *pages) count() int {
	if p.header.Type == format.DataPageV2 {
		return int(p.header.DataPageHeaderV2.V.NumValues)
	}
	return int(p.header.DataPageHeader.V.NumValues)
}

// load returns the page's contents, which are valid until the next call.
func (p *pages) load() (page []byte, err error) {
	h := &p.header
	if h.UncompressedPageSize > maxPageSize {
		return nil, fmt.Errorf("a page is larger than %d GiB", maxPageSize>>30)
	}
	v2 := &h.DataPageHeaderV2.V
	compressed := p.codec != format.Uncompressed && (v2.IsCompressed.V || !v2.IsCompressed.Valid)
	into := &p.buf
	if compressed {
		into = &p.packed
	}
	*into, err = p.readAt(*into, int(h.CompressedPageSize), p.body)
	if err != nil {
		return nil, err
	}
	if h.CRC != 0 && crc32.ChecksumIEEE(*into) != uint32(h.CRC) {
		return nil, damaged("a page does not match its checksum")
	}
	if !compressed {
		return p.buf, nil
	}
	// The levels of a second-version page are not compressed.
	p.buf = sized(p.buf, int(h.UncompressedPageSize))
	n := copy(p.buf, p.packed[:v2.RepetitionLevelsByteLength+v2.DefinitionLevelsByteLength])
	if n < len(p.buf) && !p.decompress(p.codec, p.buf[n:], p.packed[n:]) {
		return nil, damaged("a page cannot be decompressed as %s", p.codec)
	}
	return p.buf, nil
}
