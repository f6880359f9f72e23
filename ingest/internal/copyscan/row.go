package copyscan

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/row"
)

var (
	errBackslash = errors.New("a backslash ends the text; the file may be cut off")
	errQuote     = errors.New("a quote opens a cell here, and does not close it just before a delimiter or the line's end")
)

// RowParser returns a function that parses one row of any width.
func RowParser(c Config) func(row.Row, []byte, byte, bool) (row.Row, int, error) {
	return func(dst row.Row, src []byte, delimiter byte, last bool) (row.Row, int, error) {
		p := parser{c}
		p.Delimiter = delimiter
		return p.parseRow(dst, src, last)
	}
}

// parseRow appends the first row of src to dst and returns the bytes used, which
// is 0 if the row may go on.
func (p *parser) parseRow(dst row.Row, src []byte, last bool) (row.Row, int, error) {
	r, quotes := dst, p.MySQL && p.Delimiter != '\t'
	if !quotes && !p.CRLF {
		if r, n := p.simpleRow(dst, src); n > 0 {
			return r, n, nil
		}
	}
	for i := 0; len(src) > 0; i++ {
		start, before := i, len(r)
		stop, quoted := p.Delimiter, quotes && i < len(src) && src[i] == '"'
		if quoted {
			stop, i = '"', i+1
		}
		var bytewise bool // an escape gave a byte that is not ASCII
		for {
			r, i = copyPlain(r, src, i, stop)
			if p.CRLF && i < len(src) && src[i] == '\n' && !afterCR(src, i) {
				r, i = append(r, '\n'), i+1
				continue
			}
			if i == len(src) || src[i] != '\\' {
				break
			}
			if i+1 == len(src) {
				return unfinished(dst, last, i, errBackslash)
			}
			c, n := p.unescape(src[i+1:])
			r, i, bytewise = append(r, c), i+1+n, bytewise || c >= 0x80
		}
		end := i
		switch {
		case quoted && (i == len(src) || src[i] != '"'):
			return unfinished(dst, last || i < len(src), start, errQuote)
		case quoted:
			i++
			if i < len(src) && src[i] == '\r' {
				i++
			}
			if i < len(src) && src[i] != p.Delimiter && (src[i] != '\n' || !p.endsRow(src, i)) {
				return unfinished(dst, true, start, errQuote)
			}
		case i < len(src) && src[i] == '\n' && i > start && (p.CRLF || !p.MySQL) && afterCR(src, i):
			r, end = r[:len(r)-1], i-1
		}
		if i == len(src) && !last {
			break
		}
		switch {
		case end-start == 2 && string(src[start:end]) == `\N`:
			r = r[:before]
		case len(r) == before:
			r = append(r, row.Empty)
		case bytewise && !row.Valid(r[before:]):
			return unfinished(dst, true, start, text.ErrEncoding)
		}
		r = append(r, row.End)
		if i == len(src) || src[i] == '\n' {
			return r, min(i+1, len(src)), nil
		}
	}
	return dst, 0, nil
}

// unfinished is no row, and a fault if certain.
func unfinished(dst row.Row, certain bool, at int, cause error) (row.Row, int, error) {
	if !certain {
		return dst, 0, nil
	}
	return dst, 0, &text.SyntaxError{Offset: at, Err: cause}
}

// copyPlain appends src from i up to the next backslash, LF or stop byte.
func copyPlain(r row.Row, src []byte, i int, stop byte) (row.Row, int) {
	for ; i+8 <= len(src); i += 8 {
		word := binary.LittleEndian.Uint64(src[i:])
		r = binary.LittleEndian.AppendUint64(r, word)
		if stops := simd.Matches(word, stop) | simd.Matches(word, '\\') | simd.Matches(word, '\n'); stops != 0 {
			taken := bits.TrailingZeros64(stops) / 8
			return r[:len(r)-8+taken], i + taken
		}
	}
	for ; i < len(src) && src[i] != stop && src[i] != '\\' && src[i] != '\n'; i++ {
		r = append(r, src[i])
	}
	return r, i
}

// unescape reads what follows a backslash, and returns the bytes used.
func (p *parser) unescape(src []byte) (byte, int) {
	switch c := src[0]; {
	case c == 'n':
		return '\n', 1
	case c == 't':
		return '\t', 1
	case c == 'r':
		return '\r', 1
	case c == 'b':
		return '\b', 1
	case p.MySQL && c == '0':
		return 0, 1
	case p.MySQL && c == 'Z':
		return 0x1A, 1
	case p.MySQL:
	case c == 'f':
		return '\f', 1
	case c == 'v':
		return '\v', 1
	case c == 'x':
		if value, n := digits(src[1:], 16, 2); n > 0 {
			return value, 1 + n
		}
	case '0' <= c && c <= '7':
		return digits(src, 8, 3)
	}
	return src[0], 1
}

// digits reads a number of at most so many digits.
func digits(src []byte, base byte, most int) (value byte, n int) {
	for ; n < min(most, len(src)); n++ {
		digit := src[n] - '0'
		if letter := src[n] | 0x20; letter >= 'a' {
			digit = letter - 'a' + 10
		} else if digit > 9 {
			break
		}
		if digit >= base {
			break
		}
		value = value*base + digit
	}
	return value, n
}
