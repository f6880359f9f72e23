package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/ingest/internal/header"
	"github.com/keydiff/keydiff/ingest/internal/xlsxscan"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/row"
)

// sheetHead is the start of a sheet, from its header on.
type sheetHead struct {
	xlsxscan.Sheet
	records []header.Record
	keyed   bool
	err     error
}

func (s settings) workbook(in *input) (feed.Source, error) {
	s.use(optionNoHeader | optionSkip | optionSkipFooter)
	if s.fragment == "" {
		s.use(optionSheet)
	}
	s.Sheet = cmp.Or(s.fragment, s.Sheet)
	if err := in.keepWhole(s.TempDir); err != nil {
		return nil, err
	}
	book, err := xlsxscan.Open(in.file, in.size)
	if err != nil {
		return nil, err
	}
	h, err := s.chooseSheet(book)
	if err != nil {
		return nil, err
	}
	t := xlsxscan.Table{Name: fmt.Sprintf("%s sheet %q", in.name, h.Name), Sheet: h.Sheet, FirstRow: h.records[0].Line}
	t.Prefetch = func(ctx context.Context, r io.Reader) io.Reader { return readAhead(ctx, r, nil) }
	place := fmt.Sprintf("%s row %d", t.Name, t.FirstRow)
	if h.err != nil {
		return nil, fault(place, h.err)
	}
	if s.SkipFooter > 0 {
		last, err := book.LastRow(h.Sheet)
		t.EndRow = last + 1 - int64(s.SkipFooter)
		if err != nil || t.EndRow <= t.FirstRow {
			return nil, cmp.Or(err, fmt.Errorf("it has no more than the %d rows that --skip-footer leaves out", s.SkipFooter))
		}
		h.records = slices.DeleteFunc(h.records, func(r header.Record) bool { return r.Line >= t.EndRow })
	}
	width := 0
	for _, r := range h.records {
		width = max(width, r.Row.Width())
	}
	names := header.Numbers(width)
	if !s.NoHeader {
		for names = h.records[0].Row; names.Width() < width; {
			names = row.AppendNull(names)
		}
		t.Header, t.FirstRow = names, t.FirstRow+1
	}
	return table(place, names, h.records[1:], func(schema *arrow.Schema) (feed.Source, error) {
		t.Schema = schema
		return book.Source(t), nil
	})
}

// chooseSheet takes the sheet that was named, or the one that names the key, or
// the only one with anything on it.
func (s settings) chooseSheet(book *xlsxscan.Book) (sheetHead, error) {
	var heads []sheetHead
	var all []string
	for _, sheet := range book.Sheets {
		all = append(all, sheet.Name)
		if s.Sheet == "" && sheet.Hidden || s.Sheet != "" && names.Fold(sheet.Name) != names.Fold(s.Sheet) {
			continue
		}
		if h := s.headOf(book, sheet); len(h.records) > 0 {
			heads = append(heads, h)
		}
	}
	if slices.ContainsFunc(heads, func(h sheetHead) bool { return h.keyed }) {
		heads = slices.DeleteFunc(heads, func(h sheetHead) bool { return !h.keyed })
	}
	switch {
	case len(heads) == 1, len(heads) > 1 && len(s.Key) > 0 && !s.NoHeader && !heads[0].keyed:
		return heads[0], nil // in the second case, for the error about the key
	case len(heads) > 1:
		return sheetHead{}, fmt.Errorf("both %q and %q hold a table; choose one with --sheet, or as FILE#SHEET", heads[0].Name, heads[1].Name)
	case s.Sheet != "":
		return sheetHead{}, fmt.Errorf("no sheet named %q has any cells; the sheets are %s", s.Sheet, names.List(all))
	}
	return sheetHead{}, errEmpty
}

// headOf has a record even for a sheet that cannot be read, to place the error.
func (s settings) headOf(book *xlsxscan.Book, sheet xlsxscan.Sheet) sheetHead {
	h := sheetHead{Sheet: sheet}
	xml, err := book.Open(sheet)
	if err != nil {
		return sheetHead{Sheet: sheet, records: []header.Record{{Line: 1}}, err: err}
	}
	defer xml.Close()
	rows := book.Rows(xml)
	for len(h.records) < header.Sample && err == nil {
		var r row.Row
		r, _, err = rows.Next(nil)
		if err == nil && !header.Blank(r) && rows.Number > int64(s.Skip) {
			h.records = append(h.records, header.Record{Row: r, Line: rows.Number})
		}
	}
	switch {
	case len(h.records) > 0 && !s.NoHeader:
		var at int
		at, h.keyed, h.err = header.Find(h.records, s.Key)
		h.records = h.records[at:]
	case len(h.records) == 0 && !errors.Is(err, io.EOF):
		h.records, h.err = []header.Record{{Line: rows.Number}}, err
	}
	return h
}
