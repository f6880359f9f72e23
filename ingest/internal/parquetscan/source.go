// Package parquetscan reads Parquet files in parallel, a page at a time.
//
// Values are formatted straight from the decompressed pages, and only for the
// rows that are asked for. That makes reading a few rows again cheaper than
// keeping all of them in a temporary file.
package parquetscan

import (
	"context"
	"io"
	"os"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/feed"
)

// pieceRows is the least number of rows into which a large row group is split.
const pieceRows = 1 << 17

type source struct {
	name    string
	file    *os.File
	info    os.FileInfo
	schema  *arrow.Schema
	columns []*node
	rows    int64
	pieces  []*piece

	mu   sync.Mutex
	idle []*cursor // least recently used first
	// busy counts the cursors that are lent, and busiest the most there have been.
	busy, busiest int
}

// piece is rows from to to of a row group. It is the feed.Origin of those rows.
type piece struct {
	src      *source
	group    *rowGroup
	first    int64 // the rows before the group
	from, to int
}

// Open reads a file's footer. The file must stay open while the source is used.
func Open(name string, f *os.File) (feed.Source, error) {
	s := &source{name: name, file: f}
	meta, leaves, err := s.open()
	if err != nil {
		return nil, s.fault(err)
	}
	return s.withCalendar(meta, leaves), nil
}

func (s *source) open() (meta *fileMeta, leaves []*node, err error) {
	defer columnar.Recover(&err)
	s.info, err = s.file.Stat()
	if err != nil {
		return nil, nil, err
	}
	meta, err = readFooter(s.file, s.info.Size())
	if err != nil {
		return nil, nil, err
	}
	s.columns, leaves, err = readSchema(meta)
	if err != nil {
		return nil, nil, err
	}
	s.schema = arrow.NewSchema(fieldsOf(s.columns), nil)
	for i := range meta.RowGroups {
		g := &meta.RowGroups[i]
		if err := checkGroup(g, leaves, s.info.Size()); err != nil {
			return nil, nil, err
		}
		rows := int(g.NumRows)
		size := rows/min(max(rows/pieceRows, 1), 1<<12) + 1
		for from := 0; from < rows; from += size {
			s.pieces = append(s.pieces, &piece{s, g, s.rows, from, min(from+size, rows)})
		}
		s.rows += g.NumRows
	}
	return meta, leaves, checkTotal(meta, s.rows)
}

func (s *source) Name() string          { return s.name }
func (s *source) Schema() *arrow.Schema { return s.schema }
func (s *source) Size() int64           { return s.rows }

func (s *source) fault(err error) error { return &fault.InputError{Place: s.name, Err: err} }

func (s *source) Scan(context.Context, bool) (feed.Scan, error) {
	return &scan{source: s, left: s.pieces}, nil
}

type scan struct {
	*source
	left []*piece
}

func (s *scan) Worker() feed.Worker { return &worker{scan: s} }

func (s *scan) Finish(err error) error {
	if changed := text.Unchanged(s.file, s.info); changed != nil {
		return s.fault(changed)
	}
	return err
}

type worker struct {
	scan  *scan
	piece *piece
}

func (w *worker) Claim(ctx context.Context) error {
	if len(w.scan.left) == 0 {
		return io.EOF
	}
	w.piece, w.scan.left = w.scan.left[0], w.scan.left[1:]
	return ctx.Err()
}

func (w *worker) Read(_ context.Context, emit func(*feed.Block) error) error {
	p := w.piece
	return p.with(p.from, p.to, func(c *cursor, rows columnar.Group) error { return c.Emit(rows, p.from, p.to, emit) })
}
