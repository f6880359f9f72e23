package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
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

// formatOfMagic returns the binary format that head starts, if any.
func formatOfMagic(head []byte) (format, error) {
	has := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case has("PAR1\x15"), has("PAR1") && bytes.IndexByte(head, 0) >= 0:
		return formatParquet, nil
	case has("ARROW1\x00"), has("\xff\xff\xff\xff"):
		return formatArrow, nil
	case has("PK\x03\x04"):
		return formatXLSX, nil
	case has("\xfd7zXZ\x00"):
		return "", errors.New("xz is not read directly; pipe it in with xz -dc, and pass - as the source")
	case has("\xd0\xcf\x11\xe0"):
		return "", errors.New("this is an old .xls workbook, or one with a password; save it as .xlsx or CSV without a password")
	case has("SQLite format 3\x00"):
		return "", errors.New("this is a SQLite database; name it as sqlite:FILE#TABLE")
	case has("PGCOPY\n\xff"), has("PGDMP\x01"):
		return "", errors.New("this is a binary PostgreSQL dump; export the table with COPY as CSV or text")
	}
	return "", nil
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
	if f == s.format {
		s.use(optionFormat)
	}
	switch f {
	case formatParquet:
		if err := in.keep(s.TempDir); err != nil {
			return nil, err
		}
		return parquetscan.Open(in.name, in.file)
	case formatArrow:
		if bytes.HasPrefix(head, []byte("ARROW1")) { // a file, which is read from its footer
			if err := in.keep(s.TempDir); err != nil {
				return nil, err
			}
		}
		if in.file != nil {
			if _, err := in.file.Seek(0, io.SeekStart); err != nil {
				return nil, err
			}
			return ipcscan.Open(in.name, in.file)
		}
		return ipcscan.Open(in.name, in.rest())
	case formatXLSX:
		s.use(optionSheet | optionNoHeader)
		return s.workbook(in)
	}

	s.use(optionEncoding)
	if err := in.decode(s.encoding); err != nil {
		return nil, err
	}
	head, _, err = in.peek(headSize)
	if err != nil {
		return nil, err
	}
	switch {
	case f == formatJSONL, s.format == "" && f != formatCSV && f != formatTSV && startsJSON(head):
		return s.jsonLines(ctx, in)
	case s.format == formatSQLPlus, s.format == formatSQLCmd:
		return s.spool(in)
	}
	s.use(optionDelimiter | optionNoHeader)
	return s.delimited(in, f)
}

// startsJSON reports whether text starts as an object does, or an array of them.
func startsJSON(text []byte) bool {
	const space = " \t\r\n"
	text = bytes.TrimLeft(bytes.TrimPrefix(bytes.TrimLeft(text, space), []byte("[")), space)
	text, ok := bytes.CutPrefix(text, []byte("{"))
	text = bytes.TrimLeft(text, space)
	return ok && len(text) > 0 && (text[0] == '"' || text[0] == '}')
}
