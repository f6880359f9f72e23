package ingest

import (
	"bytes"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/ingest/internal/copyscan"
	"github.com/keydiff/keydiff/ingest/internal/csvscan"
	"github.com/keydiff/keydiff/ingest/internal/header"
	"github.com/keydiff/keydiff/ingest/internal/reshape"
	"github.com/keydiff/keydiff/ingest/internal/spoolscan"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

var (
	errEmpty = errors.New("it is empty, with not even a header; the export may have failed")
	errNUL   = errors.New("the first line holds NUL bytes, so this is not UTF-8 text; if it is UTF-16, pass --encoding utf-16le or utf-16be")
)

// delimited reads CSV and its relatives.
func (s settings) delimited(in *input, f format) (feed.Source, error) {
	search := header.Search{Parse: s.dialect.ParseRow, Delimiters: s.delimiters(",;\t|"), Key: s.Key, NoHeader: s.NoHeader}
	escaped := s.format == formatCopy || s.format == formatOutfile
	switch {
	case s.format == formatTSV:
		search.Delimiters = s.delimiters("\t")
	case escaped || f == formatTSV:
		search.Delimiters, search.Favour = s.delimiters("\t,;|"), true
	}
	dialect := copyscan.Config{MySQL: s.format == formatOutfile}
	if escaped {
		dialect.CRLF = dialect.MySQL && endsInCRLF(in, search)
		search.Parse = copyscan.RowParser(dialect)
	} else {
		s.use(optionQuote)
	}
	head, found, err := findHeader(in, search)
	if err != nil {
		return nil, err
	}

	first, below := found.Records[0], found.Records[1:]
	if s.format == "" && !s.NoHeader {
		// A padded header has no delimiter to name the key by.
		at, ruled := findRule(head, new(spoolscan.Config))
		if ruled && (at == first.Start || !found.Keyed && len(s.Key) > 0) {
			return nil, fault(in.place(text.Lines(head[:at])+2), errRule)
		}
	}
	names, start := first.Row, first.End
	layout := text.Layout{Delimiter: found.Delimiter, Width: names.Width(), Header: names}
	if s.NoHeader {
		names, layout.Header, start = header.Numbers(layout.Width), nil, 0
	}
	t := text.Input{Line: text.Lines(head[:start]), NewParser: func() text.Parser { return csvscan.New(layout, s.dialect) }}
	switch {
	case escaped:
		dialect.Layout = layout
		t.NewParser = func() text.Parser { return copyscan.New(dialect) }
	case s.format == "" && layout.Width == 1:
		t.NewParser = func() text.Parser { return footerGuard{csvscan.New(layout, s.dialect)} }
	case s.NoHeader:
		t.NewParser = func() text.Parser { return bulkCopy{csvscan.New(layout, s.dialect)} }
	}
	in.skip(start)
	return table(in.place(first.Line), names, below, func(schema *arrow.Schema) (feed.Source, error) {
		t.Schema = schema
		return in.rows(t)
	})
}

// endsInCRLF reports whether MySQL's lines do. Its cells may hold a bare LF if so,
// and a bare CR if not, so the reading that gives more regular rows decides.
func endsInCRLF(in *input, search header.Search) bool {
	read := func(crlf bool) header.Reading {
		search.Parse = copyscan.RowParser(copyscan.Config{MySQL: true, CRLF: crlf})
		found, _ := search.Read(in.head, in.ended)
		return found
	}
	crlf, lf := read(true), read(false)
	if len(crlf.Records) == 0 || !bytes.HasSuffix(in.head[:crlf.Records[0].End], []byte("\r\n")) {
		return false
	}
	return lf.Misfits > crlf.Misfits || lf.Misfits == crlf.Misfits && len(lf.Records) == len(crlf.Records)
}

// delimiters returns the one that was given, or else the candidates.
func (s settings) delimiters(candidates string) []byte {
	if s.delimiter != 0 {
		return []byte{s.delimiter}
	}
	return []byte(candidates)
}

// bulkCopy reads a cell of one NUL as the empty string, which is how bcp writes that. Its
// files have no header.
type bulkCopy struct{ text.Parser }

func (c bulkCopy) Parse(b *feed.Block, src []byte, last bool) (int, error) {
	n, err := c.Parser.Parse(b, src, last)
	for at := 0; ; at++ {
		next := bytes.IndexByte(b.Data[at:], 0)
		if next < 0 {
			return n, err
		}
		at += next
		if b.Data[at+1] == row.End && (at == 0 || b.Data[at-1] == row.End) {
			b.Data[at] = row.Empty
		}
	}
}

// findHeader reads as much of in as it takes.
func findHeader(in *input, search header.Search) ([]byte, header.Reading, error) {
	for size := headSize; ; size *= 8 {
		head, all, err := in.peek(min(size, row.MaxSize+headSize))
		if err != nil {
			return nil, header.Reading{}, err
		}
		found, err := search.Read(head, all)
		enough := found.Keyed && len(found.Records) > 1 || len(found.Records) > header.MaxTitles
		switch {
		case !enough && !all && size < row.MaxSize:
			continue
		case len(found.Records) > 0:
		case all:
			return nil, found, errEmpty
		default:
			return nil, found, fault(in.place(1), text.ErrTooLong)
		}
		first := found.Records[0]
		switch line := head[first.Start:first.End]; {
		case !found.Keyed && bytes.IndexByte(line, 0) >= 0 && (!search.NoHeader || 3*bytes.Count(line, []byte{0}) > len(line)):
			err = errNUL
		case !row.Valid(line):
			err = text.ErrEncoding
		}
		if err != nil {
			err = fault(in.place(first.Line), err)
		}
		return head, found, err
	}
}

// table gives names to the columns of the rows that open returns. It passes open
// a schema as wide as the header.
func table(place string, names row.Row, below []header.Record, open func(*arrow.Schema) (feed.Source, error)) (feed.Source, error) {
	list, positions, err := header.Columns(names, below)
	if err != nil {
		return nil, fault(place, err)
	}
	if len(list) == names.Width() {
		return open(textSchema(list))
	}
	src, err := open(textSchema(make([]string, names.Width())))
	if err != nil {
		return nil, err
	}
	columns := make([]reshape.Column, len(positions))
	for i, at := range positions {
		columns[i].From = at
	}
	return reshape.New(src, textSchema(list), columns), nil
}

func textSchema(names []string) *arrow.Schema {
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}
