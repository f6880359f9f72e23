package parquetscan

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/keydiff/keydiff/internal/columnar"
)

// leaf reads the entries of one leaf column in one row group, forwards. An
// entry has levels, and a value if its definition level is the node's.
type leaf struct {
	*node
	pages
	entries    int64
	dictionary columnar.Cells

	// The current page has the entries from from to upto.
	from, upto int
	defs, reps []byte // defs is empty if every entry has a value
	values     columnar.Filler
	decoded

	// Entry number entry of the page is preceded by taken values.
	entry, taken int
	wanted       []int
	cells        columnar.Cells
	cellsFrom    int
}

func (l *leaf) open(m *chunkMeta) {
	l.codec, l.at, l.entries = m.Codec, chunkStart(m), m.NumValues
	l.to = l.at + m.TotalCompressedSize
	l.dictionary.Spans, l.from, l.upto, l.entry = l.dictionary.Spans[:0], 0, 0, 0
}

// seek loads the page that has an entry, without reading those before it.
func (l *leaf) seek(entry int) error {
	for l.upto <= entry {
		if err := l.next(); err != nil {
			return err
		}
		switch l.header.Type {
		case format.DictionaryPage:
			if err := l.readDictionary(); err != nil {
				return err
			}
		case format.DataPage, format.DataPageV2:
			l.from, l.upto = l.upto, l.upto+l.count()
			if l.upto < l.from || int64(l.upto) > l.entries {
				return damaged("a column has more values than its row group")
			}
		}
	}
	return l.readPage()
}

func (l *leaf) readDictionary() error {
	page, err := l.load()
	if err == nil {
		err = l.dictionary.All(l.plain(page), int(l.header.DictionaryPageHeader.V.NumValues))
	}
	return err
}

func (l *leaf) readPage() error {
	page, err := l.load()
	if err != nil {
		return err
	}
	v1, v2 := &l.header.DataPageHeader.V, &l.header.DataPageHeaderV2.V
	encoding := v2.Encoding
	var reps, defs []byte
	if l.header.Type == format.DataPageV2 {
		reps, page = cut(page, int(v2.RepetitionLevelsByteLength))
		defs, page = cut(page, int(v2.DefinitionLevelsByteLength))
	} else {
		encoding = v1.Encoding
		if l.rep > 0 && v1.RepetitionLevelEncoding != format.RLE || l.def > 0 && v1.DefinitionLevelEncoding != format.RLE {
			return fmt.Errorf("its levels have the obsolete encoding %s, which is not supported", format.BitPacked)
		}
		if l.rep > 0 {
			reps, page = cutPrefixed(page)
		}
		if l.def > 0 {
			defs, page = cutPrefixed(page)
		}
	}
	n := l.upto - l.from
	l.entry, l.taken, l.defs, l.cells.Spans = 0, 0, l.defs[:0], l.cells.Spans[:0]
	if l.rep > 0 {
		l.reps = levelsOf(l.reps, reps, n, l.rep)
	}
	if l.def > 0 && !allAt(defs, n, l.def) {
		l.defs = levelsOf(l.defs, defs, n, l.def)
	}
	l.values, err = l.decode(encoding, page, n)
	return err
}

func cut(page []byte, n int) (head, rest []byte) { return page[:n], page[n:] }

func cutPrefixed(page []byte) (head, rest []byte) {
	return cut(page[4:], int(binary.LittleEndian.Uint32(page)))
}

func runsOf(data []byte, most uint8) *hybrid {
	return &hybrid{data: data, width: uint(bits.Len8(most))}
}

func levelsOf(dst, data []byte, n int, most uint8) []byte {
	dst = sized(dst, n)
	runsOf(data, most).expand(dst)
	return dst
}

// allAt reports whether n levels are one run of the highest.
func allAt(data []byte, n int, most uint8) bool {
	h := runsOf(data, most)
	h.next()
	return h.packed == nil && h.end >= n && h.repeated == uint64(most)
}
