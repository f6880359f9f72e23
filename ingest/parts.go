package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/internal/concat"
	"github.com/keydiff/keydiff/ingest/internal/jsonscan"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/pool"
	"github.com/keydiff/keydiff/row"
)

// part is one file of a dump. Its partitions are only those that it has no column for.
type part struct {
	entry
	// opened is nil for a stream, which is opened again when its turn comes, so
	// that thousands of parts do not all hold buffers.
	opened *dump
	size   int64
	own    *arrow.Schema
	keys   []jsonscan.Key // if it is JSON
	// fields are the file's own columns, then those of its partitions.
	fields []arrow.Field
}

// openParts reads a folder or glob as one table.
func (s settings) openParts(ctx context.Context, path string) (dump, error) {
	found, err := listParts(path)
	if err != nil {
		return dump{}, err
	}
	if found.temporary != "" {
		s.note(func(t *feed.Traits) { t.Temporary = found.temporary })
	}
	entries := make([]entry, len(found.files))
	for i, file := range found.files {
		entries[i] = fileEntry(file)
		entries[i].partitions = partitions(path, file)
	}
	return s.join(ctx, path, entries, func() error {
		if now, err := listParts(path); err != nil || !slices.Equal(now.files, found.files) {
			return fault(path, engine.ErrSourceChanged)
		}
		return nil
	})
}

// join reads entries as one table. unchanged, if not nil, has the last word on each scan.
func (s settings) join(ctx context.Context, name string, entries []entry, unchanged func() error) (dump, error) {
	parts, err := s.inspectAll(ctx, entries)
	if err == nil && len(parts) == 0 {
		err = fault(name, errEmpty)
	}
	if err != nil {
		return s.concat(name, nil, parts, nil, err)
	}
	keys := jsonUnion(parts)
	if keys == nil {
		schema, err := s.commonSchema(ctx, parts)
		return s.concat(name, schema, parts, unchanged, err)
	}
	if mixed := jsonscan.Mixed(keys); s.mixed == nil && mixed != nil { // each part must tell their kinds
		closeParts(parts)
		s.mixed = mixed
		return s.join(ctx, name, entries, unchanged)
	}
	d, err := s.concat(name, jsonSchema(keys, s.mixed), parts, unchanged, nil)
	d.Source = jsonObjects{d.Source.(namedSource), keys}
	return d, err
}

// concat takes over parts. It only closes them if there has been an error.
func (s settings) concat(name string, schema *arrow.Schema, parts []*part, unchanged func() error, err error) (dump, error) {
	if err != nil {
		closeParts(parts)
		return dump{}, err
	}
	list := make([]concat.Part, len(parts))
	for i, p := range parts {
		list[i] = s.reader(p, schema)
	}
	return dump{Source: concat.New(name, schema, list, unchanged), close: func() { closeParts(parts) }}, nil
}

func closeParts(parts []*part) {
	for _, p := range parts {
		if p.opened != nil {
			p.opened.close()
		}
	}
}

// inspectAll returns the entries that are not empty. It returns those that it
// opened even with an error, which is that of the first file that has one.
func (s settings) inspectAll(ctx context.Context, entries []entry) ([]*part, error) {
	parts, faults := make([]*part, len(entries)), make([]error, len(entries))
	err := pool.Share(ctx, s.Workers, len(entries), func(int) func(int) error {
		return func(i int) error {
			parts[i], faults[i] = s.inspect(ctx, entries[i])
			return faults[i]
		}
	})
	if empty := slices.Index(parts, nil); empty >= 0 {
		s.note(func(t *feed.Traits) { t.EmptyPart = entries[empty].name })
	}
	return slices.DeleteFunc(parts, func(p *part) bool { return p == nil }), cmp.Or(cmp.Or(faults...), err)
}

// inspect returns nil for an empty file, which Spark writes for a task with no rows.
func (s settings) inspect(ctx context.Context, e entry) (*part, error) {
	d, err := s.openEntry(ctx, e)
	if errors.Is(err, errEmpty) || errors.Is(err, errNoKeys) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	p := &part{entry: e, opened: &d, size: feed.SizeOf(d.Source), own: d.Schema(), fields: d.Schema().Fields()}
	if j, ok := d.Source.(jsonObjects); ok {
		p.keys = j.keys
	}
	if d.streamed {
		d.close()
		p.opened = nil
	}
	p.partitions = nil
	for _, f := range e.partitions {
		if names.Match([]string{f.column.Name}, p.names())[0] < 0 && row.Valid([]byte(f.column.Name)) && row.Valid(f.value) {
			p.partitions, p.fields = append(p.partitions, f), append(p.fields, f.column)
		}
	}
	return p, nil
}

// reader returns p's rows with the columns of schema.
func (s settings) reader(p *part, schema *arrow.Schema) concat.Part {
	if p.opened != nil {
		return concat.Part{Size: p.size, Source: p.shaped(p.opened.Source, schema)}
	}
	return concat.Part{Size: p.size, Open: func(ctx context.Context) (feed.Source, func(), error) {
		d, err := s.reopen(ctx, p)
		if err != nil {
			return nil, nil, err
		}
		return p.shaped(d.Source, schema), d.close, nil
	}}
}

func (s settings) reopen(ctx context.Context, p *part) (dump, error) {
	d, err := s.openEntry(ctx, p.entry)
	if err == nil && !d.Schema().Equal(p.own) {
		d.close()
		return dump{}, fault(p.name, engine.ErrSourceChanged)
	}
	return d, err
}
