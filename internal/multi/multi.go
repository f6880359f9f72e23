// Package multi writes cells that hold one value or several. Such a cell is a
// JSON array if it starts with a bracket, and otherwise the one value as it is.
package multi

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// Field returns a column of such cells.
func Field(name string, kind value.Kind) arrow.Field {
	f := value.Field(name, value.Text)
	f.Metadata = arrow.NewMetadata([]string{value.ValuesKey}, []string{kind.String()})
	return f
}

// Is reports whether a column is one of such cells.
func Is(f arrow.Field) bool { return f.Metadata.FindKey(value.ValuesKey) >= 0 }

// IsList reports whether such a cell is a JSON array.
func IsList(cell []byte) bool { return len(cell) > 0 && cell[0] == '[' }

// Append adds a cell to r: NULL for no value, and a list for several or for one
// that would look like a list. Embed is a value.Embedder.
func Append(r row.Row, values [][]byte, embed value.Normalizer) (row.Row, error) {
	switch {
	case len(values) == 0:
		return row.AppendNull(r), nil
	case len(values) == 1 && !IsList(values[0]):
		return row.Append(r, values[0]), nil
	}
	return AppendList(r, values, embed)
}

// AppendList adds a cell that is a list however many values there are.
func AppendList(r row.Row, values [][]byte, embed value.Normalizer) (_ row.Row, err error) {
	r = append(r, '[')
	for i, v := range values {
		if i > 0 {
			r = append(r, ',')
		}
		r, err = embed(r, v)
		if err != nil {
			return nil, err
		}
	}
	return append(r, ']', row.End), nil
}
