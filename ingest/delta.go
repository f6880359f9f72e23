package ingest

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/ingest/internal/deltalog"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
)

// openDelta reads the latest version of the Delta Lake table in dir. Its files never
// change, so a commit during the run does no harm.
func (s settings) openDelta(ctx context.Context, dir string) (dump, error) {
	t, err := deltalog.Read(ctx, dir)
	if err != nil {
		return dump{}, fault(dir, err)
	}
	entries := make([]entry, len(t.Files))
	for i, f := range t.Files {
		entries[i] = fileEntry(f.Path)
		entries[i].partitions, err = deltaPartitions(t.Columns, f)
		if err != nil {
			return dump{}, fault(f.Path, err)
		}
	}
	s.use(usedTypes)
	parts, err := s.inspectAll(ctx, entries)
	if empty := s.used.traits().EmptyPart; err == nil && empty != "" {
		err = fault(empty, errEmpty)
	}
	var schema *arrow.Schema
	if err == nil {
		schema, err = deltaSchema(t.Columns, parts)
	}
	return s.concat(dir, schema, parts, nil, err)
}

func deltaPartitions(columns []deltalog.Column, f deltalog.File) (list []partition, err error) {
	for _, c := range columns {
		if !c.Partition {
			continue
		}
		p := partition{column: value.FieldOf(c.Name, c.Kind)}
		switch text, read := f.Values[c.Name], (value.Type{Kind: c.Kind}).Normalizer(); {
		case text == "":
		case read == nil:
			p.value = []byte(text)
		default:
			p.value, err = read(nil, []byte(text))
		}
		if err != nil {
			return nil, fmt.Errorf("its value of the partition column %q: %w", c.Name, err)
		}
		list = append(list, p)
	}
	return list, nil
}

// deltaSchema has the log's columns, in the types that hold those of all the files. A file
// lacks the columns that were added after it was written.
func deltaSchema(columns []deltalog.Column, parts []*part) (*arrow.Schema, error) {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: c.Name, Type: arrow.Null, Nullable: true}
	}
	want := names.Of(arrow.NewSchema(fields, nil))
	for _, p := range parts {
		if extra := names.Unmatched(p.names(), want); len(extra) > 0 {
			return nil, fault(p.name, fmt.Errorf("it has the columns %s, which the Delta log does not list", names.List(extra)))
		}
		for i, at := range names.Match(want, p.names()) {
			if at < 0 {
				continue
			}
			wider, alike := widen(fields[i], p.fields[at])
			if !alike { // Spark and other writers store timestamps differently
				wider = value.Field(want[i], columns[i].Kind)
			}
			fields[i] = wider
		}
	}
	for i, c := range columns {
		if value.Blank.In(fields[i]) {
			fields[i] = value.FieldOf(c.Name, c.Kind)
		}
	}
	return arrow.NewSchema(fields, nil), nil
}
