package file

import (
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// recordSize is how many bytes of rows make a record batch.
const recordSize = 1 << 20

// recordSink is a format that is written from record batches.
type recordSink interface {
	Write(arrow.RecordBatch) error
	Close() error
}

// recordWriter cuts changes into record batches at points of its own.
type recordWriter struct {
	schema *arrow.Schema
	sink   recordSink
	cells  *cellRules
	data   row.Row
	rows   []row.Row
}

// changesSchema returns the schema of a changes file, in which each of the
// source's columns, and each field inside one, is as store has it.
func changesSchema(layout engine.Layout, store func(arrow.Field) arrow.Field) *arrow.Schema {
	fields := []arrow.Field{{Name: engine.OpColumn, Type: arrow.BinaryTypes.String, Nullable: true}}
	for _, f := range layout.Schema.Fields() {
		f, _ = value.Stored(f)
		fields = append(fields, storedField(f, store))
	}
	return arrow.NewSchema(fields, nil)
}

// storedField makes a field nullable, for the rows of deleted keys, and gives
// it its values' type: one dictionary could not serve all of a file's batches.
func storedField(f arrow.Field, store func(arrow.Field) arrow.Field) arrow.Field {
	kind := value.KindOf(f)
	f = arrow.Field{Name: f.Name, Type: value.Plain(f.Type), Nullable: true}
	var inner []arrow.Field
	if t, ok := f.Type.(arrow.NestedType); ok && t.ID() != arrow.MAP {
		for _, child := range t.Fields() {
			inner = append(inner, storedField(child, store))
		}
	}
	switch t := f.Type.(type) {
	case *arrow.MapType:
		f.Type = arrow.MapOf(storedField(t.KeyField(), store).Type, storedField(t.ItemField(), store).Type)
	case *arrow.StructType:
		f.Type = arrow.StructOf(inner...)
	case arrow.UnionType:
		f.Type = arrow.UnionOf(t.Mode(), inner, t.TypeCodes())
	case *arrow.FixedSizeListType:
		f.Type = arrow.FixedSizeListOfField(t.Len(), inner[0])
	case *arrow.LargeListType, *arrow.LargeListViewType:
		f.Type = arrow.LargeListOfField(inner[0])
	case arrow.ListLikeType:
		f.Type = arrow.ListOfField(inner[0])
	case arrow.BinaryDataType:
		if t.IsUtf8() {
			f.Metadata = value.Field("", kind).Metadata
		}
	}
	return store(f)
}

func (w *recordWriter) write(batch *engine.Batch) (err error) {
	for op, r := range batch.Rows() {
		start := len(w.data)
		w.data, err = w.cells.appendRow(row.Append(w.data, op.String()), op, r)
		if err != nil {
			return err
		}
		w.rows = append(w.rows, w.data[start:])
		if len(w.data) >= recordSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *recordWriter) flush() error {
	if len(w.rows) == 0 {
		return nil
	}
	record, err := columnar.Decode(w.schema, slices.Values(w.rows))
	w.data, w.rows = w.data[:0], w.rows[:0]
	if err != nil {
		return err
	}
	return w.sink.Write(record)
}

func (w *recordWriter) finish() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.sink.Close()
}

func asItIs(f arrow.Field) arrow.Field { return f }

func newArrowFile(w io.Writer, layout engine.Layout) (rowWriter, error) {
	schema := changesSchema(layout, asItIs)
	sink, err := ipc.NewFileWriter(w, ipc.WithSchema(schema))
	return &recordWriter{schema: schema, cells: newCellRules(layout), sink: sink}, err
}

func newArrowStream(w io.Writer, layout engine.Layout) (rowWriter, error) {
	schema := changesSchema(layout, asItIs)
	return &recordWriter{schema: schema, cells: newCellRules(layout), sink: ipc.NewWriter(w, ipc.WithSchema(schema))}, nil
}
