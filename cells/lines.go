package cells

import (
	"context"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/row"
)

// lineWriter sends the workers' lines to Options.To. It does nothing if nil.
type lineWriter struct {
	to     engine.Target
	layout engine.Layout
}

func openLines(ctx context.Context, to engine.Target, layout engine.Layout, workers []*worker) (*lineWriter, error) {
	if to == nil {
		return nil, nil
	}
	var fields []arrow.Field
	var taken []string
	add := func(name string, dt arrow.DataType) {
		for slices.Contains(taken, names.Fold(name)) {
			name = "_" + name
		}
		taken = append(taken, names.Fold(name))
		fields = append(fields, arrow.Field{Name: name, Type: dt, Nullable: true})
	}
	for _, column := range layout.Key {
		add(layout.Schema.Field(column).Name, arrow.BinaryTypes.String)
	}
	add("_row", arrow.PrimitiveTypes.Int64)
	for _, name := range []string{"_column", "_old", "_new"} {
		add(name, arrow.BinaryTypes.String)
	}
	// A target keeps only the key of what is deleted, so the key is the whole line.
	out := &lineWriter{to: to, layout: engine.Layout{Schema: arrow.NewSchema(fields, nil)}}
	for i := range fields {
		out.layout.Key = append(out.layout.Key, i)
	}
	out.layout.Compared = out.layout.Key

	for _, w := range workers {
		w.lines = &lines{table: w.differ.table}
		for s, schema := range []*arrow.Schema{layout.OldSchema, layout.Schema} {
			if schema != nil {
				w.lines.encoders[s] = row.NewJSONEncoder(schema)
			}
		}
	}
	_, err := to.Open(ctx, out.layout)
	return out, err
}

func (w *lineWriter) write(ctx context.Context, workers []*worker) error {
	if w == nil {
		return nil
	}
	for _, from := range workers {
		l := from.lines
		rejected, err := w.to.Write(ctx, &engine.Batch{Layout: w.layout, Changes: l.changes})
		if err != nil {
			return err
		}
		if len(rejected) > 0 {
			return rejected[0].Cause
		}
		l.changes, l.rows, l.data = l.changes[:0], l.rows[:0], l.data[:0]
	}
	return nil
}

func (w *lineWriter) commit(ctx context.Context) error {
	if w == nil {
		return nil
	}
	return w.to.Commit(ctx)
}

// lines holds one worker's lines until they are written.
type lines struct {
	*table
	encoders [2]*row.JSONEncoder
	changes  []engine.Change
	rows     []row.Row
	data     row.Row
	object   []byte
}

// row adds a line for each edit of a whole pair, or one for a lone row.
func (l *lines) row(c *engine.Change, p pair, edits []edit) {
	for _, e := range edits {
		l.add(c, p.number(), []byte(l.columns[e.column].Name), e.cell[oldSide], e.cell[newSide])
	}
	if p.whole() {
		return
	}
	s := oldSide
	if p[s] == none {
		s = newSide
	}
	l.object = l.encoders[s].AppendObject(l.object[:0], rowsOf(c)[s][p[s]])
	var cells [2][]byte
	cells[s] = l.object
	l.add(c, p.number(), nil, cells[oldSide], cells[newSide])
}

// add appends a line. A number of 0 is NULL.
func (l *lines) add(c *engine.Change, number int, column, before, after []byte) {
	start := len(l.data)
	l.data = append(l.data, c.Key...)
	if number > 0 {
		l.data = strconv.AppendInt(l.data, int64(number), 10)
	}
	l.data = row.AppendCell(row.AppendCell(row.AppendCell(append(l.data, row.End), column), before), after)
	line := engine.Change{Op: c.Op, Key: l.data[start:]}
	if c.Op != engine.Deleted {
		l.rows = append(l.rows, line.Key)
		line.Rows = l.rows[len(l.rows)-1:]
	}
	l.changes = append(l.changes, line)
}
