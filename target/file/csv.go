package file

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/row"
)

// delimited is RFC 4180 with LF line ends, quoted only where it must be. NULL
// is an empty cell and the empty string is "", as PostgreSQL has them.
func delimited(delimiter byte) format {
	return func(w io.Writer, layout engine.Layout) (rowWriter, error) {
		header := []byte(engine.OpColumn)
		for _, name := range names.Of(layout.Schema) {
			header = append(header, delimiter)
			// Readers find the delimiter from the header, so no other may be bare.
			if name == "" || strings.ContainsAny(name, ",;|\t\"\r\n") {
				header = appendQuoted(header, []byte(name))
			} else {
				header = append(header, name...)
			}
		}
		appendLine := func(dst []byte, op engine.Op, r engine.Row) []byte {
			dst = appendCells(append(append(dst, op.String()...), delimiter), r, delimiter)
			dst[len(dst)-1] = '\n'
			return dst
		}
		return &lineWriter{w: w, appendLine: appendLine, buf: append(header, '\n')}, nil
	}
}

// appendCells appends each cell of r and a delimiter after it.
func appendCells(dst []byte, r row.Row, delimiter byte) []byte {
	for len(r) > 0 {
		dst = slices.Grow(dst, len(r))
		plain := copyUnquoted(dst[len(dst):len(dst)+len(r)], r, delimiter)
		if plain == len(r) {
			return dst[:len(dst)+plain]
		}
		start := bytes.LastIndexByte(r[:plain], row.End) + 1
		var cell []byte
		cell, r = r[start:].Cut()
		dst = append(appendQuoted(dst[:len(dst)+start], cell), delimiter)
	}
	return dst
}

// copyUnquotedPortable is the portable twin of copyUnquoted. It copies src, with a delimiter for
// each End, up to the first byte that calls for quotes, and returns how far it came.
func copyUnquotedPortable(dst, src []byte, delimiter byte) int {
	const ones, low, high = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F, 0x8080808080808080
	delimiters, swap := ones*uint64(delimiter), uint64(delimiter^row.End)
	for i := 0; ; {
		for ; i+8 <= len(src); i += 8 {
			word := binary.LittleEndian.Uint64(src[i:])
			ascii := word & low
			reserved := word & (ascii + 2*ones) & high // End or Empty
			ends := reserved & (word << 7)
			// Each term has the top bit of an ASCII byte set unless that byte is a
			// quote, a delimiter, or a control character up to CR.
			plain := ((ascii ^ ones*'"') + low) & ((ascii ^ delimiters) + low) & (ascii + ones*(0x7F-'\r'))
			if ^(plain|word)&high|(reserved^ends) != 0 {
				break
			}
			binary.LittleEndian.PutUint64(dst[i:], word^ends>>7*swap)
		}
		for stop := min(i+8, len(src)); i < stop; i++ {
			dst[i] = src[i]
			switch src[i] {
			case row.End:
				dst[i] = delimiter
			case row.Empty, '"', '\n', '\r', delimiter:
				return i
			}
		}
		if i == len(src) {
			return i
		}
	}
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		i := bytes.IndexByte(text, '"')
		if i < 0 {
			return append(append(dst, text...), '"')
		}
		dst, text = append(append(dst, text[:i+1]...), '"'), text[i+1:]
	}
}
