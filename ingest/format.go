package ingest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/keydiff/keydiff/ingest/internal/ipcscan"
	"github.com/keydiff/keydiff/ingest/internal/parquetscan"
	"github.com/keydiff/keydiff/internal/feed"
)

type format string

const (
	formatCSV     format = "csv"
	formatTSV     format = "tsv"
	formatCopy    format = "pgcopy"
	formatOutfile format = "mysql"
	formatSQLPlus format = "sqlplus"
	formatSQLCmd  format = "sqlcmd"
	formatJSONL   format = "jsonl"
	formatParquet format = "parquet"
	formatArrow   format = "arrow"
	formatXLSX    format = "xlsx"
	// Archives are known only by their first bytes. A workbook is a zip archive too.
	formatZip format = "zip archive"
	formatTar format = "tar archive"
)

func formats() []format {
	return []format{
		formatCSV, formatTSV, formatCopy, formatOutfile, formatSQLPlus, formatSQLCmd,
		formatJSONL, formatParquet, formatArrow, formatXLSX,
	}
}

// Formats returns the values that Options.Format takes.
func Formats() (names []string) {
	for _, f := range formats() {
		names = append(names, string(f))
	}
	return names
}

// formatNamed resolves the other names, and the extensions, that a format has.
func formatNamed(name string) format {
	name = strings.ToLower(name)
	switch name {
	case "tab":
		return formatTSV
	case "copy", "postgres", "postgresql":
		return formatCopy
	case "outfile", "mariadb":
		return formatOutfile
	case "ndjson", "json", "jsonlines":
		return formatJSONL
	case "pq", "parq":
		return formatParquet
	case "ipc", "feather", "arrows":
		return formatArrow
	case "xlsm":
		return formatXLSX
	}
	return format(name)
}

// formatOfName goes by the extension under that of any compression.
func formatOfName(name string) format {
	return formatNamed(strings.TrimPrefix(filepath.Ext(uncompressedName(name)), "."))
}

// source reads in as whatever it turns out to be. A binary format's own mark
// outranks Options.Format, so that one set of options serves both sides of a diff.
func (s settings) source(ctx context.Context, in *input) (feed.Source, error) {
	if err := in.decompress(ctx); err != nil {
		return nil, err
	}
	head, _, err := in.peek(headSize)
	if err != nil {
		return nil, err
	}
	f, err := formatOfMagic(head)
	if err != nil {
		return nil, err
	}
	f = cmp.Or(f, s.format, formatOfName(in.name))
	if f == s.format || f == formatZip && s.format == formatXLSX {
		s.use(optionFormat)
	}
	switch f {
	case formatZip:
		return s.zipped(ctx, in)
	case formatTar:
		return s.tarred(ctx, in)
	case formatXLSX:
		return s.workbook(in)
	case formatParquet, formatArrow:
		return s.columnar(in, f, head)
	}
	return s.text(ctx, in, f)
}

func (s settings) checkNoFragment() error {
	if s.fragment == "" {
		return nil
	}
	return fmt.Errorf("#%s picks nothing, since this is neither an archive, a workbook nor JSON", s.fragment)
}

func (s settings) columnar(in *input, f format, head []byte) (feed.Source, error) {
	s.use(usedTypes)
	err := s.checkNoFragment()
	if err == nil && (f == formatParquet || bytes.HasPrefix(head, []byte("ARROW1"))) { // these are read from their footers
		err = in.keepWhole(s.TempDir)
	}
	switch {
	case err != nil:
		return nil, err
	case f == formatParquet:
		return parquetscan.Open(in.name, in.file)
	case !in.isWhole():
		return ipcscan.Open(in.name, in.rest())
	}
	if _, err := in.file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return ipcscan.Open(in.name, in.file)
}

func (s settings) text(ctx context.Context, in *input, f format) (feed.Source, error) {
	s.use(optionEncoding)
	if err := in.decode(s.encoding); err != nil {
		return nil, err
	}
	head, _, err := in.peek(headSize)
	if err != nil {
		return nil, err
	}
	isJSON := func() bool {
		return f == formatJSONL || s.format == "" && f != formatCSV && f != formatTSV && startsJSON(head)
	}
	if !isJSON() || s.fragment == "" && !startsArray(head) {
		err = s.watchEnd(in)
	}
	if err == nil {
		err = s.skipLines(in)
	}
	if err == nil {
		head, _, err = in.peek(headSize)
	}
	if err != nil {
		return nil, err
	}
	if isJSON() {
		s.use(usedTypes)
		return s.json(ctx, in, head)
	}
	if s.format == "" {
		err = checkIsTable(head)
	}
	switch err := cmp.Or(err, s.checkNoFragment()); {
	case err != nil:
		return nil, err
	case s.format == formatSQLPlus, s.format == formatSQLCmd:
		return s.spool(in)
	}
	s.use(optionDelimiter | optionNoHeader)
	return s.delimited(in, f)
}

// startsJSON reports whether text starts as an object does, or an array of them.
func startsJSON(text []byte) bool {
	const space = " \t\r\n"
	if string(bytes.Trim(text, space)) == "[]" {
		return true
	}
	text = bytes.TrimLeft(bytes.TrimPrefix(bytes.TrimLeft(text, space), []byte("[")), space)
	text, ok := bytes.CutPrefix(text, []byte("{"))
	text = bytes.TrimLeft(text, space)
	return ok && len(text) > 0 && (text[0] == '"' || text[0] == '}')
}
