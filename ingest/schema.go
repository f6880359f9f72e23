package ingest

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/ingest/internal/jsonscan"
	"github.com/keydiff/keydiff/ingest/internal/reshape"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func (p *part) names() []string { return names.Of(arrow.NewSchema(p.fields, nil)) }

// shaped returns src, which holds the part's rows, with the columns of schema.
func (p *part) shaped(src feed.Source, schema *arrow.Schema) feed.Source {
	own := p.own.NumFields()
	columns := make([]reshape.Column, schema.NumFields())
	same := len(columns) == own
	for i, at := range names.Match(names.Of(schema), p.names()) {
		same = same && at == i
		switch {
		case at < 0:
			columns[i] = reshape.Column{From: -1, Constant: row.AppendNull(nil)}
		case at >= own:
			columns[i] = reshape.Column{From: -1, Constant: row.AppendCell(nil, p.partitions[at-own].value)}
		default:
			columns[i].From = at
		}
	}
	if same {
		return src
	}
	return reshape.New(src, schema, columns)
}

// commonSchema is that of the first part, if the others have the same columns.
func commonSchema(parts []*part) (*arrow.Schema, error) {
	if schema := jsonUnion(parts); schema != nil {
		return schema, nil
	}
	first := parts[0]
	fields, want := slices.Clone(first.fields), first.names()
	for _, p := range parts[1:] {
		found := names.Match(want, p.names())
		if len(p.fields) != len(want) || slices.Contains(found, -1) {
			return nil, fault(p.path, fmt.Errorf("its columns are %s, but those of %s are %s; the parts of a dump must have the same columns",
				names.List(p.names()), first.path, names.List(want)))
		}
		for i, at := range found {
			have, f := p.fields[at], &fields[i]
			switch {
			case have.Type.ID() == arrow.NULL:
			case f.Type.ID() == arrow.NULL:
				f.Type, f.Metadata = have.Type, have.Metadata
			case value.KindOf(have) != value.KindOf(*f):
				return nil, fault(p.path, fmt.Errorf("column %q is %v here, but %v in the parts before; the parts of a dump must have the same types",
					f.Name, value.KindOf(have), value.KindOf(*f)))
			case !arrow.TypeEqual(value.Plain(have.Type), value.Plain(f.Type)):
				*f = value.Field(f.Name, value.KindOf(*f)) // holds every width and precision
			}
			f.Nullable = f.Nullable || have.Nullable
		}
	}
	return arrow.NewSchema(fields, nil), nil
}

// jsonUnion returns all the keys of parts, or nil unless all are JSON Lines.
// A key that is always null in a part is often missing from it.
func jsonUnion(parts []*part) *arrow.Schema {
	var keys []jsonscan.Key
	for _, p := range parts {
		if p.keys == nil {
			return nil
		}
		keys = append(keys, p.keys...)
		for _, f := range p.partitions {
			keys = append(keys, jsonscan.Key{Name: f.column, Kinds: jsonscan.String})
		}
	}
	return jsonSchema(jsonscan.Union(keys))
}
