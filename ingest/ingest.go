// Package ingest opens dumps as sources for the engine: delimited text, JSON,
// Parquet, Arrow IPC and xlsx, plain, compressed or in an archive, in one file or many,
// and Delta Lake tables.
// Its subpackages read databases.
package ingest

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/dumppath"
	"github.com/keydiff/keydiff/internal/feed"
)

// Options says how to read a dump. The zero value suits most. Open refuses any field
// from Format to Sheet that has no effect on the dump.
type Options struct {
	// Key names the key columns, which tell the header from the title lines
	// above it. Without it, only obvious titles are skipped.
	Key []string
	// Format is one of Formats. By default the first bytes and the file's
	// extension decide.
	Format string
	// Delimiter is one ASCII character, `\t`, or "comma", "semicolon", "tab" or
	// "bar". By default it is found from the header.
	Delimiter string
	// Quote is the ASCII character that may enclose a cell, or "none". The default is ".
	// Escape is one that comes before a quote inside such a cell, which is otherwise doubled.
	Quote, Escape string
	// Skip and SkipFooter leave out that many lines at the start and the end of each file.
	Skip, SkipFooter int
	// Encoding names the encoding of text that has no byte-order mark, such as
	// "windows-1252". The default is UTF-8.
	Encoding string
	// NoHeader says that the first row is data. Columns are named 1, 2, and so on.
	NoHeader bool
	// Sheet names the sheet of a workbook. It is needed if several hold a table.
	Sheet string
	// Shared says that these options also serve other sources, such as the other
	// side of a diff. Open then accepts those that this dump has no use for, and the
	// caller passes all the sources to CheckUsed.
	Shared bool

	// Stdin is what the path "-" reads. The default is os.Stdin.
	Stdin io.Reader
	// TempDir holds a private copy of a pipe or a compressed file whose format
	// cannot be read in one pass. The default is os.TempDir.
	TempDir string
	// Workers limits the goroutines with which Open itself reads JSON Lines and
	// the headers of parts. The default is GOMAXPROCS.
	Workers int
}

// Open opens a file, a folder or glob of part files, or "-" for standard input.
// After a # the path may name a member of an archive, a sheet or a JSON array.
// Cancelling ctx also ends later reads that wait for a pipe. The caller releases
// the source when done with it and with any changes found in it.
//
// A fault in the dump is an *engine.InputError, from Open or from the read.
func Open(ctx context.Context, path string, o Options) (engine.Source, error) {
	s, err := o.parse()
	if err != nil {
		return nil, err
	}
	d, err := s.open(ctx, path)
	if err != nil {
		return nil, err
	}
	var src engine.Source = &source{columnar.NewReader(d.Source, d.close), s.used}
	if all, ok := d.Source.(jsonObjects); ok {
		src = newObjects(all, s.used, d.close)
	}
	if o.Shared {
		return src, nil
	}
	if err := o.CheckUsed(src); err != nil {
		src.Release()
		return nil, fault(feed.NameOf(src), err)
	}
	return src, nil
}

// source is what Open returns.
type source struct {
	*columnar.Reader
	used *usage
}

// Traits returns what the guards ask of a dump.
func (s *source) Traits() feed.Traits { return s.used.traits() }

func (s *source) options() option { return option(s.used.options.Load()) }

// entry is a file, or a member of an archive.
type entry struct {
	name       string
	open       func(context.Context) (*input, error)
	partitions []partition
}

func fileEntry(path string) entry {
	return entry{name: path, open: func(ctx context.Context) (*input, error) {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		return fileInput(ctx, f)
	}}
}

// dump is an open table.
type dump struct {
	feed.Source
	close func()
	// streamed says that the rows come through a decompressor or decoder, once.
	streamed bool
}

func (s settings) open(ctx context.Context, path string) (dump, error) {
	if path == "-" {
		return s.read(ctx, pipeInput(ctx, stdinName, s.Stdin))
	}
	path, s.fragment = dumppath.Split(path)
	switch info, err := os.Stat(path); {
	case err == nil && !info.IsDir():
		return s.openEntry(ctx, fileEntry(path))
	case err == nil && lakeAt(path) == deltaTable:
		return s.openDelta(ctx, path)
	}
	return s.openParts(ctx, path)
}

func (s settings) openEntry(ctx context.Context, e entry) (dump, error) {
	in, err := e.open(ctx)
	if err != nil {
		return dump{}, fault(e.name, err)
	}
	return s.read(ctx, in)
}

// read takes over in.
func (s settings) read(ctx context.Context, in *input) (dump, error) {
	src, err := s.source(ctx, in)
	if err != nil {
		in.close()
		return dump{}, fault(in.name, err)
	}
	in.head = nil // a stream has it by now, and a file is read again
	return dump{Source: src, close: in.close, streamed: in.file == nil || in.once}, nil
}

// fault gives err a place if it has none.
func fault(place string, err error) error {
	if _, placed := errors.AsType[*engine.InputError](err); placed || errors.Is(err, context.Canceled) {
		return err
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == place {
		err = e.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = text.ErrCutOff
	}
	return &engine.InputError{Place: place, Err: err}
}
