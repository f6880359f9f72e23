package model

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
)

// format writes dumps and reads changes files, with none of keydiff's code.
type format struct {
	name   string
	encode func(columns []*column, rows []record) ([]byte, error)
	decode func(data []byte) ([]record, error)
}

var (
	csvFormat     = format{"csv", encodeCSV, decodeCSV}
	jsonlFormat   = format{"jsonl", encodeJSONL, decodeJSONL}
	parquetFormat = format{"parquet", encodeParquet, decodeParquet}
	arrowFormat   = format{"arrow", encodeArrow, decodeArrow}

	formats = []format{csvFormat, jsonlFormat, parquetFormat, arrowFormat}
)

// readChanges reads a changes file in the format of its extension.
func readChanges(path string) ([]record, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(formats, func(f format) bool { return "."+f.name == filepath.Ext(path) })
	return formats[i].decode(data)
}

func toUTF16(text []byte) ([]byte, error) {
	return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes(text)
}

func encodeCSV(columns []*column, rows []record) ([]byte, error) {
	return encodeDelimited(",", columns, rows), nil
}

// encodeDelimited quotes the empty string, as encoding/csv would not.
func encodeDelimited(delimiter string, columns []*column, rows []record) []byte {
	return encodeQuoted(delimiter, func(cell string) string { return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"` }, columns, rows)
}

func encodeQuoted(delimiter string, quote func(string) string, columns []*column, rows []record) []byte {
	text := strings.Join(names(columns), delimiter) + "\n"
	for _, r := range rows {
		text += strings.Join(each(columns, func(c *column) string {
			switch cell := r[c.name]; {
			case cell == null:
				return ""
			case cell == "" || strings.ContainsAny(cell, delimiter+"\"\n "):
				return quote(cell)
			default:
				return cell
			}
		}), delimiter) + "\n"
	}
	return []byte(text)
}

func decodeCSV(data []byte) (rows []record, err error) {
	lines := strings.Split(string(data), "\n")
	reader := csv.NewReader(bytes.NewReader(data))
	header, err := reader.Read()
	if err != nil {
		return nil, err
	}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		r := record{}
		for i, cell := range cells {
			if line, at := reader.FieldPos(i); cell == "" && !strings.HasPrefix(lines[line-1][at-1:], `"`) {
				cell = null
			}
			r[header[i]] = cell
		}
		rows = append(rows, r)
	}
}

// bareInJSON leaves out columns that may be all NULL, and so change their type.
func bareInJSON(c *column) bool { return c.kind.bare && !c.optional }

func encodeJSONL(columns []*column, rows []record) ([]byte, error) {
	return []byte(strings.Join(encodeObjects(columns, rows, func(*column) bool { return false }), "\n") + "\n"), nil
}

// encodeObjects leaves out a NULL where omits says so.
func encodeObjects(columns []*column, rows []record, omits func(*column) bool) []string {
	return each(rows, func(r record) string {
		present := filter(columns, func(c *column) bool { return r[c.name] != null || !omits(c) })
		return "{" + strings.Join(each(present, func(c *column) string {
			value, _ := json.Marshal(r[c.name]) // a string cannot fail
			if r[c.name] == null {
				value = []byte("null")
			} else if c.typedInSource {
				value = []byte(r[c.name])
			}
			return fmt.Sprintf("%q:%s", c.name, value)
		}), ",") + "}"
	})
}

func decodeJSONL(data []byte) (rows []record, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for decoder.More() {
		var object map[string]any
		if err := decoder.Decode(&object); err != nil {
			return nil, err
		}
		r := record{}
		for name, value := range object {
			r[name] = fmt.Sprint(value)
			if value == nil {
				r[name] = null
			}
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func toBatch(columns []*column, rows []record) (arrow.RecordBatch, error) {
	fields := each(columns, func(c *column) arrow.Field { return arrow.Field{Name: c.name, Type: c.kind.arrow, Nullable: true} })
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for _, r := range rows {
		for i, c := range columns {
			if r[c.name] == null {
				builder.Field(i).AppendNull()
			} else if err := builder.Field(i).AppendValueFromString(r[c.name]); err != nil {
				return nil, err
			}
		}
	}
	return builder.NewRecordBatch(), nil
}

func fromBatch(batch arrow.RecordBatch) (rows []record) {
	for n := range int(batch.NumRows()) {
		r := record{}
		for i, cells := range batch.Columns() {
			r[batch.ColumnName(i)] = null
			if cells.IsValid(n) {
				r[batch.ColumnName(i)] = strings.Clone(cells.ValueStr(n))
			}
		}
		rows = append(rows, r)
	}
	return rows
}

func encodeArrow(columns []*column, rows []record) ([]byte, error) {
	batch, err := toBatch(columns, rows)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	w, err := ipc.NewFileWriter(&out, ipc.WithSchema(batch.Schema()))
	if err != nil {
		return nil, err
	}
	err = errors.Join(w.Write(batch), w.Close())
	return out.Bytes(), err
}

func decodeArrow(data []byte) (rows []record, err error) {
	file, err := ipc.NewFileReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	for i := range file.NumRecords() {
		batch, err := file.RecordBatch(i)
		if err != nil {
			return nil, err
		}
		rows = append(rows, fromBatch(batch)...)
	}
	return rows, nil
}

func encodeWorkbook(sheet string, columns []*column, rows []record) ([]byte, error) {
	book := excelize.NewFile()
	header := names(columns)
	err := errors.Join(book.SetSheetName("Sheet1", sheet), book.SetSheetRow(sheet, "A1", &header))
	for n, r := range rows {
		for i, c := range columns {
			if r[c.name] != null {
				err = errors.Join(err, book.SetCellStr(sheet, fmt.Sprintf("%c%d", 'A'+i, n+2), r[c.name]))
			}
		}
	}
	var out bytes.Buffer
	err = errors.Join(err, book.Write(&out))
	return out.Bytes(), err
}
