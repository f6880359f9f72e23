package row

import (
	"bytes"
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/internal/value"
)

// JSONEncoder writes the rows of one schema as JSON Lines changes files have them,
// each cell in the JSON type nearest to its column's kind. Numbers keep every
// digit. A value that JSON lacks, such as NaN or a date, is a string of its text.
// It is not safe for concurrent use.
type JSONEncoder struct {
	columns []jsonColumn
	ends    []int32
}

type jsonColumn struct {
	// prefix is a comma, the quoted name and a colon.
	prefix    []byte
	kind      value.Kind
	collapsed bool
	// normalize is set for the kinds that JSON spells without quotes.
	normalize func(dst, text []byte) ([]byte, error)
}

// NewJSONEncoder returns an encoder for rows of schema.
func NewJSONEncoder(schema *arrow.Schema) *JSONEncoder {
	e := &JSONEncoder{ends: []int32{0}}
	for _, f := range schema.Fields() {
		c := jsonColumn{prefix: append(value.AppendJSONString([]byte{','}, []byte(f.Name)), ':')}
		c.kind, c.collapsed = valueKind(f)
		if c.kind.Numeric() || c.kind == value.Bool {
			c.normalize = value.Type{Kind: c.kind}.Normalizer()
		}
		e.columns = append(e.columns, c)
	}
	return e
}

// AppendObject appends r, which must have a cell for each column, as an object on
// one line.
func (e *JSONEncoder) AppendObject(dst []byte, r Row) []byte {
	if len(e.columns) == 0 {
		return append(dst, "{}"...)
	}
	start := len(dst)
	dst = append(e.AppendMembers(dst, r), '}')
	dst[start] = '{'
	return dst
}

// AppendMembers appends `,"name":value` for each cell of r, to an object that the
// caller has begun with members of its own.
func (e *JSONEncoder) AppendMembers(dst []byte, r Row) []byte {
	e.ends = simd.Ends(e.ends[:1], r)
	plain := isPlain(r)
	for i := range e.columns {
		c := &e.columns[i]
		dst = append(dst, c.prefix...)
		switch cell := Text(r[e.ends[i] : e.ends[i+1]-1]); {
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
func (c *jsonColumn) appendLiteral(dst, cell []byte) []byte {
	if c.isLiteral(cell) {
		return append(dst, cell...)
	}
	// A deleted key may be the text 007 of an earlier dump, which is not the key 7.
	if out, err := c.normalize(dst, cell); err == nil && c.isLiteral(out[len(dst):]) && !value.Decorated(cell) {
		return out
	}
	return value.AppendJSONString(dst, cell)
}

func (c *jsonColumn) isLiteral(text []byte) bool {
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
