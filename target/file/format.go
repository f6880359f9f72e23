package file

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/keydiff/keydiff/engine"
)

// rowWriter puts changes into one format. Its bytes must not depend on where
// one batch ends and the next begins. If it holds more than memory it is also
// an io.Closer, which is closed whether or not finish was called.
type rowWriter interface {
	// write adds the rows of a batch, which it must not keep.
	write(batch *engine.Batch) error
	// finish writes whatever ends the file.
	finish() error
}

// format starts a file of engine.OpColumn and then the columns of layout. w is
// buffered.
type format func(w io.Writer, layout engine.Layout) (rowWriter, error)

const formatNames = "csv, tsv and jsonl (each also with .gz or .zst), parquet, arrow and xlsx"

// formatNamed returns nil for an unknown extension. Only a format that is text
// may be compressed as a whole.
func formatNamed(extension string) (f format, text bool) {
	if isJSON(extension) {
		return newJSONLines, true
	}
	switch extension {
	case "xlsx":
		return newSheetWriter, false
	case "parquet":
		return newParquet, false
	case "arrow", "feather", "ipc":
		return newArrowFile, false
	case "arrows":
		return newArrowStream, false
	case "csv":
		return delimited(','), true
	case "tsv", "tab":
		return delimited('\t'), true
	}
	return nil, false
}

func isJSON(extension string) bool { return extension == "jsonl" || extension == "ndjson" }

type compressor func(w io.Writer) (io.WriteCloser, error)

func compressorNamed(extension string) compressor {
	switch extension {
	case "gz":
		return func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }
	case "zst", "zstd":
		return func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)) }
	}
	return nil
}

// encoding is a format and its compression, which may be nil.
type encoding struct {
	extension string
	format    format
	compress  compressor
	json      bool
}

func parseFormat(name string) (encoding, error) {
	enc := encoding{extension: strings.ToLower(strings.TrimPrefix(cmp.Or(name, "csv"), "."))}
	inner, outer, compressed := strings.Cut(enc.extension, ".")
	var text bool
	enc.format, text = formatNamed(inner)
	enc.compress, enc.json = compressorNamed(outer), isJSON(inner)
	if enc.format == nil || compressed && (enc.compress == nil || !text) {
		return encoding{}, fmt.Errorf("unknown format %q for changes; the formats are %s", name, formatNames)
	}
	return enc, nil
}

func formatOfPath(path string) (encoding, error) {
	extension := filepath.Ext(path)
	if compressorNamed(strings.ToLower(strings.TrimPrefix(extension, "."))) != nil {
		extension = filepath.Ext(strings.TrimSuffix(path, extension)) + extension
	}
	enc, err := parseFormat(extension)
	if extension == "" || err != nil {
		return encoding{}, fmt.Errorf("cannot tell the format of %q from its extension; the formats are %s, and a folder's name ends in /", path, formatNames)
	}
	return enc, nil
}
