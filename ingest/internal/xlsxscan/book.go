// Package xlsxscan reads the sheets of a workbook as encoded rows.
//
// It reads the values that are stored, not those shown, so that a number format
// cannot hide a change. excelize's row iterator cannot do that for dates, nor
// tell an empty string from no cell.
package xlsxscan

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// maxStrings bounds the memory that a small, highly compressed file can claim.
const maxStrings = 1 << 30

var (
	errStrings = fmt.Errorf("the workbook's shared strings are more than the limit of %d MiB; save it as CSV", maxStrings>>20)
	errZip     = errors.New("this is a zip archive but not an .xlsx workbook; unpack it, or save the workbook as .xlsx")
)

// Book is an open workbook.
type Book struct {
	Sheets []Sheet

	parts   map[string]*zip.File
	strings []byte
	ends    []int32 // shared string i is strings[ends[i]:ends[i+1]]
	styles  []style
	mac     bool // days count from 1904
}

// Sheet is a worksheet.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

type relationships struct {
	List []struct {
		ID     string `xml:"Id,attr"`
		Type   string `xml:",attr"`
		Target string `xml:",attr"`
	} `xml:"Relationship"`
}

// Open reads everything but the sheets.
func Open(r io.ReaderAt, size int64) (*Book, error) {
	z, err := zip.NewReader(r, size)
	if err != nil {
		return nil, fmt.Errorf("the workbook is cut off or damaged: %w", err)
	}
	b := &Book{parts: map[string]*zip.File{}, ends: []int32{0}}
	for _, f := range z.File {
		b.parts[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
	}
	if b.parts["xl/workbook.xml"] == nil {
		return nil, errZip
	}
	var links relationships
	var workbook struct {
		Properties struct {
			Mac bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := errors.Join(b.decode("xl/workbook.xml", &workbook), b.decode("xl/_rels/workbook.xml.rels", &links)); err != nil {
		return nil, err
	}
	b.mac = workbook.Properties.Mac
	worksheets := map[string]string{}
	for _, l := range links.List {
		part, absolute := strings.CutPrefix(l.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		switch path.Base(l.Type) {
		case "worksheet":
			worksheets[l.ID] = part
		case "sharedStrings":
			err = b.readStrings(part)
		case "styles":
			err = b.readStyles(part)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, s := range workbook.Sheets {
		if part := worksheets[s.ID]; part != "" {
			b.Sheets = append(b.Sheets, Sheet{Name: s.Name, Hidden: s.State != "" && s.State != "visible", part: part})
		}
	}
	return b, nil
}

func (b *Book) open(part string) (io.ReadCloser, error) {
	f := b.parts[strings.ToLower(part)]
	if f == nil {
		return nil, fmt.Errorf("the workbook is damaged: it lacks %q", part)
	}
	return f.Open()
}

func (b *Book) decode(part string, v any) error {
	const most = 256 << 20
	r, err := b.open(part)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := xml.NewDecoder(io.LimitReader(r, most)).Decode(v); err != nil {
		return fmt.Errorf("%w: %w", errXML, err)
	}
	return nil
}

func (b *Book) readStrings(part string) error {
	r, err := b.open(part)
	if err != nil {
		return err
	}
	defer r.Close()
	for t := newTags(r); !t.ends("sst") && err == nil; {
		err = t.next()
		if err == nil && t.opens("si") {
			b.strings, err = t.richText(b.strings, "si")
			b.ends = append(b.ends, int32(len(b.strings)))
			if 4*len(b.ends) > maxStrings {
				return errStrings
			}
		}
	}
	if err == nil {
		_, err = io.Copy(io.Discard, r) // the checksum is checked at the end
	}
	return err
}
