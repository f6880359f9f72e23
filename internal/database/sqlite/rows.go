package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strconv"

	"github.com/ncruces/go-sqlite3"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func (c *conn) Query(ctx context.Context, query string) (database.Rows, error) {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	kinds := make([]value.Kind, statement.ColumnCount())
	for i := range kinds {
		kinds[i] = columnOf("", statement.ColumnDeclType(i)).Kind()
	}
	return newRows(statement, kinds, false), nil
}

type rows struct {
	*sqlite3.Stmt
	kinds []value.Kind
	// marked cells name any class that is not their kind's. Otherwise a binary
	// column's cells are all spelt as bytes.
	marked  bool
	cells   [][]byte
	text    []byte
	classes []byte
	unusual bool
}

func newRows(statement *sqlite3.Stmt, kinds []value.Kind, marked bool) *rows {
	return &rows{Stmt: statement, kinds: kinds, marked: marked, cells: make([][]byte, len(kinds)), classes: make([]byte, len(kinds)), text: []byte{}}
}

func (r *rows) Next() ([][]byte, error) {
	if !r.Step() {
		return nil, cmp.Or(r.Err(), io.EOF)
	}
	r.text, r.unusual = r.text[:0], false
	for i, kind := range r.kinds {
		stored := r.ColumnType(i)
		class := classOf(stored, kind)
		r.classes[i], r.unusual = byte(class), r.unusual || class != database.Usual
		if stored == sqlite3.NULL {
			r.cells[i] = nil
			continue
		}
		start := len(r.text)
		if r.marked && class != database.Usual {
			r.text = database.AppendClassed(r.text, class, nil)
		}
		switch {
		case stored == sqlite3.BLOB || kind == value.Binary && !r.marked:
			r.text = value.AppendBinary(r.text, r.ColumnRawBlob(i))
		case stored == sqlite3.INTEGER:
			r.text = strconv.AppendInt(r.text, r.ColumnInt64(i), 10)
		case stored == sqlite3.FLOAT:
			r.text = value.AppendFloat(r.text, r.ColumnFloat(i), 64)
		default:
			r.appendText(r.ColumnRawText(i), class)
		}
		r.cells[i] = r.text[start:]
	}
	return r.cells, nil
}

func (r *rows) appendText(text []byte, class database.Class) {
	if r.marked && class == database.Usual && database.NeedsClass(text) {
		r.text = database.AppendClassed(r.text, database.String, nil)
	}
	if r.marked && !row.Valid(text) { // it differs from any cell of a dump, and must fit in a row
		text = append(bytes.ToValidUTF8(text, []byte("\ufffd")), " (not UTF-8)"...)
	}
	r.text = append(r.text, text...)
}

// Classes implements database.ClassedRows.
func (r *rows) Classes() []byte {
	if !r.unusual {
		return nil
	}
	return r.classes
}

func classOf(stored sqlite3.Datatype, kind value.Kind) database.Class {
	switch {
	case stored == sqlite3.INTEGER && kind != value.Int && kind != value.Decimal && kind != value.Bool:
		return database.Integer
	case stored == sqlite3.FLOAT && kind != value.Float && kind != value.Decimal:
		return database.Real
	case stored == sqlite3.TEXT && kind != value.Text:
		return database.String
	case stored == sqlite3.BLOB && kind != value.Binary:
		return database.Blob
	}
	return database.Usual
}
