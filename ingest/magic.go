package ingest

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/keydiff/keydiff/ingest/internal/archive"
)

const (
	export = "export the table as CSV or Parquet"
	unpack = "unpack it first, or pipe it in and pass - as the source"
)

// unread are the formats that keydiff only names, by the bytes that they have at an offset.
var unread = []struct {
	at                  int
	magic, name, advice string
}{
	{0, "\xd0\xcf\x11\xe0", "an old .xls workbook, or one with a password", "save it as .xlsx or CSV without a password"},
	{0, "SQLite format 3\x00", "a SQLite database", "name it as sqlite:FILE#TABLE"},
	{0, "PGCOPY\n\xff", "a binary PostgreSQL dump", "export the table with COPY as CSV or text"},
	{0, "PGDMP\x01", "a binary PostgreSQL dump", "export the table with COPY as CSV or text"},
	{0, "Obj\x01", "an Avro file", export},
	{0, "ORC", "an ORC file", export},
	{0, "FEA1", "a Feather 1 file", "write it as Feather 2"},
	{0, "PARE", "an encrypted Parquet file", "write it without encryption"},
	{8, "DUCK", "a DuckDB database", export},
	{4, "Standard Jet DB", "an Access database", export},
	{4, "Standard ACE DB", "an Access database", export},
	{0, "\x89HDF\r\n", "an HDF5 file", export},
	{0, "\x93NUMPY", "a NumPy file", export},
	{0, "$FL2", "an SPSS file", export},
	{0, "<stata_dta>", "a Stata file", export},
	{12, "\xc2\xea\x81\x60\xb3\x14\x11\xcf", "a SAS file", export},
	{0, "%PDF-", "a PDF document", export},
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive", unpack},
	{0, "Rar!\x1a\x07", "a RAR archive", unpack},
	{0, "\x04\x22\x4d\x18", "compressed with LZ4", unpack},
	{0, "\xff\x06\x00\x00sNaPpY", "compressed with Snappy", unpack},
	{0, "\x89LZO", "compressed with LZO", unpack},
	{0, "\x1f\x9d", "a .Z file", unpack},
}

// formatOfMagic returns the binary format that head starts, if any.
func formatOfMagic(head []byte) (format, error) {
	has := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case has("PAR1\x15"), has("PAR1") && bytes.IndexByte(head, 0) >= 0:
		return formatParquet, nil
	case has("ARROW1\x00"), has("\xff\xff\xff\xff"):
		return formatArrow, nil
	case has("PK\x03\x04"), has("PK\x05\x06"):
		return formatZip, nil
	case archive.IsTar(head):
		return formatTar, nil
	}
	for _, f := range unread {
		// A word of a few letters may also start a header, and text has no NUL.
		isWord := len(f.magic) <= 4 && isPrintable(f.magic)
		if len(head) > f.at && bytes.HasPrefix(head[f.at:], []byte(f.magic)) && (!isWord || bytes.IndexByte(head, 0) >= 0) {
			return "", fmt.Errorf("this is %s; %s", f.name, f.advice)
		}
	}
	return "", nil
}

func isPrintable(text string) bool {
	return !bytes.ContainsFunc([]byte(text), func(r rune) bool { return r < ' ' || r > '~' })
}

var (
	markup    = regexp.MustCompile(`(?i)^\s*<(\?xml|!doctype html|html)[\s>]`)
	sqlScript = regexp.MustCompile(`^(/\*M!.*\n)?(--\r?\n)?-- (MySQL dump|MariaDB dump|PostgreSQL database dump)`)
)

// checkIsTable refuses text that holds no table, and would be read as one column.
func checkIsTable(head []byte) error {
	switch head = head[:min(len(head), 256)]; {
	case markup.Match(head):
		return fmt.Errorf("this is XML or a web page, perhaps that of a failed download; %s", export)
	case sqlScript.Match(head):
		return fmt.Errorf("this is a SQL script; load it and name the table, or %s", export)
	}
	return nil
}
