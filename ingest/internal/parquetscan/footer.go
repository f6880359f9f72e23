package parquetscan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

func damaged(what string, args ...any) error {
	return fmt.Errorf("the file is damaged: "+what, args...)
}

var errEncrypted = errors.New("the file is encrypted, which is not supported")

func readFooter(r io.ReaderAt, size int64) (*fileMeta, error) {
	var tail [8]byte
	if size >= int64(len("PAR1")+len(tail)) {
		if _, err := r.ReadAt(tail[:], size-8); err != nil {
			return nil, err
		}
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(tail[4:]) == "PARE":
		return nil, errEncrypted
	case string(tail[4:]) != "PAR1":
		return nil, errors.New("it does not end as a Parquet file does; it may be cut off")
	case length > size-8:
		return nil, damaged("its footer is longer than itself")
	}
	footer := make([]byte, length)
	if _, err := r.ReadAt(footer, size-8-length); err != nil {
		return nil, err
	}
	var meta fileMeta
	if _, err := unmarshal(footer, &meta); err != nil {
		return nil, damaged("its footer cannot be read")
	}
	return &meta, nil
}

// chunkStart returns where a column chunk's first page lies.
func chunkStart(m *chunkMeta) int64 {
	if at := m.DictionaryPageOffset; at > 0 && (at < m.DataPageOffset || m.DataPageOffset == 0) {
		return at
	}
	return m.DataPageOffset
}

func checkGroup(g *rowGroup, leaves []*node, size int64) error {
	if len(g.Columns) != len(leaves) || g.NumRows < 0 || int64(int(g.NumRows)) != g.NumRows {
		return damaged("a row group does not match the schema")
	}
	for i, leaf := range leaves {
		c := &g.Columns[i]
		m := &c.MetaData
		switch {
		case len(c.EncryptedColumnMetadata) > 0:
			return errEncrypted
		case c.FilePath != "":
			return errors.New("it is a summary of other Parquet files; name those, or their folder")
		case g.NumRows == 0:
		case m.Type != leaf.physical, leaf.rep == 0 && m.NumValues != g.NumRows, m.NumValues < g.NumRows:
			return damaged("column %q does not match the schema", leaf.field.Name)
		case chunkStart(m) < 0, m.TotalCompressedSize < 0, m.TotalCompressedSize > size-chunkStart(m):
			return damaged("column %q lies outside it", leaf.field.Name)
		case !knownCodec(m.Codec):
			return fmt.Errorf("column %q is compressed with %s, which is not supported; write it with Snappy or Zstandard", leaf.field.Name, m.Codec)
		}
	}
	return nil
}

func checkTotal(meta *fileMeta, rows int64) error {
	// Some early writers left the total at 0.
	if meta.NumRows != rows && meta.NumRows != 0 {
		return damaged("its row groups have %d rows, but its footer says %d", rows, meta.NumRows)
	}
	return nil
}
