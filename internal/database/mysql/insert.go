package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// statementSize is where a multi-row INSERT is cut, well below any server's
// packet limit. LOAD DATA is off by default in MySQL, and turns errors into
// warnings.
const statementSize = 512 << 10

// insert adds rows to a table, each followed by its position if numbered is set.
func (c *conn) insert(ctx context.Context, into string, columns []database.Column, rows []row.Row, numbered bool) error {
	kinds := make([]value.Kind, len(columns))
	for i, column := range columns {
		kinds[i] = column.Kind()
	}
	for n := 0; n < len(rows); {
		s := append(c.statement[:0], "INSERT INTO "+into+" VALUES "...)
		for first := n; n < len(rows) && (n == first || len(s)+2*len(rows[n]) < statementSize); n++ {
			s = append(s, '(')
			r := rows[n]
			for _, kind := range kinds {
				var cell []byte
				cell, r = r.Cut()
				s = append(appendValue(s, kind, cell), ',')
			}
			if s = s[:len(s)-1]; numbered {
				s = strconv.AppendInt(append(s, ','), int64(n), 10)
			}
			s = append(s, ')', ',')
		}
		c.statement = s
		if err := c.Exec(ctx, string(s[:len(s)-1])); err != nil {
			return err
		}
		if err := c.warning(ctx); err != nil {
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

// warning returns the last statement's note that it altered a value, if any:
// even strict mode only warns of some.
func (c *conn) warning(ctx context.Context) error {
	rows, err := c.Driver().(driver.QueryerContext).QueryContext(ctx, "SHOW WARNINGS", nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	for cells := make([]driver.Value, 3); ; {
		if err := rows.Next(cells); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if code, _ := cells[1].(int64); altered(uint16(code)) {
			return &mysql.MySQLError{Number: uint16(code), Message: fmt.Sprintf("%s", cells[2])}
		}
	}
}
