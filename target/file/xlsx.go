package file

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf16"

	"github.com/klauspost/compress/zip"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/row"
)

// Excel's limits. It would cut or refuse whatever is past them.
const (
	sheetRows    = 1 << 20
	sheetColumns = 1 << 14
	cellLength   = 1<<15 - 1 // in UTF-16 code units
)

const (
	textStyle   = '1'
	headerStyle = '2'
)

// sheetWriter writes a workbook of one sheet in which every cell is text, so
// that nothing becomes a number, a date or a formula. It is not built on
// excelize, whose stream writer replaces control characters.
type sheetWriter struct {
	archive *zip.Writer
	sheet   io.Writer
	layout  engine.Layout
	// letters names each column of the sheet, and rows counts those written.
	letters []string
	rows    int64
	cells   [][]byte
	buf     []byte
}

func newSheetWriter(w io.Writer, layout engine.Layout) (rowWriter, error) {
	if n := layout.Schema.NumFields(); n >= sheetColumns {
		return nil, fmt.Errorf("a sheet holds %d columns beside %s, and the source has %d; write CSV or Parquet instead", sheetColumns-1, engine.OpColumn, n)
	}
	s := &sheetWriter{archive: zip.NewWriter(w), layout: layout}
	for _, part := range workbookParts() {
		var err error
		s.sheet, err = s.archive.Create(part.name)
		if err != nil {
			return nil, err
		}
		if _, err := io.WriteString(s.sheet, xmlHeader+part.text); err != nil {
			return nil, err
		}
	}
	for i, name := range append([]string{engine.OpColumn}, names.Of(layout.Schema)...) {
		if tooLong([]byte(name)) {
			return nil, fmt.Errorf("the name of column %d is longer than the 32,767 characters that a sheet's cell holds", i)
		}
		s.letters, s.cells = append(s.letters, columnLetters(i)), append(s.cells, []byte(name))
	}
	return s, s.writeRow(headerStyle)
}

func (s *sheetWriter) write(batch *engine.Batch) error {
	for op, r := range batch.Rows() {
		if s.rows == sheetRows {
			return errors.New("the changes have more than the 1,048,575 rows that a sheet holds below its header; write CSV or Parquet instead")
		}
		s.cells = r.Cells(append(s.cells[:0], []byte(op.String())))
		for i, cell := range s.cells[1:] {
			if tooLong(cell) {
				return fmt.Errorf("key %.200s: column %q has more than the 32,767 characters that a sheet's cell holds; write CSV or Parquet instead",
					s.key(), s.layout.Schema.Field(i).Name)
			}
		}
		if err := s.writeRow(textStyle); err != nil {
			return err
		}
	}
	return nil
}

func (s *sheetWriter) key() (key engine.Row) {
	for _, column := range s.layout.Key {
		key = row.AppendCell(key, s.cells[1+column])
	}
	return key
}

func (s *sheetWriter) writeRow(style byte) error {
	s.rows++
	number := strconv.FormatInt(s.rows, 10)
	b := append(append(append(s.buf[:0], `<row r="`...), number...), `">`...)
	for i, cell := range s.cells {
		if cell == nil {
			continue
		}
		b = append(append(append(b, `<c r="`...), s.letters[i]...), number...)
		b = append(append(append(b, `" s="`...), style), `" t="inlineStr"><is><t xml:space="preserve">`...)
		b = append(appendCellText(b, cell), `</t></is></c>`...)
	}
	s.buf = append(b, `</row>`...)
	_, err := s.sheet.Write(s.buf)
	return err
}

func (s *sheetWriter) finish() error {
	if _, err := io.WriteString(s.sheet, sheetEnd); err != nil {
		return err
	}
	return s.archive.Close()
}

func tooLong(cell []byte) bool {
	if len(cell) <= cellLength {
		return false
	}
	units := 0
	for _, c := range string(cell) {
		units += utf16.RuneLen(c)
	}
	return units > cellLength
}

// columnLetters returns A for 0, Z for 25 and AA for 26.
func columnLetters(i int) string {
	if i < 0 {
		return ""
	}
	return columnLetters(i/26-1) + string(rune('A'+i%26))
}
