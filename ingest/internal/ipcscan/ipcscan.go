// Package ipcscan reads Arrow IPC files and streams.
package ipcscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	_ "github.com/apache/arrow-go/v18/arrow/extensions" // so that a UUID is one, whatever else the program links
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/feed"
)

// These end and start the file format.
const magic, paddedMagic = "ARROW1", "ARROW1\x00\x00"

var errCutOff = errors.New("it ends without Arrow's end marker; it may be cut off")

// damaged hides err's chain, in which an EOF would pass for the end.
func damaged(err error) error {
	return fmt.Errorf("it is damaged, or is not Arrow: %s", err.Error())
}

type batches interface {
	Schema() *arrow.Schema
	// next returns a batch that is valid until the next call, or nil at the end.
	next() (arrow.RecordBatch, error)
}

// Open reads the schema of a stream, or of the file format if r is a regular
// *os.File.
func Open(name string, r io.Reader) (feed.Source, error) {
	b, err := open(r)
	if err != nil {
		return nil, &fault.InputError{Place: name, Err: err}
	}
	return columnar.Stream(name, b.Schema(), func() (arrow.RecordBatch, error) {
		switch batch, err := next(b); {
		case err != nil:
			return nil, &fault.InputError{Place: name, Err: err}
		case batch == nil:
			return nil, io.EOF
		default:
			return batch, nil
		}
	})
}

func next(b batches) (_ arrow.RecordBatch, err error) {
	defer columnar.Recover(&err)
	return b.next()
}

func open(r io.Reader) (_ batches, err error) {
	defer columnar.Recover(&err)
	switch r := r.(type) {
	case *bytes.Reader:
		return openStream(r, newLimited(r.Size()))
	case *os.File:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			if has(r, 0, paddedMagic) {
				return openFile(r, info, newLimited(info.Size()))
			}
			return openStream(r, newLimited(info.Size()))
		}
	}
	return openStream(r, newLimited(maxBatchSize))
}

func has(r io.ReaderAt, at int64, text string) bool {
	found := make([]byte, len(text))
	n, _ := r.ReadAt(found, at)
	return string(found[:n]) == text
}

// file reads the file format.
type file struct {
	*ipc.FileReader
	handle *os.File
	info   os.FileInfo
	done   int
}

func openFile(f *os.File, info os.FileInfo, mem limited) (batches, error) {
	if !has(f, info.Size()-int64(len(magic)), magic) {
		return nil, errCutOff
	}
	if err := checkFooter(f, info.Size()); err != nil {
		return nil, err
	}
	r, err := ipc.NewFileReader(f, ipc.WithAllocator(mem), ipc.WithBodySizeLimit(mem.most))
	if err != nil {
		return nil, damaged(err)
	}
	return &file{FileReader: r, handle: f, info: info}, nil
}

func (f *file) next() (arrow.RecordBatch, error) {
	if err := text.Unchanged(f.handle, f.info); err != nil {
		return nil, err
	}
	if f.done == f.NumRecords() {
		return nil, nil
	}
	batch, err := f.RecordBatch(f.done)
	f.done++
	if err != nil {
		return nil, damaged(err)
	}
	return batch, nil
}
