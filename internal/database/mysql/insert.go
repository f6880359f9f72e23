package mysql

import (
	"context"
	"strconv"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
)

// statementSize is where a multi-row INSERT is cut, well below any server's
// packet limit. LOAD DATA is off by default in MySQL, and turns errors into
// warnings.
const statementSize = 512 << 10

// insert adds a statement's rows with SQL that starts with into. Each is followed
// by more, and unless first is negative by a number, counted from that.
func (c *conn) insert(ctx context.Context, into string, given database.Statement, more string, first int) error {
	rows, kinds := given.Rows, make([]value.Kind, len(given.Columns))
	for i, at := range given.Columns {
		kinds[i] = c.plan.Columns[at].Kind()
	}
	for n := 0; n < len(rows); {
		s := append(c.statement[:0], into+" VALUES "...)
		for start := n; n < len(rows) && (n == start || len(s)+2*len(rows[n]) < statementSize); n++ {
			s = append(s, '(')
			r := rows[n]
			for _, kind := range kinds {
				var cell []byte
				cell, r = r.Cut()
				s = append(appendValue(s, kind, cell), ',')
			}
			s = append(s[:len(s)-1], more...)
			if first >= 0 {
				s = strconv.AppendInt(append(s, ','), int64(first+n), 10)
			}
			s = append(s, ')', ',')
		}
		c.statement = s
		if err := c.Exec(ctx, string(s[:len(s)-1])); err != nil {
			return err
		}
	}
	return nil
}

// appendValue leaves only exact numbers unquoted, which the converter has
// checked. Quoted, they would be compared as floats.
func appendValue(dst []byte, kind value.Kind, cell []byte) []byte {
	switch {
	case cell == nil:
		return append(dst, "NULL"...)
	case kind == value.Int, kind == value.Bool, kind == value.Decimal:
		return append(dst, cell...)
	case kind == value.Binary:
		return append(append(append(dst, "x'"...), cell[len(`\x`):]...), '\'')
	}
	return appendLiteral(dst, cell)
}
