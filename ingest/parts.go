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
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// part is one file of a dump.
type part struct {
	path string
	// open is nil for a stream, which is opened again when its turn comes, so
	// that thousands of parts do not all hold buffers.
	open *dump
	size int64
	own  *arrow.Schema
	keys []jsonscan.Key // if it is JSON Lines

	partitions []partition
	// fields are the file's own columns, then those of its partitions.
	fields []arrow.Field
}

// openParts reads a folder or glob as one table.
func (s settings) openParts(ctx context.Context, path string) (dump, error) {
	files, err := Files(path)
	if err != nil {
		return dump{}, err
	}
	parts, err := s.inspectAll(ctx, path, files)
	closeAll := func() {
		for _, p := range parts {
			if p.open != nil {
				p.open.close()
			}
		}
	}
	var schema *arrow.Schema
	if err == nil {
		schema, err = commonSchema(parts)
	}
	if err != nil {
		closeAll()
		return dump{}, err
	}
	list := make([]concat.Part, len(parts))
	for i, p := range parts {
		list[i] = s.reader(p, schema)
	}
	unchanged := func() error {
		if now, err := Files(path); err != nil || !slices.Equal(now, files) {
			return fault(path, engine.ErrSourceChanged)
		}
		return nil
	}
	return dump{Source: concat.New(path, schema, list, unchanged), close: closeAll}, nil
}

// inspectAll returns the files that are not empty. It returns those that it
// opened even with an error, which is that of the first file that has one.
func (s settings) inspectAll(ctx context.Context, root string, files []string) ([]*part, error) {
	parts, faults := make([]*part, len(files)), make([]error, len(files))
	err := pool.Share(ctx, s.Workers, len(files), func(int) func(int) error {
		return func(i int) error {
			parts[i], faults[i] = s.inspect(ctx, files[i], partitions(root, files[i]))
			return faults[i]
		}
	})
	parts = slices.DeleteFunc(parts, func(p *part) bool { return p == nil })
	err = cmp.Or(cmp.Or(faults...), err)
	if err == nil && len(parts) == 0 {
		err = fault(root, errEmpty)
	}
	return parts, err
}

// inspect returns nil for an empty file, which Spark writes for a task with no rows.
func (s settings) inspect(ctx context.Context, path string, folders []partition) (*part, error) {
	d, err := s.openFile(ctx, path)
	if errors.Is(err, errEmpty) || errors.Is(err, errNoKeys) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	p := &part{path: path, open: &d, own: d.Schema(), fields: d.Schema().Fields()}
	p.size = feed.SizeOf(d.Source)
	if j, ok := d.Source.(jsonLines); ok {
		p.keys = j.keys
	}
	if d.streamed {
		d.close()
		p.open = nil
	}
	for _, f := range folders {
		if names.Match([]string{f.column}, p.names())[0] < 0 && row.Valid([]byte(f.column)) && row.Valid(f.value) {
			p.partitions, p.fields = append(p.partitions, f), append(p.fields, value.Field(f.column, value.Text))
		}
	}
	return p, nil
}

// reader returns p's rows with the columns of schema.
func (s settings) reader(p *part, schema *arrow.Schema) concat.Part {
	if p.open != nil {
		return concat.Part{Size: p.size, Source: p.shaped(p.open.Source, schema)}
	}
	return concat.Part{Size: p.size, Open: func(ctx context.Context) (feed.Source, func(), error) {
		d, err := s.openFile(ctx, p.path)
		if err != nil {
			return nil, nil, err
		}
		if !d.Schema().Equal(p.own) {
			d.close()
			return nil, nil, fault(p.path, engine.ErrSourceChanged)
		}
		return p.shaped(d.Source, schema), d.close, nil
	}}
}
