package sqldriver

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
)

var errSecondResult = errors.New("the query gave a second result, which may report that the first failed; make it one SELECT")

type rows struct {
	statement driver.Stmt
	result    driver.Rows
	cancel    context.CancelFunc
	ended     bool
	columns   []Reading
	kinds     []value.Kind
	values    []driver.Value
	cells     [][]byte
	text      []byte
}

func (r *rows) Next() ([][]byte, error) {
	if err := r.result.Next(r.values); err != nil {
		// The driver stops at another result, before any error that comes after it.
		if sets, ok := r.result.(driver.RowsNextResultSet); ok && errors.Is(err, io.EOF) && sets.HasNextResultSet() {
			return nil, errSecondResult
		}
		r.ended = true
		return nil, err
	}
	r.text = r.text[:0]
	for i, v := range r.values {
		start := len(r.text)
		switch v := v.(type) {
		case nil:
			r.cells[i] = nil
			continue
		case []byte:
			if spell := r.columns[i].Bytes; spell != nil {
				r.text = spell(r.text, v)
			} else {
				r.text = append(r.text, v...)
			}
		case string:
			r.text = append(r.text, v...)
		case int64:
			r.text = strconv.AppendInt(r.text, v, 10)
		case uint64:
			r.text = strconv.AppendUint(r.text, v, 10)
		case bool:
			r.text = strconv.AppendBool(r.text, v)
		case float32:
			r.text = value.AppendFloat(r.text, float64(v), 32)
		case float64:
			bits := 64
			if database.Is(r.columns[i].Field, arrow.FLOAT32) {
				bits = 32
			}
			r.text = value.AppendFloat(r.text, v, bits)
		case time.Time:
			r.text = value.AppendTime(r.text, v, r.kinds[i])
		default:
			return nil, fmt.Errorf("column %q has a type that has no text form (%T); cast it in a --query", r.columns[i].Name, v)
		}
		r.cells[i] = r.text[start:]
		if c := &r.columns[i]; c.Check != nil {
			if err := c.Check(r.cells[i]); err != nil {
				return nil, fmt.Errorf("column %q %w", c.Name, err)
			}
		}
	}
	return r.cells, nil
}

func (r *rows) Close() error {
	defer r.cancel()
	if !r.ended {
		r.cancel() // or closing would read all the rest
	}
	return errors.Join(r.result.Close(), r.statement.Close())
}
