package postgres

import (
	"io"

	"github.com/keydiff/keydiff/row"
)

// copyText reads rows in COPY's text format, encoding while the server loads.
type copyText struct {
	rows        []row.Row
	buffer, due []byte
}

func (c *copyText) Read(p []byte) (int, error) {
	if len(c.due) == 0 {
		if len(c.rows) == 0 {
			return 0, io.EOF
		}
		for c.buffer = c.buffer[:0]; len(c.rows) > 0 && len(c.buffer) < len(p)/2+1; c.rows = c.rows[1:] {
			c.buffer = appendCopyLine(c.buffer, c.rows[0])
		}
		c.due = c.buffer
	}
	n := copy(p, c.due)
	c.due = c.due[n:]
	return n, nil
}

func appendCopyLine(dst []byte, r row.Row) []byte {
	previous := byte(row.End)
	for _, b := range r {
		switch {
		case b > '\r' && b < row.Empty && b != '\\':
			dst = append(dst, b)
		case b == row.End && previous == row.End:
			dst = append(dst, '\\', 'N', '\t')
		case b == row.End:
			dst = append(dst, '\t')
		case b != row.Empty:
			dst = append(dst, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		}
		previous = b
	}
	dst[len(dst)-1] = '\n'
	return dst
}
