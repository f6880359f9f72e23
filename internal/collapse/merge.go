package collapse

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/multi"
	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// merger is one goroutine's part of a Collapser.
type merger struct {
	columns  []mergedColumn
	hasLists bool
	ends     []int32
	out      row.Row
	records  []row.Row
}

type mergedColumn struct {
	name   string
	shape  shape
	nested bool // its cells may be lists already
	embed  value.Normalizer
	values multi.Set
}

func newMerger(schema *arrow.Schema, shapes []shape) *merger {
	m := &merger{hasLists: slices.Contains(shapes, shapeList), ends: []int32{0}}
	for i, f := range schema.Fields() {
		m.columns = append(m.columns, mergedColumn{
			name: f.Name, shape: shapes[i], nested: multi.Is(f) && shapes[i] != shapeSingle,
			embed: embedder(f), values: multi.NewSet(value.KindOf(f)),
		})
	}
	return m
}

// embedder writes a field's cells, in whatever spelling, as a list holds them.
func embedder(f arrow.Field) value.Normalizer {
	kind := value.KindOf(f)
	embed, normalize := value.Embedder(kind), value.Type{Kind: kind}.For(f)
	if normalize == nil {
		return embed
	}
	var form []byte
	return func(dst, text []byte) (_ []byte, err error) {
		form, err = normalize(form[:0], text)
		if err != nil {
			return dst, err
		}
		return embed(dst, form)
	}
}

// mergeAll replaces the rows of each key with its record.
func (m *merger) mergeAll(keys []Key) error {
	m.out, m.records = m.out[:0], slices.Grow(m.records[:0], len(keys))
	for i := range keys {
		c := &keys[i]
		if len(c.Rows) == 0 || len(c.Rows) == 1 && !m.hasLists && bytes.IndexByte(c.Rows[0], '[') < 0 {
			continue
		}
		start := len(m.out)
		if err := m.merge(c.Rows); err != nil {
			return fmt.Errorf("cannot collapse the key %v: %w", c.Cells, err)
		}
		m.records = append(m.records, slices.Clip(m.out[start:]))
		c.Rows = slices.Clip(m.records[len(m.records)-1:])
	}
	return nil
}

func (m *merger) merge(rows []row.Row) error {
	for i := range m.columns {
		m.columns[i].values.Reset()
	}
	for n, r := range rows {
		m.ends = simd.Ends(m.ends[:1], r)
		for i := range m.columns {
			c := &m.columns[i]
			switch cell := row.Text(r[m.ends[i] : m.ends[i+1]-1]); {
			case cell == nil, c.shape == shapeKey && n > 0:
			case c.nested && c.shape != shapeKey && multi.IsList(cell):
				if err := c.values.AddTexts(cell); err != nil {
					return fmt.Errorf("column %q: %w", c.name, err)
				}
			default:
				c.values.Add(cell)
			}
		}
	}
	start := len(m.out)
	for i := range m.columns {
		var err error
		m.out, err = m.columns[i].appendCell(m.out)
		if err != nil {
			return fmt.Errorf("column %q: %w", m.columns[i].name, err)
		}
	}
	if len(m.out)-start > row.MaxSize {
		return fmt.Errorf("its record would be larger than %d MiB", row.MaxSize>>20)
	}
	return nil
}

func (c *mergedColumn) appendCell(r row.Row) (row.Row, error) {
	switch values := c.values.Sorted(); {
	case c.shape == shapeList:
		return multi.AppendList(r, values, c.embed)
	case c.shape == shapeEither:
		return multi.Append(r, values, c.embed)
	case len(values) == 0:
		return row.AppendNull(r), nil
	case len(values) == 1:
		return row.Append(r, values[0]), nil
	default:
		return nil, fmt.Errorf("it has several values, such as %.60q and %.60q; name it in --list too", values[0], values[1])
	}
}
