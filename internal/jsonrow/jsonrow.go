// Package jsonrow writes rows as the members of JSON objects, each cell in the
// JSON type nearest to its column's kind.
package jsonrow

import (
	"bytes"
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// ValuesKey is the field metadata of a collapsed column, and names the kind of
// its values. Such a cell is a JSON array if it starts with a bracket, and
// otherwise one value.
const ValuesKey = "keydiff.values"

// Encoder writes the rows of one schema. It is not safe for concurrent use.
type Encoder struct {
	columns []column
	ends    []int32
}

type column struct {
	// prefix is a comma, the quoted name and a colon.
	prefix    []byte
	kind      value.Kind
	collapsed bool
	// normalize is set for the kinds that JSON spells without quotes.
	normalize func(dst, text []byte) ([]byte, error)
}

// New returns an encoder for rows of schema.
func New(schema *arrow.Schema) *Encoder {
	e := &Encoder{ends: []int32{0}}
	for _, f := range schema.Fields() {
		c := column{prefix: append(value.AppendJSONString([]byte{','}, []byte(f.Name)), ':')}
		if kind, ok := f.Metadata.GetValue(ValuesKey); ok {
			f.Metadata, c.collapsed = arrow.NewMetadata([]string{value.MetadataKey}, []string{kind}), true
		}
		if c.kind = value.KindOf(f); c.kind.Numeric() || c.kind == value.Bool {
			c.normalize = value.Type{Kind: c.kind}.Normalizer()
		}
		e.columns = append(e.columns, c)
	}
	return e
}

// AppendMembers appends `,"name":value` for each cell of r, all on one line.
// Numbers keep every digit. A value that JSON lacks, such as NaN or a date, is a
// string of its text.
func (e *Encoder) AppendMembers(dst []byte, r row.Row) []byte {
	e.ends = row.Ends(e.ends[:1], r)
	plain := isPlain(r)
	for i := range e.columns {
		c := &e.columns[i]
		dst = append(dst, c.prefix...)
		switch cell := row.Text(r[e.ends[i] : e.ends[i+1]-1]); {
		case cell == nil:
			dst = append(dst, "null"...)
		case c.kind == value.JSON, c.collapsed && len(cell) > 0 && cell[0] == '[':
			dst = appendNested(dst, cell)
		case c.normalize != nil:
			dst = c.appendLiteral(dst, cell)
		case plain:
			dst = append(append(append(dst, '"'), cell...), '"')
		default:
			dst = value.AppendJSONString(dst, cell)
		}
	}
	return dst
}

// appendLiteral keeps a cell's spelling if JSON allows it.
func (c *column) appendLiteral(dst, cell []byte) []byte {
	if c.isLiteral(cell) {
		return append(dst, cell...)
	}
	if out, err := c.normalize(dst, cell); err == nil && c.isLiteral(out[len(dst):]) {
		return out
	}
	return value.AppendJSONString(dst, cell)
}

func (c *column) isLiteral(text []byte) bool {
	if c.kind == value.Bool {
		return string(text) == "true" || string(text) == "false"
	}
	return isNumber(text)
}

func appendNested(dst, cell []byte) []byte {
	out := bytes.NewBuffer(dst)
	if json.Compact(out, cell) != nil {
		return value.AppendJSONString(dst, cell)
	}
	return out.Bytes()
}
