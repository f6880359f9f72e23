package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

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

// commonSchema has the columns of the first part, which the others must have too, in types
// that hold the values of all.
func (s settings) commonSchema(ctx context.Context, parts []*part) (*arrow.Schema, error) {
	first := parts[0]
	fields, want := slices.Clone(first.fields), first.names()
	differing := make([]bool, len(fields))
	for _, p := range parts[1:] {
		found := names.Match(want, p.names())
		if len(p.fields) != len(want) || slices.Contains(found, -1) {
			return nil, fault(p.name, fmt.Errorf("its columns are %s, but those of %s are %s; the parts of a dump must have the same columns",
				names.List(p.names()), first.name, names.List(want)))
		}
		for i, at := range found {
			differing[i] = differing[i] || value.KindOf(p.fields[at]) != value.KindOf(fields[i])
		}
	}
	for n, p := range parts {
		found := names.Match(want, p.names())
		blank, err := s.blankColumns(ctx, p, found, differing)
		if err != nil {
			return nil, err
		}
		for i, at := range found {
			have := p.fields[at]
			if slices.Contains(blank, at) { // a writer gives such a column any type
				have = value.Blank.Mark(have)
			}
			if n == 0 {
				fields[i] = have
			}
			wider, alike := widen(fields[i], have)
			if !alike {
				return nil, fault(p.name, fmt.Errorf("column %q is %v here, but %v in the parts before; the parts of a dump must have the same types",
					want[i], value.KindOf(have), value.KindOf(fields[i])))
			}
			fields[i] = wider
		}
	}
	return arrow.NewSchema(fields, nil), nil
}

var errAllFilled = errors.New("each of the columns has a value")

// blankColumns returns those of a part's own columns that are all NULL, among those at some
// positions that are asked about. It reads only until each has shown a value.
func (s settings) blankColumns(ctx context.Context, p *part, positions []int, asked []bool) (blank []int, err error) {
	for i, at := range positions {
		if asked[i] && at < p.own.NumFields() {
			blank = append(blank, at)
		}
	}
	if blank == nil {
		return nil, nil
	}
	d, err := s.reopen(ctx, p)
	if err != nil {
		return nil, err
	}
	defer d.close()
	var cells [][]byte
	err = feed.Walk(ctx, d.Source, func(b *feed.Block) error {
		for i := range b.Len() {
			cells = b.Row(i).Cells(cells[:0])
			blank = slices.DeleteFunc(blank, func(at int) bool { return cells[at] != nil })
			if len(blank) == 0 {
				return errAllFilled
			}
		}
		return nil
	})
	if len(blank) == 0 {
		return nil, nil
	}
	return blank, err
}

// widen returns a field, under f's name, that holds the values of f and of another. alike
// is false unless they differ only by NULLs or width.
func widen(f, other arrow.Field) (_ arrow.Field, alike bool) {
	a, b := value.KindOf(f), value.KindOf(other)
	fits := func(f arrow.Field, k value.Kind) bool { // the type that value.FieldOf gives
		t, fixed := value.Plain(f.Type).(arrow.FixedWidthDataType)
		return fixed && (value.KindOf(f) == k && t.ID() != arrow.UINT64 || value.KindOf(f) == value.Int && t.BitWidth() <= 32)
	}
	switch {
	case value.Blank.In(other):
		f.Nullable = true
	case value.Blank.In(f):
		f.Type, f.Metadata, f.Nullable = other.Type, other.Metadata, true
	case a == b && arrow.TypeEqual(value.Plain(f.Type), value.Plain(other.Type)):
		f.Nullable = f.Nullable || other.Nullable
	case fits(f, value.Int) && fits(other, value.Int):
		f = value.FieldOf(f.Name, value.Int)
	case fits(f, value.Float) && fits(other, value.Float):
		f = value.FieldOf(f.Name, value.Float)
	case a == b, a.Numeric() && b.Numeric():
		f = value.Field(f.Name, value.Common(a, b)) // which holds every width and precision
	default:
		return f, false
	}
	return f, true
}
