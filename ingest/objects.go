package ingest

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/ingest/internal/reshape"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// objects is the source of a JSON dump, as feed.Objects describes it.
type objects struct {
	*source
	all    jsonObjects
	absent []string
}

func newObjects(all jsonObjects, used *usage, release func()) objects {
	return objects{source: &source{used: used}, all: all}.view(false, release)
}

func (o objects) WithMembers(absent []string) feed.Objects {
	o.absent = slices.Concat(o.absent, absent)
	return o.view(false, nil)
}

func (o objects) WithKinds() feed.Objects { return o.view(true, nil) }

func (o objects) view(kinds bool, release func()) objects {
	own := o.all.Schema().Fields()
	fields := slices.Clip(own[:len(o.all.keys)])
	columns := make([]reshape.Column, len(fields))
	for i := range columns {
		columns[i].From = i
	}
	for _, name := range o.absent {
		fields = append(fields, value.Blank.Mark(value.Field(name, value.Text)))
		columns = append(columns, reshape.Column{From: -1, Constant: row.AppendNull(nil)})
	}
	for at := len(o.all.keys); at < len(own); at++ {
		columns = append(columns, reshape.Column{From: at, Discard: !kinds})
		if kinds {
			fields = append(fields, own[at])
		}
	}
	var rows feed.Source = o.all
	if len(o.absent) > 0 || len(fields) != len(own) {
		rows = reshape.New(o.all, arrow.NewSchema(fields, nil), columns)
	}
	o.source = &source{columnar.NewReader(rows, release), o.used}
	return o
}
