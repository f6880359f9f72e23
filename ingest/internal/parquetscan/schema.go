package parquetscan

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/keydiff/keydiff/ingest/internal/ipcscan"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// node is a column or part of one: a struct, a list of its one child, a map of
// its two children, or with none a leaf.
type node struct {
	field    arrow.Field
	children []*node
	// def is the definition level from which the node is not NULL. A list or map
	// has items from the next, which repeat at level rep.
	def, rep uint8
	// Its leaves are those from first to end in the file's order.
	first, end int

	physical format.Type
	size     int // of a value, or 0 for a boolean or a byte array
}

func fieldsOf(nodes []*node) []arrow.Field {
	fields := make([]arrow.Field, len(nodes))
	for i, n := range nodes {
		fields[i] = n.field
	}
	return fields
}

// tree consumes a schema, which is listed depth first.
type tree struct {
	left   []format.SchemaElement
	leaves []*node
}

// levels is where in the tree an element lies.
type levels struct {
	def, rep uint8
	depth    int
}

func readSchema(meta *fileMeta) (columns, leaves []*node, err error) {
	t := tree{left: meta.Schema}
	columns, err = t.children(t.take(), levels{})
	if err != nil {
		return nil, nil, err
	}
	if len(columns) == 0 {
		return nil, nil, errors.New("it has no columns")
	}
	hints := arrowFields(meta)
	for i, c := range columns {
		if len(hints) != len(columns) {
			c.complete(arrow.Field{Type: arrow.Null})
		} else {
			c.complete(hints[i])
		}
		if err := columnar.CheckType(c.field.Type); err != nil {
			return nil, nil, fmt.Errorf("column %q: %w", c.field.Name, err)
		}
	}
	return columns, t.leaves, nil
}

func (t *tree) take() *format.SchemaElement {
	e := &t.left[0]
	t.left = t.left[1:]
	return e
}

func (t *tree) children(e *format.SchemaElement, at levels) (nodes []*node, err error) {
	for range e.NumChildren.V {
		n, err := t.field(t.take(), at)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

func repeated(e *format.SchemaElement) bool { return e.RepetitionType.V == format.Repeated }

// inside returns the levels of a repeated element's items.
func (l levels) inside() levels { return levels{l.def + 1, l.rep + 1, l.depth} }

// field reads an element with its repetition: a bare repeated one is a list.
func (t *tree) field(e *format.SchemaElement, at levels) (*node, error) {
	if r := e.RepetitionType.V; r != format.Required && r != format.Optional && r != format.Repeated {
		return nil, damaged("column %q is neither required, optional nor repeated", e.Name)
	}
	if repeated(e) {
		item, err := t.element(e, at.inside())
		return t.group(e, at, &arrow.ListType{}, []*node{item}, err)
	}
	if e.RepetitionType.V == format.Optional {
		at.def++
	}
	return t.element(e, at)
}

func (t *tree) group(e *format.SchemaElement, at levels, shape arrow.DataType, children []*node, err error) (*node, error) {
	if err != nil {
		return nil, err
	}
	if len(children) == 0 {
		return nil, damaged("the group %q has no columns", e.Name)
	}
	field := arrow.Field{Name: e.Name, Type: shape, Nullable: true}
	return &node{field: field, children: children, def: at.def, rep: at.rep + 1, first: children[0].first, end: len(t.leaves)}, nil
}

// element reads an element whose repetition is counted in at, by the rules
// that the format gives for the lists and maps of older writers.
func (t *tree) element(e *format.SchemaElement, at levels) (*node, error) {
	at.depth++
	if at.depth > value.MaxDepth+1 || at.def > 253 {
		return nil, fmt.Errorf("column %q: %w", e.Name, value.ErrTooDeep)
	}
	if !row.Valid([]byte(e.Name)) {
		return nil, damaged("the name %q is not UTF-8", e.Name)
	}
	if e.NumChildren.V == 0 && e.Type.Valid {
		n := &node{def: at.def, rep: at.rep, first: len(t.leaves), end: len(t.leaves) + 1}
		t.leaves = append(t.leaves, n)
		return n, n.describe(e)
	}
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	if c := e.ConvertedType; c.Valid {
		isList, isMap = isList || c.V == deprecated.List, isMap || c.V == deprecated.Map || c.V == deprecated.MapKeyValue
	}
	if !isList && !isMap || e.NumChildren.V != 1 || !repeated(&t.left[0]) {
		children, err := t.children(e, at)
		return t.group(e, at, &arrow.StructType{}, children, err)
	}
	inner := t.take()
	wrapper := inner.NumChildren.V == 1 && inner.Name != "array" && inner.Name != e.Name+"_tuple" && !repeated(&t.left[0])
	if isMap && inner.NumChildren.V == 2 {
		children, err := t.children(inner, at.inside())
		return t.group(e, at, &arrow.MapType{}, children, err)
	}
	if wrapper {
		children, err := t.children(inner, at.inside())
		return t.group(e, at, &arrow.ListType{}, children, err)
	}
	item, err := t.element(inner, at.inside())
	return t.group(e, at, &arrow.ListType{}, []*node{item}, err)
}

// complete builds the types of groups. It takes from hint, the field that an
// Arrow writer recorded, what Parquet's own types cannot say.
func (n *node) complete(hint arrow.Field) {
	hinted := value.Plain(hint.Type)
	var hints []arrow.Field
	if m, ok := hinted.(*arrow.MapType); ok {
		hints = []arrow.Field{m.KeyField(), m.ItemField()}
	} else if nested, ok := hinted.(arrow.NestedType); ok {
		hints = nested.Fields()
	}
	for i, c := range n.children {
		if len(hints) != len(n.children) {
			c.complete(arrow.Field{Type: arrow.Null})
		} else {
			c.complete(hints[i])
		}
	}
	switch t := n.field.Type.(type) {
	case *arrow.StructType:
		n.field.Type = arrow.StructOf(fieldsOf(n.children)...)
	case *arrow.ListType:
		n.field.Type = arrow.ListOfField(n.children[0].field)
	case *arrow.MapType:
		n.field.Type = arrow.MapOf(n.children[0].field.Type, n.children[1].field.Type)
	case *arrow.Int64Type:
		if hinted.ID() == arrow.DURATION {
			n.field.Type = hinted
		}
	case *arrow.TimestampType:
		if h, ok := hinted.(*arrow.TimestampType); ok && t.TimeZone != "" && h.TimeZone != "" {
			t.TimeZone = h.TimeZone
		}
	case *arrow.StringType:
		n.field = value.Field(n.field.Name, value.KindOf(hint))
	}
}

// arrowFields returns the fields that an Arrow writer recorded, if it did and
// they can be read.
func arrowFields(meta *fileMeta) []arrow.Field {
	for _, pair := range meta.Pairs {
		if pair.Key != "ARROW:schema" {
			continue
		}
		raw, _ := base64.StdEncoding.DecodeString(pair.Value)
		if r, err := ipcscan.Open(pair.Key, bytes.NewReader(raw)); err == nil {
			return r.Schema().Fields()
		}
	}
	return nil
}
