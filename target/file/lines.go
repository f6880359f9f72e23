package file

import (
	"io"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/row"
)

// lineWriter writes a format that has one line for each row.
type lineWriter struct {
	w          io.Writer
	appendLine func(dst []byte, op engine.Op, r engine.Row) []byte
	buf        []byte
}

func (l *lineWriter) write(batch *engine.Batch) error {
	const enough = 16 << 10 // fits the first-level cache
	for op, r := range batch.Rows() {
		l.buf = l.appendLine(l.buf, op, r)
		if len(l.buf) >= enough {
			if err := l.finish(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lineWriter) finish() error {
	_, err := l.w.Write(l.buf)
	l.buf = l.buf[:0]
	return err
}

// newJSONLines writes an object for each row, with every column in it.
func newJSONLines(w io.Writer, layout engine.Layout) (rowWriter, error) {
	encoder := row.NewJSONEncoder(layout.Schema)
	return &lineWriter{w: w, appendLine: func(dst []byte, op engine.Op, r engine.Row) []byte {
		dst = append(append(append(dst, `{"`+engine.OpColumn+`":"`...), op.String()...), '"')
		return append(encoder.AppendMembers(dst, r), '}', '\n')
	}}, nil
}
